"""The Edit menu. Most of its commands go to whichever pane has the focus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QTextEdit

from editor.window.actions import Action, StandardKey
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.layers import LayerCommands

_QT_METHOD_NAMES = {"select_all": "selectAll", "delete": "del_"}


class EditCommands(Commands):
    def __init__(self, context: WindowContext, layers: LayerCommands) -> None:
        super().__init__(context)
        self._layers = layers

    def actions(self) -> list[Action]:
        history, problems = self._session.history, self._panes.problems
        return [
            Action(
                "edit.undo",
                lambda: f"&Undo {history.undoText()}".strip(),
                "edit/history",
                partial(self._step, history.undo),
                [StandardKey.Undo],
                history.canUndo,
            ),
            Action(
                "edit.redo",
                lambda: f"&Redo {history.redoText()}".strip(),
                "edit/history",
                partial(self._step, history.redo),
                [StandardKey.Redo, "Ctrl+Shift+Z", "Ctrl+Y"],
                history.canRedo,
            ),
            self._focus_action("edit.cut", "Cu&t", "cut", StandardKey.Cut),
            self._focus_action("edit.copy", "&Copy", "copy", StandardKey.Copy),
            self._focus_action("edit.paste", "&Paste", "paste", StandardKey.Paste),
            self._focus_action("edit.delete", "&Delete", "delete", "Del"),
            self._focus_action("edit.select_all", "Select &All", "select_all", StandardKey.SelectAll),
            Action("edit.find", "&Find…", "edit/text", self._find, [StandardKey.Find]),
            Action("edit.find_next", "Find &Next", "edit/text", self._find_next, [StandardKey.FindNext]),
            Action(
                "edit.find_previous",
                "Find Pre&vious",
                "edit/text",
                self._find_previous,
                [StandardKey.FindPrevious],
            ),
            self._source_action("edit.replace", "R&eplace…", "replace", "Ctrl+H"),
            self._source_action("edit.go_to_line", "&Go to Line…", "go_to_line", "Ctrl+G"),
            self._source_action("edit.complete", "Show C&ompletions", "complete", "Ctrl+Space"),
            self._source_action("edit.toggle_comment", "Toggle Co&mment", "toggle_comment", "Ctrl+/"),
            Action("edit.next_problem", "Next Pro&blem", "edit/problems", problems.go_to_next, ["F8"]),
            Action("edit.show_fixes", "Show Fi&xes", "edit/problems", self._show_fixes, ["Alt+Return"]),
        ]

    def _step(self, undo_or_redo: Callable[[], None]) -> None:
        self._session.status_message.emit("")  # the last message, such as "Saved", no longer holds
        undo_or_redo()

    def _focus_action(self, action_id: str, title: str, method: str, key: str | StandardKey) -> Action:
        run = partial(self._call_on_focus, method)
        return Action(action_id, title, "edit/clipboard", run, [key], commits_pending_edit=False)

    def _call_on_focus(self, method: str) -> None:
        """Cut, Copy, Paste, Delete and Select All work on text, fields or layers, depending on the focus."""
        focus, panes = self._window.focusWidget(), self._panes
        target: object
        if isinstance(focus, QLineEdit | QTextEdit):
            target, method = focus, _QT_METHOD_NAMES.get(method, method)
        elif panes.has_focus("Source"):
            target = panes.source
        elif focus is panes.properties.view:
            target = focus
        else:
            self._session.commit_requested.emit()  # the layers are about to change under any open editor
            target = self._layers
        if run := getattr(target, method, None):  # the grid has no Select All
            run()

    def _source_action(self, action_id: str, title: str, method: str, key: str) -> Action:
        def run() -> None:
            self._panes.show_pane(self._panes.source)
            getattr(self._panes.source, method)()

        return Action(action_id, title, "edit/text", run, [key])

    def _find(self) -> None:
        panes = self._panes
        if panes.has_focus("Properties"):
            panes.properties.filter.start_typing()
        elif panes.has_focus("Layers"):
            panes.layers.filter.start_typing()
        else:
            panes.show_searchable_pane().find()

    def _find_next(self) -> None:
        self._panes.show_searchable_pane().find_next()

    def _find_previous(self) -> None:
        self._panes.show_searchable_pane().find_previous()

    def _show_fixes(self) -> None:
        panes = self._panes
        if panes.has_focus("Source"):
            panes.source.show_fixes()
            return
        if not panes.has_focus("Problems"):
            panes.show_pane(panes.problems)
            layers = [problem.layer for problem in panes.problems.rows.problems]
            current = self._session.current
            panes.problems.selectRow(layers.index(current) if current in layers else 0)
        panes.problems.show_fixes()
