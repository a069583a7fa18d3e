"""Loading a .caffemodel, off the GUI thread."""

from pathlib import Path
from threading import Event

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from editor.background import Worker
from editor.dialogs import choose_file, complain
from editor.session import Session
from editor.window.notices import Notices
from params.files import FileError, weights_beside
from params.schema.schema import FileKind

_TOPIC = "weights"


class _Abandoned(Exception):
    pass


class WeightsCommands(QObject):
    _advanced = Signal(int)

    def __init__(self, session: Session, notices: Notices, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._notices, self._window = session, notices, window
        self.progress = QProgressBar()
        self.progress.setMaximumSize(160, 16)
        self.progress.hide()
        self.progress.setAccessibleName("Loading weights")
        self._abandon = Event()
        self._worker = Worker(self)
        self._worker.ready.connect(self._loaded)
        self._advanced.connect(self.progress.setValue)
        session.loaded.connect(self._cancel)

    def offer(self) -> None:
        path = self._session.path
        if path and self._session.snapshot.kind is FileKind.NET and (found := weights_beside(path)):
            self._notices.post(
                _TOPIC,
                f"{found[0].name} lies beside this net.",
                [("Load Weights", lambda: self.load(found[0]))],
            )

    def choose(self) -> None:
        if path := choose_file(
            self._window, "Load Weights", self._session.path, "Caffe weights (*.caffemodel)"
        ):
            self.load(path)

    def load(self, path: Path) -> None:
        self._cancel()
        abandon = self._abandon = Event()

        def advance(done: int, size: int) -> None:
            if abandon.is_set():
                raise _Abandoned
            self._advanced.emit(100 * done // max(size, 1))

        def job() -> object:
            from compute.weights import load_weights

            return load_weights(path, advance)

        self._notices.post(_TOPIC, f"Loading {path.name}…", [("Cancel", self._cancel)])
        self.progress.setValue(0)
        self.progress.show()
        self._worker.submit(job)

    def unload(self) -> None:
        self._session.set_weights(None)

    def _cancel(self) -> None:
        self._abandon.set()
        self.progress.hide()

    def _loaded(self, result: object, current: bool) -> None:
        from compute.weights import Weights

        if not current or self._abandon.is_set():
            return
        self._notices.withdraw(_TOPIC)
        self.progress.hide()
        if isinstance(result, Weights):
            self._session.set_weights(result)
        elif isinstance(result, FileError | MemoryError):
            complain(self._window, str(result) or "There is not enough memory for these weights.")
        elif isinstance(result, Exception):
            raise result

    def close(self) -> None:
        self._abandon.set()
        self._worker.close()
        self._session.weights = None  # Qt's connections can keep a closed window's session alive
