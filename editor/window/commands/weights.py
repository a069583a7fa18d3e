"""Loading weights, off the GUI thread, and opening the net that a weights file holds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from compute.errors import Cancelled
from editor.dialogs import choose_file, show_error
from editor.progress import Progress
from editor.progress_window import run_with_progress
from editor.window.actions import Action
from editor.window.background_task import BackgroundTask
from editor.window.commands.base import Commands, WindowContext
from params.files import WEIGHTS_PATTERNS, FileError, weights_in_folder_of
from params.wording import counted

if TYPE_CHECKING:
    from compute.weights import Weights
    from compute.weights.extracting import Extracted

WEIGHTS_FILES = f"Weights ({' '.join(WEIGHTS_PATTERNS)})"
_Result = TypeVar("_Result")
_TOPIC = "weights"


class WeightsCommands(Commands):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._restoring: Path | None = None
        self._task = BackgroundTask(self, self._notices, "loading weights")
        self._task.finished.connect(self._loaded)
        self._session.loaded.connect(self.cancel_loading)
        self._session.weights_needed.connect(self._task.finish)

    @property
    def restoring(self) -> Path | None:
        """The remembered weights that are still being loaded."""
        return None if self._task.is_cancelled else self._restoring

    def actions(self) -> list[Action]:
        group, session = "net/weights", self._session
        return [
            Action("weights.load", "Load &Weights…", group, self._choose, ["Ctrl+Shift+O"], self._is_net),
            Action("weights.unload", "U&nload Weights", group, self._unload, enabled=lambda: session.weights),
        ]

    def offer_nearby_weights(self) -> None:
        path = self._session.path
        if path and self._is_net() and not self.restoring and (found := weights_in_folder_of(path)):
            names = found[0].name
            buttons: list[tuple[str, Callable[[], None]]] = [("Load Weights", lambda: self.load(found[0]))]
            if len(found) > 1:
                names += f" and {counted(len(found) - 1, 'other weights file')}"
                buttons.append(("Choose Another…", self._choose))
            self._notices.post(_TOPIC, f"Found {names} in the same folder.", buttons)

    def choose_file(self, title: str) -> Path | None:
        return choose_file(self._window, title, self._dialog_folder(), WEIGHTS_FILES)

    def _choose(self) -> None:
        if path := self.choose_file("Load Weights"):
            self.load(path)

    def load(self, path: Path) -> None:
        """Load weights in the background. An empty window shows the net that they hold."""
        if not self._session.committed.text:
            self._application.open(path, self._window)
            return
        self._notices.withdraw(_TOPIC)
        self._restoring = None
        self._task.start(f"Loading {path.name}…", partial(self._read_file, path))

    def restore(self, path: Path) -> None:
        """Load weights that come with the net. Nobody has just asked, so a failure is only a notice."""
        self._restoring = path
        self._task.start(f"Loading {path.name}…", partial(self._read_file, path), quietly=True)

    def _read_file(self, path: Path, progress: Progress) -> Weights:
        """Runs on another thread. Raises FileError or Cancelled."""
        self._panes.preview.jobs.previewer()  # first, since two threads must not import NumPy at once
        from compute.weights import load_weights

        try:
            return load_weights(path, progress.report)
        except MemoryError as error:
            raise FileError("There is not enough memory to load these weights.") from error

    def compute(self, text: str, job: Callable[[Progress], _Result]) -> _Result:
        """Run a job that needs NumPy behind a progress bar. Raises Cancelled, or what the job raises."""
        jobs = self._panes.preview.jobs

        def import_and_run(progress: Progress) -> _Result:
            jobs.previewer()  # first, since two threads must not import NumPy at once
            result = job(progress)
            progress.report(1, 1)
            return result

        return run_with_progress(self._window, text, import_and_run)

    def read(self, path: Path) -> Weights:
        """Read weights that a command cannot go on without. Raises FileError or Cancelled."""
        return self.compute(f"Loading {path.name}…", partial(self._read_file, path))

    def read_with_net(self, path: Path) -> tuple[Weights, Extracted] | None:
        """The weights and the net that a file holds. None if cancelled, or after showing an error."""
        try:
            weights = self.read(path)
            from compute.weights.extracting import extract

            return weights, self.compute(f"Reading the net in {path.name}…", lambda _: extract(weights))
        except FileError as error:
            show_error(self._window, error)
        except Cancelled:
            pass
        return None

    def use(self, weights: Weights) -> None:
        self._notices.withdraw(_TOPIC)
        self._session.replace_weights(weights)

    def _unload(self) -> None:
        self._session.replace_weights(None)

    def cancel_loading(self) -> None:
        self._task.cancel()

    def _loaded(self, result: Weights | Exception) -> None:
        was_restored, self._restoring = self._restoring is not None, None
        if self._task.is_cancelled:
            return
        if not isinstance(result, Exception):
            self.use(result)
            if not was_restored:
                self._offer_own_net(result)
        elif not isinstance(result, FileError):
            raise result
        elif was_restored:
            self._notices.post(_TOPIC, f"The weights from last time are not loaded. {result}")
        else:
            show_error(self._window, result)

    def _offer_own_net(self, weights: Weights) -> None:
        names = self._session.snapshot.contents.layer_index.by_name
        if (path := weights.path) and not any(name in names for name in weights.layers):
            text = f"{weights.source} holds nothing for this net."
            self._notices.post(_TOPIC, text, [("Open Its Own Net", lambda: self._open_instead(path))])

    def _open_instead(self, path: Path) -> None:
        self._unload()
        self._application.open(path, self._window)

    def shutdown(self) -> None:
        self._task.close()
        self._session.weights = None  # Qt's connections can keep a closed window's session alive
