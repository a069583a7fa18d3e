"""Loading a .caffemodel, off the GUI thread."""

from pathlib import Path
from threading import Event

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar

from editor.background import Worker
from editor.dialogs import choose_file, show_error
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from params.files import FileError, weights_in_folder_of

_TOPIC = "weights"


class _Cancelled(Exception):
    pass


class WeightsCommands(Commands):
    _progressed = Signal(int)

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.progress = QProgressBar()
        self.progress.setMaximumSize(160, 16)
        self.progress.hide()
        self.progress.setAccessibleName("Loading weights")
        self.restoring: Path | None = None  # remembered weights that are still being loaded
        self._cancelled = Event()
        self._worker = Worker(self)
        self._worker.ready.connect(self._loaded)
        self._progressed.connect(self.progress.setValue)
        self._session.loaded.connect(self._cancel)

    def actions(self) -> list[Action]:
        group, session = "net/weights", self._session
        return [
            Action("weights.load", "Load &Weights…", group, self._choose, ["Ctrl+Shift+O"], self._is_net),
            Action("weights.unload", "U&nload Weights", group, self._unload, enabled=lambda: session.weights),
        ]

    def offer_nearby_weights(self) -> None:
        path = self._session.path
        if path and self._is_net() and not self.restoring and (found := weights_in_folder_of(path)):
            self._notices.post(
                _TOPIC,
                f"Found {found[0].name} in the same folder.",
                [("Load Weights", lambda: self.load(found[0]))],
            )

    def _choose(self) -> None:
        if path := choose_file(
            self._window, "Load Weights", self._session.path, "Caffe weights (*.caffemodel)"
        ):
            self.load(path)

    def load(self, path: Path) -> None:
        self._start(path)
        self._notices.post(_TOPIC, f"Loading {path.name}…", [("Cancel", self._cancel)])

    def restore(self, path: Path) -> None:
        """Load weights that come with the net. Nobody has just asked, so a failure is only a notice."""
        self._start(path)
        self.restoring = path

    def _start(self, path: Path) -> None:
        self._cancel()
        cancelled = self._cancelled = Event()

        def report_progress(done: int, size: int) -> None:
            if cancelled.is_set():
                raise _Cancelled
            self._progressed.emit(100 * done // max(size, 1))

        def job() -> object:
            self._panes.preview.jobs.previewer()  # first, since two threads must not import NumPy at once
            from compute.weights import load_weights

            return load_weights(path, report_progress)

        self.progress.setValue(0)
        self.progress.show()
        self._worker.submit(job)

    def _unload(self) -> None:
        self._session.set_weights(None)

    def _cancel(self) -> None:
        self.restoring = None
        self._cancelled.set()
        self.progress.hide()

    def _loaded(self, result: object, current: bool) -> None:
        from compute.weights import Weights

        if not current or self._cancelled.is_set():
            return
        self._notices.withdraw(_TOPIC)
        self.progress.hide()
        restored, self.restoring = self.restoring, None
        if isinstance(result, Weights):
            self._session.set_weights(result)
        elif isinstance(result, FileError | MemoryError):
            reason = str(result) or "There is not enough memory to load these weights."
            if restored:
                self._notices.post(_TOPIC, f"The weights from last time are not loaded. {reason}")
            else:
                show_error(self._window, reason)
        elif isinstance(result, Exception):
            raise result

    def shutdown(self) -> None:
        self._cancelled.set()
        self._worker.close()
        self._session.weights = None  # Qt's connections can keep a closed window's session alive
