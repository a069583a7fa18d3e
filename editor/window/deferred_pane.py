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
            stack(self, self._pane)
            self._join_tab_order()
            self._pane.show()
        return self._pane

    def _join_tab_order(self) -> None:
        """Put the pane's widgets at this one's place in the order of the Tab key. Qt puts new ones last."""
        stops = [
            widget
            for widget in self.findChildren(QWidget)
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
            and widget.focusProxy() is None
            and self.isAncestorOf(widget)  # which a popup is not
        ]
        for earlier, later in pairwise([self, *stops]):
            self.setTabOrder(earlier, later)

    def showEvent(self, event: QShowEvent) -> None:
        self.pane()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.pane().setFocus()
