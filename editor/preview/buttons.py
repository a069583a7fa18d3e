"""The buttons above the preview."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from editor.markup import menu_text

_LONGEST_LABEL = 22


def shortened(label: str, length: int) -> str:
    """The label with its middle left out, if it is longer than `length`."""
    if len(label) <= length:
        return label
    tail = (length - 1) // 2
    return f"{label[: length - 1 - tail]}…{label[-tail:]}"


class BriefButton(QPushButton):
    """A button with a second, brief text for when its row is short of room."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self._full = self._brief = ""
        self._is_brief = False

    def set_texts(self, full: str, brief: str) -> None:
        if (full, brief) != (self._full, self._brief):
            self._full, self._brief = full, brief
            self.set_brief(self._is_brief)
            self.updateGeometry()  # the text that is not on show may fit now

    def set_brief(self, is_brief: bool) -> None:
        self._is_brief = is_brief
        self.setText(self._brief if is_brief else self._full)

    def full_width(self) -> int:
        """The width that it needs with its full text, whichever is on show."""
        width_of = self.fontMetrics().horizontalAdvance
        return self.sizeHint().width() - width_of(self.text()) + width_of(self._full)


class MenuButton(BriefButton):
    """A button that opens a menu, and says what is chosen in it."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__(name, tip)
        self.setMenu(QMenu(self))
        self.setStyleSheet("QPushButton::menu-indicator { image: none; width: 0; }")
        self.set_label(name)

    def set_label(self, label: str, brief: str = "") -> None:
        label = shortened(label, _LONGEST_LABEL)
        self.set_texts(f"{menu_text(label)} ▾", f"{menu_text(brief or label)} ▾")


def add_check(menu: QMenu, text: str, checked: bool, chosen: Callable[[bool], object]) -> QAction:
    """Add an entry with a tick. `chosen` gets its new state."""
    action = menu.addAction(text)
    action.setCheckable(True)
    action.setChecked(checked)
    action.triggered.connect(lambda: chosen(action.isChecked()))
    return action
