"""The layout of the menus and the toolbar. Each action names the group in which it appears."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from editor.window.actions import ActionRegistry


class Menu(Struct, frozen=True):
    id: str
    title: str
    entries: Sequence[str | Menu | None]  # the name of a group of actions, a submenu, or a separator


SEPARATOR = None


def _submenu(group: str, title: str) -> Menu:
    """A submenu that holds one group, and has that group's name as its id."""
    return Menu(group, title, [group])


MENU_BAR = (
    Menu(
        "file",
        "&File",
        [
            "file/open",
            _submenu("file/recent", "Open &Recent"),
            _submenu("file/examples", "Open &Example"),
            SEPARATOR,
            "file/save",
            SEPARATOR,
            "file/compare",
            SEPARATOR,
            "file/export",
            SEPARATOR,
            "file/close",
        ],
    ),
    Menu(
        "edit",
        "&Edit",
        ["edit/history", SEPARATOR, "edit/clipboard", SEPARATOR, "edit/text", SEPARATOR, "edit/problems"],
    ),
    Menu(
        "view",
        "&View",
        [
            "view/layouts",
            SEPARATOR,
            "view/panes",
            SEPARATOR,
            "view/arrange",
            SEPARATOR,
            "view/zoom",
            "view/graph",
            _submenu("view/blocks", "Bloc&ks"),
            _submenu("view/colour", "Colour Graph B&y"),
            SEPARATOR,
            _submenu("view/device", "Preview &Device"),
            _submenu("view/theme", "T&heme"),
        ],
    ),
    Menu(
        "layer",
        "&Layer",
        ["layer/add", SEPARATOR, "layer/change", SEPARATOR, "layer/connect", SEPARATOR, "layer/select"],
    ),
    Menu(
        "net",
        "&Net",
        [
            "net/open",
            SEPARATOR,
            _submenu("net/phase", "P&hase"),
            "net/state",
            _submenu("net/dialect", "D&ialect"),
            "net/sizes",
            "net/weights",
            SEPARATOR,
            "net/rewrite",
            _submenu("net/convert", "Con&vert To"),
        ],
    ),
    Menu("help", "&Help", ["help/topics", "help/about"]),
)

_TOOLBAR = {
    "file.open": "Open",
    "file.save": "Save",
    "edit.undo": "Undo",
    "edit.redo": "Redo",
    "layer.add": "+ Add layer",
    "answer.show": "Answer",
}


class Menus:
    """The menus of one window, by id. They exist from the start, and are empty until `populate`."""

    def __init__(self, window: QMainWindow, actions: ActionRegistry) -> None:
        self._window, self._actions = window, actions
        self._menus: dict[str, QMenu] = {}
        for menu in MENU_BAR:
            window.menuBar().addMenu(self._create(menu))

    def __getitem__(self, menu_id: str) -> QMenu:
        return self._menus[menu_id]

    def populate(self, toolbar: QToolBar) -> None:
        """Put every registered action in its group. Within a group they keep the order of registration."""
        groups: dict[str, list[QAction]] = defaultdict(list)
        for action in self._actions:
            groups[action.group].append(self._actions[action.id])
        for menu in MENU_BAR:
            self._fill(menu, groups)
        if groups:
            raise ValueError(f"No menu has the group {', '.join(groups)}.")
        for action_id, label in _TOOLBAR.items():
            self._actions[action_id].setIconText(label)
            toolbar.addAction(self._actions[action_id])

    def show_layer_context_menu(self, position: QPoint) -> None:
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self["layer"].actions())
        menu.addSeparator()
        menu.addActions([self._actions[action_id] for action_id in ("edit.cut", "edit.copy", "edit.paste")])
        menu.popup(position)

    def _create(self, menu: Menu) -> QMenu:
        qt_menu = self._menus[menu.id] = QMenu(menu.title, self._window)
        qt_menu.aboutToShow.connect(self._actions.refresh)
        for entry in menu.entries:
            if isinstance(entry, Menu):
                self._create(entry)
        return qt_menu

    def _fill(self, menu: Menu, groups: dict[str, list[QAction]]) -> None:
        qt_menu = self[menu.id]
        for entry in menu.entries:
            if isinstance(entry, Menu):
                qt_menu.addMenu(self[entry.id])
                self._fill(entry, groups)
            elif entry is SEPARATOR:
                qt_menu.addSeparator()
            else:
                qt_menu.addActions(groups.pop(entry, []))
