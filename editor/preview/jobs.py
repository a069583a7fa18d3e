"""The preview's worker: it runs requests off the GUI thread, where it also loads NumPy, numba and CuPy."""

from __future__ import annotations

from functools import partial
from threading import Event, Lock
from time import monotonic
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from compute.preview.cards import Preview
from compute.preview.request import Request
from editor.background import Worker
from editor.progress import Progress

if TYPE_CHECKING:
    from compute.preview.previewer import Previewer

# An outdated job may take this long and still be shown, so that a drag has frames.
_FRAME_SECONDS = 0.5


class PreviewWorker(QObject):
    """Runs one request at a time in the background. A newer request cancels an older one that is slow."""

    partly_ready = Signal(object, object)  # a Request, and its Preview without the variants

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.progress = Progress()  # of the running job
        self._previewer: Previewer | None = None
        self._creating = Lock()  # thumbnails ask for the previewer from another thread
        self._stop, self._outdated = Event(), Event()
        self._latest: Request | None = None

    def submit(self, request: Request) -> None:
        # A change of view alone still needs the result that is being computed.
        if self._latest and replace(self._latest, view_options=request.view_options) != request:
            self._outdated.set()
            self._outdated = Event()
        self._latest = request
        self.worker.submit(partial(self._preview, request, self._stop, self._outdated))

    def cancel(self) -> None:
        """Make every submitted job stop soon, with Cancelled."""
        self._stop.set()
        self._stop = Event()

    def close(self) -> None:
        """Stop the running job, and free all that the jobs have kept."""
        self.cancel()
        self.worker.close()
        self._latest = None
        if self._previewer:
            self._previewer.close()

    def previewer(self) -> Previewer:
        """The previewer. It is made on first use, which is slow, so ask for it on a worker thread."""
        with self._creating:
            from compute.preview.previewer import SHARED_BUDGET, Previewer

            self._previewer = self._previewer or Previewer(SHARED_BUDGET)
            return self._previewer

    def _report(self, done: int, total: int) -> None:
        if done < total:
            self.progress.report_stage(f"Layer {done + 1} of {total}", 100 * done // total)
        else:
            self.progress.reset()  # making the pictures takes an unknown time

    def _preview(self, request: Request, stop: Event, outdated: Event) -> tuple[Request, Preview]:
        self.progress.reset()
        previewer = self.previewer()
        from compute.preview.run_request import RunCallbacks

        frame_due = monotonic() + _FRAME_SECONDS

        def cancelled() -> bool:
            return stop.is_set() or (outdated.is_set() and monotonic() > frame_due)

        callbacks = RunCallbacks(self._report, cancelled, partial(self.partly_ready.emit, request))
        return request, previewer.preview(request, callbacks)
