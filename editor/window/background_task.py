"""A command's slow job, which runs behind a notice with a progress bar while the user works on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from editor.background import Worker
from editor.progress import Progress, ProgressBar
from editor.window.notices import Notices

_BAR_WIDTH = 220
_QUIET_MS = 600


class BackgroundTask(QObject):
    """Runs one job at a time. Starting another cancels the one before, whose outcome is then dropped.

    Cancelling only asks a job to stop, so `finished` may still bring its result. The owner must call `close`.
    """

    finished = Signal(object)  # the result, or the exception raised

    def __init__(self, parent: QObject, notices: Notices, topic: str) -> None:
        super().__init__(parent)
        self._notices, self._topic = notices, topic
        self._progress = Progress()
        self._text = ""
        self._worker = Worker(self)
        self._worker.ready.connect(self._deliver)
        self._notice_timer = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._notice_timer.timeout.connect(self._post_notice)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def is_cancelled(self) -> bool:
        """Whether the latest job was asked to stop."""
        return self._progress.is_cancelled

    def start(self, text: str, job: Callable[[Progress], object], *, quietly: bool = False) -> None:
        """A job that is started `quietly` gets its notice only if it takes long."""
        self.cancel()
        self._text, self._progress = text, Progress()
        self._worker.submit(partial(job, self._progress))
        if quietly:
            self._notice_timer.start()
        else:
            self._post_notice()

    def finish(self) -> None:
        """Wait for the job, and deliver its outcome now."""
        self._worker.finish()

    def cancel(self) -> None:
        self._progress.cancel()
        self._withdraw_notice()

    def close(self) -> None:
        self.cancel()
        self._worker.close()

    def _post_notice(self) -> None:
        bar = ProgressBar(self._progress, self._text)
        bar.setFixedWidth(_BAR_WIDTH)
        self._notices.post(self._topic, self._text, [("Cancel", self.cancel)], progress=bar)

    def _withdraw_notice(self) -> None:
        self._notice_timer.stop()
        self._notices.withdraw(self._topic)

    def _deliver(self, outcome: object, is_latest: bool) -> None:
        if is_latest:
            self._withdraw_notice()
            self.finished.emit(outcome)
