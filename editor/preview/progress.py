"""The progress bar and Cancel button that appear over the picture when a run is long."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from editor.progress import Progress, ProgressBar

_LONG_MS = 400


class ProgressStrip(QWidget):
    """Lies over the foot of another widget. After Cancel it can offer to run again."""

    cancelled = Signal()
    retried = Signal()

    def __init__(self, over: QWidget, progress: Progress) -> None:
        super().__init__(over)
        self._bar = ProgressBar(progress, "Preview progress")
        self._bar.setMaximumWidth(240)
        self._cancel, self._retry = QPushButton("Cancel"), QPushButton("Run again")
        self._cancel.setAccessibleName("Cancel preview")
        self._retry.setAccessibleName("Run again")
        self._cancel.clicked.connect(self.cancelled)
        self._retry.clicked.connect(self.retried)
        row = QHBoxLayout(self)
        for widget in (self._bar, self._cancel, self._retry):
            row.addWidget(widget)
        holder = QVBoxLayout(over)
        holder.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        holder.addWidget(self, alignment=Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom)
        self._timer = QTimer(self, singleShot=True, interval=_LONG_MS)
        self._timer.timeout.connect(self._appear)
        self.hide()

    def expect(self) -> None:
        """A run has been asked for. The strip appears only if it takes long."""
        if not self._timer.isActive() and not self._bar.isVisible():
            self.hide()
            self._timer.start()

    def finish(self) -> None:
        self._timer.stop()
        self.hide()

    def offer_retry(self) -> None:
        self._present(running=False)

    def _appear(self) -> None:
        self._present(running=True)

    def _present(self, *, running: bool) -> None:
        self._bar.setVisible(running)
        self._cancel.setVisible(running)
        self._retry.setVisible(not running)
        self.show()
