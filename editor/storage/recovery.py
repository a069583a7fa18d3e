"""Recovery files keep unsaved edits on disk, so that a crash loses nothing."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import replace
from PySide6.QtCore import QLockFile, QObject, QSysInfo, QTimer

from editor.background import Worker
from editor.session import Session
from editor.storage.preview_files import PreviewFiles, stored_path
from editor.storage.settings import home
from params.files import FileError, remove_abandoned, write_atomically
from params.net.weight_operations import WeightOperation
from params.syntax.edits import apply_edits

if TYPE_CHECKING:
    from compute.weights import Weights

FORMAT_VERSION = 2
_DELAY_MS = 400


class UnsavedWeights(msgspec.Struct, frozen=True):
    """How to get the loaded weights again: read a file, and apply any operations."""

    path: str
    operations: tuple[WeightOperation, ...] = ()
    checksum: str = ""  # of the weights in that file; empty without operations, or until it is worked out


class Untitled(msgspec.Struct, frozen=True):
    """What a net without a file is called and previewed with. For other nets, the settings hold this."""

    name: str  # what Save As proposes, perhaps with a folder
    files: PreviewFiles
    shapes: dict[str, tuple[int, ...]]


class UnsavedEdits(msgspec.Struct, frozen=True):
    format: int
    path: str | None
    checksum: str  # of the file that the edits began from
    dialect: str
    text: str
    weights: UnsavedWeights | None
    untitled: Untitled | None = None

    @property
    def title(self) -> str:
        return self.path or (Path(self.untitled.name).name if self.untitled else "an untitled net")


class RecoveryFile:
    """One recovery file, with a lock that its editor holds for as long as it runs."""

    def __init__(self, name: str = "") -> None:
        self.path = home() / "recovery" / f"{name or uuid.uuid4().hex}.json"
        self._lock = QLockFile(os.fspath(self.path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale when its process is gone, however old

    def claim(self) -> bool:
        with suppress(OSError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._lock.isLocked() or self._lock.tryLock(0)

    def claim_if_abandoned(self) -> bool:
        if self.claim():
            return True
        # A dead editor's process id may have been reused. Qt never removes a lock that is still held.
        return not self.other_host and self._lock.removeStaleLockFile() and self.claim()

    @property
    def other_host(self) -> str:
        """The machine that the lock names, unless it is this one. Its editor may or may not still run."""
        try:
            _process, _program, host, *_ = self.path.with_suffix(".lock").read_text("utf-8").splitlines()
        except (OSError, ValueError):
            return ""
        # On Windows, Qt writes the computer's short name in capitals.
        return "" if host in (QSysInfo.machineHostName(), os.environ.get("COMPUTERNAME")) else host

    def write(self, unsaved: UnsavedEdits | None) -> None:
        if unsaved is None:
            self.path.unlink(missing_ok=True)
        else:  # json, unlike msgspec, can write the lone surrogates that stand for non-UTF-8 bytes
            write_atomically(self.path, json.dumps(msgspec.to_builtins(unsaved)).encode(), private=True)

    def read(self) -> UnsavedEdits | None:
        """The saved edits, or None if this version cannot read the file."""
        try:
            unsaved = msgspec.convert(_migrated(json.loads(self.path.read_bytes())), UnsavedEdits)
        except (OSError, ValueError):
            return None
        return unsaved if unsaved.format <= FORMAT_VERSION else None

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        with suppress(OSError):
            self.write(None)
        if self._lock.isLocked():
            self.release()
        else:
            self._lock.removeStaleLockFile()


def _migrated(stored: object) -> object:
    """A recovery file's JSON in the present format. Format 1 knew nothing of weights."""
    if isinstance(stored, dict) and stored.get("format") == 1:
        return stored | {"format": 2, "weights": None}
    return stored


def abandoned_recovery_files() -> Iterator[tuple[RecoveryFile, UnsavedEdits]]:
    """The recovery files of editors that have stopped, now locked by us, and those of other machines."""
    remove_abandoned(home() / "recovery")
    for path in sorted((home() / "recovery").glob("*.json")):
        file = RecoveryFile(path.stem)
        if (file.claim_if_abandoned() or file.other_host) and (unsaved := file.read()):
            yield file, unsaved
        else:
            file.release()


class Recovery(QObject):
    """Keeps a session's recovery file up to date."""

    def __init__(self, session: Session, checksum: Callable[[], str], parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._checksum = session, checksum
        self.describe_untitled: Callable[[], Untitled | None] = lambda: None
        self._file = RecoveryFile()
        self._written = False
        self._source_checksums: WeakKeyDictionary[Weights, str] = WeakKeyDictionary()  # the worker's alone
        self._worker = Worker(self)
        self._worker.ready.connect(self._report)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self.write)
        session.history.indexChanged.connect(self._schedule)
        session.history.cleanChanged.connect(self._schedule)
        session.pending_edits_changed.connect(self._schedule)
        session.weights_changed.connect(self._schedule)

    def adopt(self, old: RecoveryFile) -> None:
        """Take over a recovered file, so that its edits are on disk at every moment.

        It gets our name, since an editor that still runs on another machine would remove it when it closes.
        """
        self._file.claim()
        with suppress(OSError):
            old.path.replace(self._file.path)
        old.discard()
        self._written = True

    def _is_clean(self) -> bool:
        return self._session.history.isClean() and not self._session.pending_edits

    def _schedule(self) -> None:
        if self._is_clean():
            self.write()
        elif not self._timer.isActive():  # not restarted, or nothing would be written during steady typing
            self._timer.start()

    def write(self) -> None:
        """Write the recovery file now, including a value still being typed, or remove it if all is saved."""
        session, clean = self._session, self._is_clean()
        self._timer.stop()
        if clean and not self._written:
            return
        self._file.claim()
        self._written = not clean
        if clean:
            self._worker.submit(partial(self._file.write, None))
            return
        path = os.fspath(session.path) if session.path else None
        text = apply_edits(session.committed.text, session.pending_edits)
        file = session.weights_file
        weights = UnsavedWeights(stored_path(file)) if file else None
        untitled = None if path else self.describe_untitled()
        unsaved = UnsavedEdits(
            FORMAT_VERSION, path, self._checksum(), session.committed.schema.id, text, weights, untitled
        )
        if session.weights and session.has_unsaved_weights:
            self._worker.submit(partial(self._write_with_changes, unsaved, session.weights))
        else:
            self._worker.submit(partial(self._file.write, unsaved))

    def _write_with_changes(self, unsaved: UnsavedEdits, weights: Weights) -> None:
        """Runs on the worker. The first checksum of a large model takes a while, so the text goes ahead."""
        from compute.weights.writing import checksum

        source = weights.as_loaded or weights
        record = UnsavedWeights(stored_path(source.path), weights.operations)
        if source not in self._source_checksums:
            self._file.write(replace(unsaved, weights=record))
            self._source_checksums[source] = checksum(source)
        self._file.write(replace(unsaved, weights=replace(record, checksum=self._source_checksums[source])))

    def _report(self, result: object) -> None:
        if isinstance(result, FileError | OSError):
            self._session.status_message.emit(f"Cannot write the recovery file: {result}")
        elif isinstance(result, Exception):
            raise result

    def close(self) -> None:
        self._session.history.indexChanged.disconnect(self._schedule)
        self._session.history.cleanChanged.disconnect(self._schedule)
        self._session.pending_edits_changed.disconnect(self._schedule)
        self._session.weights_changed.disconnect(self._schedule)
        self._timer.stop()
        self._worker.close()
        self._file.discard()
