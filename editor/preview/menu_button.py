"""A button that opens a menu, and says what is chosen in it."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from editor.markup import menu_text

_LONGEST_LABEL = 22


class MenuButton(QPushButton):
    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setMenu(QMenu(self))
        self.setStyleSheet("QPushButton::menu-indicator { image: none; width: 0; }")
        self.set_label(name)

    def set_label(self, label: str) -> None:
        if len(label) > _LONGEST_LABEL:
            label = f"{label[:11]}…{label[-9:]}"
        self.setText(f"{menu_text(label)} ▾")


def add_check(menu: QMenu, text: str, checked: bool, chosen: Callable[[bool], object]) -> QAction:
    """Add an entry with a tick. `chosen` gets its new state."""
    action = menu.addAction(text)
    action.setCheckable(True)
    action.setChecked(checked)
    action.triggered.connect(lambda: chosen(action.isChecked()))
    return action
