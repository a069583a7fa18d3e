"""Runs jobs off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from importlib import import_module
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal


class Worker(QObject):
    """Runs one job at a time on its own thread, and emits `ready` on the GUI thread.

    A new job replaces one that is still waiting. A running job finishes and is delivered, so that a drag
    shows intermediate results. Jobs must not touch widgets or the session, and the owner must call `close`.
    """

    ready = Signal(object, bool)  # the result or the exception raised; whether this was the latest job
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Two threads that enter NumPy by different submodules at once can leave it half initialised for good.
        self._pool = ThreadPoolExecutor(max_workers=1, initializer=import_module, initargs=("numpy",))
        self._latest: Future[Any] | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._latest is not None

    def submit(self, job: Callable[[], object]) -> None:
        if self._latest is not None:
            self._latest.cancel()
        self._latest = self._pool.submit(job)
        self._latest.add_done_callback(self._finished.emit)

    def finish(self) -> None:
        """Wait for the latest job, and deliver it now."""
        if job := self._latest:
            wait([job])
            self._deliver(job)

    def _deliver(self, job: Future[Any]) -> None:
        if self._latest is None or job.cancelled():
            return
        if current := job is self._latest:
            self._latest = None
        self.ready.emit(job.exception() or job.result(), current)

    def close(self) -> None:
        """Waits for the running job, and delivers nothing more."""
        self._latest = None
        self._pool.shutdown(cancel_futures=True)
