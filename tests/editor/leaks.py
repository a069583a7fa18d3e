"""Finds the threads and top-level windows that a test leaves behind."""

import threading

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

# The kernels' pool is shared by the whole process, and lives as long as it does.
SHARED_POOL = "netwright-kernel"


class LeakCheck:
    """Remembers what exists when it is made, so that `leaks` reports only what is new."""

    def __init__(self):
        self._threads = set(threading.enumerate())
        self._windows = _windows()

    def leaks(self):
        threads = set(threading.enumerate()) - self._threads
        return [
            *(f"thread {thread.name}" for thread in threads if not thread.name.startswith(SHARED_POOL)),
            *(f"window {type(window).__name__}" for window in _windows() - self._windows),
        ]


def _windows():
    if not isinstance(QApplication.instance(), QApplication):
        return set()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # A menu or a dialog with a parent is deleted with that parent.
    return {window for window in QApplication.topLevelWidgets() if window.parent() is None}
