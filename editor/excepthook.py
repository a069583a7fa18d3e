"""Reports unexpected exceptions in the window and the log, and writes unsaved edits to recovery files."""

import sys
import threading
import traceback
from contextlib import suppress
from datetime import datetime
from types import TracebackType

from PySide6.QtCore import QCoreApplication, QTimer

from editor.callbacks import guard_callbacks
from editor.storage.settings import home
from editor.window.main_window import MainWindow
from netwright import __version__

_MAX_LOG_BYTES = 2**20


def report_exceptions(windows: list[MainWindow]) -> None:
    reported: set[str] = set()

    def report(kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        if issubclass(kind, KeyboardInterrupt):  # unsaved edits can be recovered at the next start
            QCoreApplication.exit(130)
            return
        details = "".join(traceback.format_exception(kind, error, trace))
        if details in reported:  # an error raised by every repaint must not flood the window
            return
        reported.add(details)
        _log(details)
        app = QCoreApplication.instance()
        assert app is not None
        QTimer.singleShot(0, app, lambda: _show(windows, f"{kind.__name__}: {error}"))

    guard_callbacks()
    sys.excepthook = report
    threading.excepthook = lambda raised: report(raised.exc_type, raised.exc_value, raised.exc_traceback)


def _log(details: str) -> None:
    path = home() / "errors.log"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        full = path.exists() and path.stat().st_size > _MAX_LOG_BYTES
        with path.open("w" if full else "a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{datetime.now().isoformat(timespec='seconds')} Netwright {__version__}\n{details}\n")


def _show(windows: list[MainWindow], summary: str) -> None:
    for window in windows:
        window.files.recovery.write()
    for window in [window for window in windows if window.isActiveWindow()] or windows[-1:]:
        text = (
            f"An internal error occurred ({summary[:200]}). Your edits are safe. "
            f"Details are in {home() / 'errors.log'}."
        )
        window.notices.post("exception", text)
