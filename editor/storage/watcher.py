"""Detects that another program has changed the open file."""

import os
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from params.files import encode, read_text

_DEBOUNCE_MS = 150  # other programs save in several steps


def checksum(text: str) -> str:
    import hashlib  # it loads OpenSSL, which the first paint need not wait for

    return hashlib.sha256(encode(text)).hexdigest()


class Watcher(QObject):
    """Watches one file. It compares contents, since timestamps are unreliable and change when we save."""

    touched = Signal()  # the file may have changed; `changed_text` says whether it has

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.path: Path | None = None
        self._known_text = ""
        self._known_checksum: str | None = None  # until it is asked for
        self._system = QFileSystemWatcher(self)
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._report)
        self._system.fileChanged.connect(self.schedule_check)
        self._system.directoryChanged.connect(self.schedule_check)

    def watch(self, path: Path | None, known_text: str) -> None:
        self.path, self._known_text, self._known_checksum = path, known_text, None
        self._timer.stop()
        self._renew_watch()

    @property
    def known_checksum(self) -> str:
        """The checksum of what we last read or wrote."""
        if self._known_checksum is None:
            self._known_checksum = checksum(self._known_text)
        return self._known_checksum

    @known_checksum.setter
    def known_checksum(self, value: str) -> None:
        self._known_checksum = value

    @property
    def is_missing(self) -> bool:
        """Whether the file is gone, or out of reach, as on a network drive that has been disconnected."""
        return self.path is not None and not os.path.exists(self.path)  # noqa: PTH110 (never raises)

    def changed_text(self) -> str | None:
        """The file's text, or None if it is unchanged or missing. Raises FileError if it is unreadable."""
        if self.path is None or self.is_missing:
            return None
        text = read_text(self.path)
        return None if checksum(text) == self.known_checksum else text

    def schedule_check(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _report(self) -> None:
        self._renew_watch()  # a file that was replaced is no longer watched
        self.touched.emit()

    def _renew_watch(self) -> None:
        if watched := self._system.files() + self._system.directories():
            self._system.removePaths(watched)
        if self.path:
            # A missing file cannot be watched, so watch its folder until it returns.
            self._system.addPath(os.fspath(self.path.parent if self.is_missing else self.path))
