"""Running a slow step of a command off the GUI thread, behind a progress bar with a Cancel button."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from editor.markup import plain, plain_label
from editor.progress import Progress, ProgressBar

_Result = TypeVar("_Result")
_QUICK_SECONDS = 0.1  # a job that ends sooner shows no window
_POLL_MS = 30


class ProgressWindow(QWidget):
    """Blocks input to every other window. Cancelling only asks the job to stop; it stays until that ends."""

    def __init__(self, parent: QWidget, text: str, progress: Progress) -> None:
        super().__init__(parent, Qt.WindowType.Dialog)
        self._progress = progress
        self.setWindowTitle("Netwright")
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(380)
        self._button = QPushButton("Cancel")
        self._button.setShortcut(QKeySequence(Qt.Key.Key_Escape))
        self._button.clicked.connect(self._cancel)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label(plain(text), wrap=True))
        layout.addWidget(ProgressBar(progress, text))
        layout.addWidget(self._button, alignment=Qt.AlignmentFlag.AlignRight)
        self.adjustSize()
        self.move(parent.geometry().center() - self.rect().center())

    def _cancel(self) -> None:
        self._progress.cancel()
        self._button.setEnabled(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._cancel()
        event.ignore()


def run_with_progress(parent: QWidget, text: str, job: Callable[[Progress], _Result]) -> _Result:
    """Return what the job returns, or raise what it raises. It must not touch widgets or the session."""
    progress = Progress()
    with ThreadPoolExecutor(max_workers=1) as pool:
        future = pool.submit(job, progress)
        if wait([future], _QUICK_SECONDS).not_done:
            window, loop = ProgressWindow(parent, text, progress), QEventLoop()
            timer = QTimer(window, interval=_POLL_MS)
            timer.timeout.connect(lambda: loop.quit() if future.done() else None)
            timer.start()
            window.show()
            loop.exec()
            progress.cancel()  # the loop also ends when the whole editor exits
            timer.stop()
            window.hide()
            window.deleteLater()
            parent.activateWindow()
        return future.result()
