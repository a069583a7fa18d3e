"""Showing the answer at the end of the net, and choosing the names of its classes."""

from pathlib import Path

from msgspec.structs import replace

from compute.preview.request import Route, Shown, Subject
from compute.results.answers import answer_layer
from compute.results.labels import read_labels
from editor.dialogs import choose_file, show_error
from editor.preview.card_painter import ChooseLabels
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from params.files import FileError
from params.wording import counted

_LABEL_FILES = "Class names (*.txt *.names *.prototxt *.pbtxt)"


class AnswerCommands(Commands):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._controls = self._panes.preview.controls
        self._had_both = False  # weights and an input file
        self._chose_overlay = False
        self._session.selection_changed.connect(self._leave_overlay)
        self._session.weights_changed.connect(self._show_if_nothing_is_selected)
        self._controls.changed.connect(self._show_if_nothing_is_selected)
        self._panes.preview.canvas.activated.connect(self._act)

    def actions(self) -> list[Action]:
        group, controls = "net/weights", self._controls
        return [
            Action("labels.load", "Load C&lass Names…", group, self._choose_labels, enabled=self._is_net),
            Action(
                "labels.unload",
                "Unload Class Na&mes",
                group,
                lambda: controls.set_source(replace(controls.source, labels=None)),
                enabled=lambda: controls.source.labels,
            ),
            Action("answer.show", "Show &Answer", group, self._show_answer, ["Ctrl+R"], self._is_net),
        ]

    def load_labels(self, path: Path) -> None:
        try:
            labels = read_labels(path)
        except FileError as error:
            show_error(self._window, error)
            return
        self._controls.set_source(replace(self._controls.source, labels=path))
        self._session.status_message.emit(
            f"Loaded {counted(len(labels.names), 'class name')} from {path.name}"
        )

    def _act(self, action: object) -> None:
        if isinstance(action, ChooseLabels):
            self._choose_labels()

    def _choose_labels(self) -> None:
        labels = self._controls.source.labels
        folder = labels.parent if labels else self._dialog_folder()
        if path := choose_file(self._window, "Load Class Names", folder, _LABEL_FILES):
            self.load_labels(path)

    def _show_answer(self) -> None:
        if self._select_answer():
            self._panes.show_pane(self._panes.preview)
        else:
            self._session.status_message.emit("This net has no layer that computes an output.")

    def _select_answer(self) -> bool:
        """Select the last layer and feed it through the net. A per-pixel output is laid over the photo."""
        snapshot, controls = self._session.snapshot, self._controls
        if (index := answer_layer(snapshot)) is None:
            return False
        self._session.select([index])
        controls.set_view_options(shown=Shown(Subject.OVERLAY))  # any other kind of output ignores this
        self._chose_overlay = True
        if self._session.weights is None:
            self._session.status_message.emit("A real answer needs trained weights: Net > Load Weights.")
        elif controls.source.route is Route.ALONE:
            controls.set_source(replace(controls.source, route=None))
        return True

    def _leave_overlay(self) -> None:
        """The overlay was for the answer alone. One that the user chose stays from layer to layer."""
        if self._chose_overlay and self._controls.view_options.shown.subject is Subject.OVERLAY:
            self._controls.set_view_options(shown=Shown())
        self._chose_overlay = False

    def _show_if_nothing_is_selected(self) -> None:
        has_both = self._session.weights is not None and bool(self._controls.source.files)
        is_new, self._had_both = has_both and not self._had_both, has_both
        user_has_chosen = self._session.selection not in ((), self._panes.preview.selected_for_input)
        if is_new and not user_has_chosen and self._is_net():
            self._select_answer()
