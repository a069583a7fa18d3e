"""A place for a pane that is made only when it is first needed, so that a window opens sooner."""

from collections.abc import Callable
from itertools import pairwise
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from editor.widgets import stack

_Pane = TypeVar("_Pane", bound=QWidget)


class DeferredPane(QWidget, Generic[_Pane]):
    """Stands in a tab, and fills itself with the pane when that is shown or asked for."""

    def __init__(self, create: Callable[[], _Pane]) -> None:
        super().__init__()
        self._create = create
        self._pane: _Pane | None = None
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # `setTabOrder` ignores a widget that takes no focus

    @property
    def is_created(self) -> bool:
        return self._pane is not None

    def pane(self) -> _Pane:
        if self._pane is None:
            self._pane = self._create()
            stops = _tab_stops(self._pane)
            stack(self, self._pane)
            for earlier, later in pairwise([self, *stops]):  # Qt would put them after all the other panes
                self.setTabOrder(earlier, later)
            self._pane.show()
        return self._pane

    def showEvent(self, event: QShowEvent) -> None:
        self.pane()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.pane().setFocus()


def _tab_stops(pane: QWidget) -> list[QWidget]:
    """The widgets that the Tab key visits in a pane that has no parent yet, in order."""
    stops, widget = [], pane.nextInFocusChain()
    while widget is not None and widget is not pane:
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None:
            stops.append(widget)
        widget = widget.nextInFocusChain()
    return stops
