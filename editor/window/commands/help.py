"""The Help menu."""

from editor.dialogs import ask, show_error
from editor.window.actions import Action, StandardKey
from editor.window.commands.base import Commands
from netwright import __version__
from params.files import FileError

# The shortcuts that no menu shows, by pane.
_SHORTCUTS = {
    "Properties": (
        ("Click, Enter, or just type", "Edit a value"),
        ("Up, Down, wheel", "Step a number while it is edited"),
        ("Drag sideways; with Shift", "Change a number live; finely"),
        ("96*2, 1/255, *2; 3x5", "Calculate a number; give a height and a width"),
        ("Tab, Shift+Tab", "Go to the next or the previous value"),
        ("Space; F4", "Tick a box; open a list of choices"),
        ("Escape", "Restore the value, or clear the filter"),
        ("Delete", "Reset to the default, or remove from a list"),
        ("Insert; Alt+Up, Alt+Down", "Add to a list; reorder it"),
        ("Ctrl+C, Ctrl+V", "Copy and paste a block or a value"),
    ),
    "Panes": (
        ("Drag a tab", "Move it among other tabs, or to an edge to split"),
        ("Double-click a tab", "Maximise, or restore"),
        ("Middle-click a tab", "Close it; the View menu reopens it"),
    ),
    "Graph": (
        ("Drag, wheel", "Pan"),
        ("Ctrl+wheel", "Zoom at the pointer"),
        ("Ctrl+click, Shift+drag", "Select several layers"),
        ("Drag from below a layer", "Connect it to another"),
        ("Double-click", "Add a layer, on an edge or unconnected"),
        ("Click an edge, Delete", "Disconnect"),
        ("Arrow keys", "Move between connected layers"),
    ),
}


class HelpCommands(Commands):
    def actions(self) -> list[Action]:
        return [
            Action(
                "help.shortcuts",
                "&Keyboard and Mouse Shortcuts",
                "help/topics",
                self._show_shortcuts,
                [StandardKey.HelpContents],
            ),
            Action("help.desktop", "Add to &Desktop Menu", "help/about", self._add_to_desktop),
            Action("help.about", "&About Netwright", "help/about", self._show_about),
        ]

    def _add_to_desktop(self) -> None:
        from editor.desktop import add_to_desktop

        try:
            add_to_desktop()
        except FileError as error:
            show_error(self._window, error)
        else:
            self._session.status_message.emit(
                "Netwright is in the desktop's menu, and can open .prototxt files."
            )

    def _show_shortcuts(self) -> None:
        from PySide6.QtWidgets import QMessageBox

        html = ""
        for pane, shortcuts in _SHORTCUTS.items():
            rows = "".join(
                f"<tr><td width=190>{keys}</td><td>{effect}</td></tr>" for keys, effect in shortcuts
            )
            html += f"<p><b>{pane}</b></p><table>{rows}</table>"
        QMessageBox.about(self._window, "Keyboard and Mouse Shortcuts", html)

    def _show_about(self) -> None:
        description = "An editor, checker and previewer for Caffe and MyCaffe nets."
        ask(self._window, f"Netwright {__version__}", ["OK"], description, "Information")
