"""How far a job on another thread has come, and the bar that shows it."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar

from compute.errors import Cancelled
from editor.markup import plain

_REFRESH_MS = 30


class Progress:
    """What a job and the window tell each other."""

    def __init__(self) -> None:
        self.percent: int | None = None
        self.stage = ""
        self.is_cancelled = False

    def report(self, done: int, total: int) -> None:
        """Raises Cancelled once the user has cancelled."""
        if self.is_cancelled:
            raise Cancelled
        self.percent = 100 * done // max(total, 1)

    def report_stage(self, stage: str, percent: int) -> None:
        self.stage, self.percent = stage, percent

    def reset(self) -> None:
        self.stage, self.percent = "", None

    def cancel(self) -> None:
        self.is_cancelled = True


class ProgressBar(QProgressBar):
    """Follows a `Progress` while it is on show. It is a busy indicator until the job first reports."""

    def __init__(self, progress: Progress, name: str) -> None:
        super().__init__()
        self._progress = progress
        self.setAccessibleName(plain(name))
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _refresh(self) -> None:
        percent, stage = self._progress.percent, self._progress.stage
        self.setMaximum(0 if percent is None else 100)
        self.setValue(percent or 0)
        self.setFormat(f"{stage}: %p%" if stage else "%p%")
