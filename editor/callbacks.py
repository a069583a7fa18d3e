"""Keeps exceptions out of Qt.

PySide does not report an exception that leaves an overridden method while Python code is further up the
stack, as it is during `show()`. It saves it, and raises it from whichever call into Qt returns next. That
aborts other widgets' handlers halfway, and finally the caller of `show()`, which may be the startup code.
"""

import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from PySide6.QtCore import QModelIndex, QObject, QSize, Qt
from PySide6.QtGui import QCloseEvent

# What each method returns to Qt if it raises an exception. Other `...Event` methods return nothing.
_FALLBACKS: dict[str, object] = {
    **dict.fromkeys(("event", "eventFilter", "viewportEvent", "hasChildren"), False),
    **dict.fromkeys(("focusNextPrevChild", "canInsertFromMimeData"), False),
    **dict.fromkeys(("rowCount", "columnCount"), 0),
    **dict.fromkeys(("index", "parent", "moveCursor"), QModelIndex()),
    **dict.fromkeys(("sizeHint", "minimumSizeHint"), QSize(0, 0)),
    **dict.fromkeys(("data", "headerData", "paint", "drawRow", "scrollContentsBy", "highlightBlock")),
    **dict.fromkeys(("currentChanged", "selectionChanged", "insertFromMimeData")),
    **dict.fromkeys(("createEditor", "setEditorData", "setModelData", "updateEditorGeometry")),
    **dict.fromkeys(("closeEditor", "destroyEditor", "accept", "createMimeDataFromSelection")),
    **dict.fromkeys(("nextCheckState", "showPopup")),
    "flags": Qt.ItemFlag.NoItemFlags,
}


def guard_callbacks() -> None:
    """Make each method that Qt calls on the editor's classes hand its exceptions to `sys.excepthook`."""
    for cls in editor_classes():
        for name, method in list(vars(cls).items()):
            if hasattr(method, "__wrapped__"):  # PySide may hold on to it, so it must not be replaced
                continue
            if (name in _FALLBACKS or name.endswith("Event")) and overrides_qt(cls, name):
                setattr(cls, name, _guarded(method, _FALLBACKS.get(name)))


def editor_classes(base: type[QObject] = QObject) -> Iterator[type[QObject]]:
    """The editor's own subclasses of Qt's classes."""
    for cls in base.__subclasses__():
        if cls.__module__.startswith("editor."):
            yield cls
        yield from editor_classes(cls)


def overrides_qt(cls: type, name: str) -> bool:
    return any(hasattr(base, name) for base in cls.__mro__ if base.__module__.startswith("PySide6."))


def _guarded(method: Callable[..., object], fallback: object) -> Callable[..., object]:
    @wraps(method)
    def guarded(*arguments: Any, **options: Any) -> object:
        try:
            return method(*arguments, **options)
        except (Exception, KeyboardInterrupt) as error:
            sys.excepthook(type(error), error, error.__traceback__)
            if isinstance(arguments[-1], QCloseEvent):  # Qt would close the window, unsaved edits and all
                arguments[-1].ignore()
            return fallback

    return guarded
