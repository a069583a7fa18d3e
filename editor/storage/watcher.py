"""Noticing that someone else has changed the open file."""

import hashlib
import os
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from params.files import encode, read_text

_SETTLE_MS = 150  # other programs save in several steps


def checksum(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()


class Watcher(QObject):
    """Changes are told by content, since times and our own saves mislead."""

    touched = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.path: Path | None = None
        self.known = ""  # the checksum of what we last read or wrote
        self._system = QFileSystemWatcher(self)
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._timer.timeout.connect(self._settled)
        self._system.fileChanged.connect(self.schedule_check)
        self._system.directoryChanged.connect(self.schedule_check)

    def watch(self, path: Path | None, known: str) -> None:
        self.path, self.known = path, known
        self._timer.stop()
        self._arm()

    def foreign_text(self) -> str | None:
        """The file's text if it is not what we know. Raises FileError if it is there but cannot be read."""
        if self.path is None or not self.path.exists():
            return None
        text = read_text(self.path)
        return None if checksum(text) == self.known else text

    def schedule_check(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _settled(self) -> None:
        self._arm()  # a file that was replaced is no longer watched
        self.touched.emit()

    def _arm(self) -> None:
        if watched := self._system.files() + self._system.directories():
            self._system.removePaths(watched)
        if self.path:
            # A file that is gone can only be waited for in its folder.
            self._system.addPath(os.fspath(self.path if self.path.exists() else self.path.parent))
