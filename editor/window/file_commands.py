"""Saving, reloading and exporting, with no way to lose either the user's edits or someone else's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from editor.dialogs import ask, choose_destination, complain, review
from editor.session import Session
from editor.storage.recovery import Recovery
from editor.storage.watcher import Watcher, checksum
from editor.window.notices import Notices
from params.files import (
    Content,
    FileError,
    check_output,
    encode,
    remove_abandoned,
    same_file,
    write_atomically,
)
from params.net.summary import Summary
from params.syntax.edits import difference

if TYPE_CHECKING:
    from editor.window.main_window import MainWindow

NET_FILES = "Prototxt (*.prototxt *.pt *.pbtxt *.txt *.proto)"
_TOPIC = "disk"
_OVERWRITE, _RELOAD, _KEEP = "Overwrite with Mine", "Load Theirs", "Keep Mine"


class FileCommands(QObject):
    renamed = Signal(object)  # the path that it had before Save As

    def __init__(self, session: Session, notices: Notices, window: MainWindow) -> None:
        super().__init__(window)
        self._session, self._notices, self._window = session, notices, window
        self.untitled_name = "untitled.prototxt"  # what Save As proposes, perhaps with a folder
        self.watcher = Watcher(self)
        self.recovery = Recovery(session, lambda: self.watcher.known, self)
        self._told_of = ""  # the foreign version that a notice was posted for
        self._lost = False  # the file is gone or unreadable, so that the only copy is here
        self._asking = False  # a question about the file is open, so the text must hold still
        self.watcher.touched.connect(self.look_at_disk)
        session.loaded.connect(self._watch)
        session.loaded.connect(self._tidy_folder)

    @property
    def name(self) -> str:
        return (self._session.path or Path(self.untitled_name)).name

    def _watch(self) -> None:
        self.watcher.watch(self._session.path, checksum(self._session.committed.text))
        self._forget_notice()

    def _tidy_folder(self) -> None:
        if self._session.path:
            remove_abandoned(Path(os.path.realpath(self._session.path)).parent)

    def _forget_notice(self) -> None:
        self._notices.withdraw(_TOPIC)
        self._told_of, self._lost = "", False

    def _settle(self) -> None:
        """A half-made value that is refused must not be missed behind the word Saved."""

        def post(reason: str) -> None:
            self._notices.post("refused", reason)

        self._notices.withdraw("refused")
        connection = self._session.status_message.connect(post)
        self._session.commit_requested.emit()
        QObject.disconnect(connection)

    def save(self) -> bool:
        self._settle()
        if self._session.path is None:
            return self._write_elsewhere()
        return self._write(self._session.path)

    def save_as(self) -> bool:
        self._settle()
        return self._write_elsewhere()

    def _write_elsewhere(self) -> bool:
        path = choose_destination(
            self._window,
            "Save As",
            self._session.path or Path(self.untitled_name),
            f"{NET_FILES};;All files (*)",
        )
        return path is not None and self._write(path.absolute())

    def _write(self, path: Path) -> bool:
        own = self._session.path
        try:
            self._check(path, Content.NET)
            if own and same_file(path, own) and not self._may_overwrite(own):
                return False
            self._session.committed.save(path)
        except FileError as error:
            complain(
                self._window,
                error,
                "The file on disk is as it was, and your edits are still here. "
                "Save As can put them elsewhere.",
            )
            return False
        self._session.path = path
        self._watch()
        if own != path:
            self.renamed.emit(own)
        self._session.history.setClean()
        self._session.status_message.emit(f"Saved {path.name}")
        return True

    def _check(self, path: Path, content: Content) -> None:
        """Raises FileError if the output would destroy something, such as a file that this window reads."""
        session = self._session
        read = self._window.panes.preview.files_read()
        if proto := session.committed.schema.proto:
            read.append(Path(proto))
        check_output(path, content, read=read, net=session.path)

    def _may_overwrite(self, path: Path) -> bool:
        """Asks until the user has agreed to lose the very version that is on disk."""
        agreed = None
        while True:
            try:
                theirs = self.watcher.foreign_text()
            except FileError as error:
                status = path.stat()
                version: object = (status.st_ino, status.st_size, status.st_mtime_ns)
                if version == agreed:
                    return True
                with self._holding_still():
                    question = f"{self.name} has changed on disk."
                    answer: str | None = ask(self._window, question, [_OVERWRITE, "Cancel"], str(error))
            else:
                if theirs is None or theirs in (agreed, self._session.committed.text):
                    return True
                version, answer = theirs, self._reconcile(theirs, _OVERWRITE, again=agreed is not None)
            if answer != _OVERWRITE:
                return False
            agreed = version
            self._check(path, Content.NET)

    @contextmanager
    def _holding_still(self) -> Iterator[None]:
        """Put off reloading while a question is open, or its answer would apply to another text."""
        self._asking = True
        try:
            yield
        finally:
            self._asking = False

    def may_discard(self) -> bool:
        self._session.commit_requested.emit()
        self.look_at_disk()
        if self._session.history.isClean():
            return True
        answer = ask(self._window, f"Save the changes to {self.name}?", ["Save", "Discard", "Cancel"])
        return answer == "Discard" or (answer == "Save" and self.save())

    def look_at_disk(self) -> None:
        session = self._session
        if self._asking:
            self.watcher.schedule_check()
            return
        try:
            if session.path and not session.path.exists():
                raise FileError(f"{self.name} is no longer on disk. Save to write it again.")
            theirs = self.watcher.foreign_text()
        except FileError as error:
            if self._told_of != str(error):
                self._told_of = str(error)
                self._notices.post(_TOPIC, str(error))
                self._lost = True
                session.history.resetClean()
            return
        if self._lost:  # and back again, as after a checkout
            self._forget_notice()
            if self.watcher.known == checksum(session.committed.text):
                session.history.setClean()
        if theirs is None or checksum(theirs) == self._told_of:
            return
        session.commit_requested.emit()
        if session.history.isClean() or theirs == session.committed.text:
            self._take(theirs)
        else:
            self._told_of = checksum(theirs)
            self._notices.post(
                _TOPIC,
                f"{self.name} has changed on disk, and you have edits here.",
                [("Show the Difference", lambda: self._reconcile(theirs, _KEEP))],
            )

    def _reconcile(self, theirs: str, keeping: str, *, again: bool = False) -> str | None:
        changed = "was changed again while you were deciding" if again else "was changed by another program"
        note = f"{self.name} {changed}. Lines with − are only on disk; lines with + are only here."
        mine = self._session.committed.text
        with self._holding_still():
            answer = review(self._window, "Changed on Disk", [note], theirs, mine, [keeping, _RELOAD])
        if answer == _RELOAD:
            self._take(theirs)
            self.look_at_disk()  # it may have changed again meanwhile
        elif answer == _KEEP:
            self.watcher.known = checksum(theirs)
            self._session.history.resetClean()
        return answer

    def _take(self, theirs: str) -> None:
        """As an undo step, so that even this can be taken back."""
        self._session.apply("Reload", difference(self._session.committed.text, theirs))
        self._session.history.setClean()
        self._watch()
        self._session.status_message.emit(f"Reloaded {self.name}, which changed on disk")

    def export_graph(self) -> None:
        from editor.graph.export import export_graph

        try:
            if path := self._destination("Export Graph", ".svg", "SVG (*.svg);;PNG (*.png);;PDF (*.pdf)"):
                self._check(path, Content.of_picture(path.suffix))
                shrunk = export_graph(self._session.snapshot, path) < 1
                note = ", shrunk to fit; SVG and PDF keep all detail" if shrunk else ""
                self._session.status_message.emit(f"Exported {path.name}{note}")
        except FileError as error:
            complain(self._window, error)

    def export_summary(self) -> None:
        try:
            if path := self._destination("Export Summary", ".csv", "CSV (*.csv)"):
                self._check(path, Content.TEXT)
                # The mark makes spreadsheets read it as UTF-8.
                write_atomically(path, encode("\ufeff" + Summary(self._session.snapshot).as_csv()))
                self._session.status_message.emit(f"Exported {path.name}")
        except FileError as error:
            complain(self._window, error)

    def _destination(self, title: str, suffix: str, kinds: str) -> Path | None:
        self._session.commit_requested.emit()
        return choose_destination(
            self._window, title, (self._session.path or Path(self.name)).with_suffix(suffix), kinds
        )
