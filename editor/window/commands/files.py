"""Saving and reloading, without losing either the user's edits or another program's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Signal

from editor.dialogs import ask, choose_destination, review_diff, show_error
from editor.storage.recovery import Recovery
from editor.storage.watcher import Watcher, checksum
from editor.window.actions import Action, StandardKey
from editor.window.commands.base import Commands, WindowContext
from params.files import Content, FileError, check_output, remove_abandoned, same_file
from params.syntax.edits import difference

NET_FILES = "Prototxt (*.prototxt *.pt *.pbtxt *.txt *.proto)"
UNTITLED = "untitled.prototxt"
_TOPIC = "disk"
_OVERWRITE, _RELOAD, _KEEP = "Overwrite", "Reload from Disk", "Keep My Changes"


class FileCommands(Commands):
    """Saves the session's file, watches it for outside changes, and keeps its recovery file."""

    renamed = Signal(object)  # the path that the file had before Save As

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.untitled_name = UNTITLED  # what Save As proposes, perhaps with a folder
        self.watcher = Watcher(self)
        self.recovery = Recovery(self._session, lambda: self.watcher.known_checksum, self)
        self._reported = ""  # the checksum or error that the current notice is about
        self._missing = False  # the file is gone or unreadable, so the only copy is in this window
        self._reload_paused = False
        self.watcher.touched.connect(self.check_disk)
        self._session.loaded.connect(self._watch)
        self._session.loaded.connect(self._remove_temporary_files)

    def actions(self) -> list[Action]:
        return [
            Action("file.save", "&Save", "file/save", self._save, [StandardKey.Save]),
            Action(
                "file.save_as", "Save &As…", "file/save", self._save_as, [StandardKey.SaveAs, "Ctrl+Shift+S"]
            ),
        ]

    def release_file(self) -> None:
        """Stop watching the file, and delete its recovery file."""
        self.watcher.watch(None, "")
        self.recovery.close()

    @property
    def name(self) -> str:
        return (self._session.path or Path(self.untitled_name)).name

    def _watch(self) -> None:
        self.watcher.watch(self._session.path, checksum(self._session.committed.text))
        self._clear_notice()

    def _remove_temporary_files(self) -> None:
        if self._session.path:
            remove_abandoned(Path(os.path.realpath(self._session.path)).parent)

    def _clear_notice(self) -> None:
        self._notices.withdraw(_TOPIC)
        self._reported, self._missing = "", False

    def _save(self) -> bool:
        if self._session.path is None:
            return self._save_as()
        return self._write(self._session.path)

    def _save_as(self) -> bool:
        path = choose_destination(
            self._window,
            "Save As",
            self._session.path or Path(self.untitled_name),
            f"{NET_FILES};;All files (*)",
        )
        return path is not None and self._write(path.absolute())

    def _write(self, path: Path) -> bool:
        current = self._session.path
        try:
            self.check_destination(path, Content.NET)
            if current and same_file(path, current) and not self._confirm_overwrite(current):
                return False
            self._session.committed.save(path)
        except FileError as error:
            show_error(
                self._window,
                error,
                "The file on disk was not changed, and your edits are still open. "
                "Use Save As to save them somewhere else.",
            )
            return False
        self._session.path = path
        self._watch()
        if current != path:
            self._settings.note_recent(path)
            self.renamed.emit(current)
        self._session.history.setClean()
        self._session.status_message.emit(f"Saved {path.name}")
        return True

    def check_destination(self, path: Path, content: Content) -> None:
        """Raises FileError if the output would destroy something, such as a file that this window reads."""
        session = self._session
        read = self._panes.preview.files_read()
        if proto := session.committed.schema.proto:
            read.append(Path(proto))
        check_output(path, content, read=read, net=session.path)

    def _confirm_overwrite(self, path: Path) -> bool:
        """If the file has changed on disk, ask before overwriting it. Ask again if it changes meanwhile."""
        agreed = None
        while True:
            try:
                on_disk = self.watcher.changed_text()
            except FileError as error:
                status = path.stat()
                version: object = (status.st_ino, status.st_size, status.st_mtime_ns)
                if version == agreed:
                    return True
                with self._pause_reloading():
                    question = f"{self.name} has changed on disk."
                    answer: str | None = ask(self._window, question, [_OVERWRITE, "Cancel"], str(error))
            else:
                if on_disk is None or on_disk in (agreed, self._session.committed.text):
                    return True
                version, answer = (
                    on_disk,
                    self._resolve_conflict(on_disk, _OVERWRITE, again=agreed is not None),
                )
            if answer != _OVERWRITE:
                return False
            agreed = version
            self.check_destination(path, Content.NET)

    @contextmanager
    def _pause_reloading(self) -> Iterator[None]:
        """Do not reload while a dialog is open, or its answer would apply to a different text."""
        self._reload_paused = True
        try:
            yield
        finally:
            self._reload_paused = False

    def confirm_close(self) -> bool:
        """Offer to save any changes. Returns False if the window must stay open."""
        self._session.commit_requested.emit()
        self.check_disk()
        if self._session.history.isClean():
            return True
        answer = ask(self._window, f"Save the changes to {self.name}?", ["Save", "Discard", "Cancel"])
        return answer == "Discard" or (answer == "Save" and self._save())

    def check_disk(self) -> None:
        """Reload the file if it has changed on disk, or post a notice if that would lose edits."""
        session = self._session
        if self._reload_paused:
            self.watcher.schedule_check()
            return
        try:
            if session.path and not session.path.exists():
                raise FileError(f"{self.name} is no longer on disk. Save to create it again.")
            on_disk = self.watcher.changed_text()
        except FileError as error:
            if self._reported != str(error):
                self._reported = str(error)
                self._notices.post(_TOPIC, str(error))
                self._missing = True
                session.history.resetClean()
            return
        if self._missing:  # the file is back, as after a checkout
            self._clear_notice()
            if self.watcher.known_checksum == checksum(session.committed.text):
                session.history.setClean()
        if on_disk is None or checksum(on_disk) == self._reported:
            return
        session.commit_requested.emit()
        if session.history.isClean() or on_disk == session.committed.text:
            self._reload(on_disk)
        else:
            self._reported = checksum(on_disk)
            self._notices.post(
                _TOPIC,
                f"{self.name} has changed on disk, and you have unsaved changes.",
                [("Compare", lambda: self._resolve_conflict(on_disk, _KEEP))],
            )

    def _resolve_conflict(self, on_disk: str, keep_label: str, *, again: bool = False) -> str | None:
        changed = "was changed again while you were deciding" if again else "was changed by another program"
        note = (
            f"{self.name} {changed}. Lines marked − are only on disk; lines marked + are only in the editor."
        )
        mine = self._session.committed.text
        with self._pause_reloading():
            answer = review_diff(
                self._window, "File Changed on Disk", [note], on_disk, mine, [keep_label, _RELOAD]
            )
        if answer == _RELOAD:
            self._reload(on_disk)
            self.check_disk()  # it may have changed again meanwhile
        elif answer == _KEEP:
            self.watcher.known_checksum = checksum(on_disk)
            self._session.history.resetClean()
        return answer

    def _reload(self, on_disk: str) -> None:
        """Replace the text with the version on disk, as a step that can be undone."""
        self._session.apply("Reload", difference(self._session.committed.text, on_disk))
        self._session.history.setClean()
        self._watch()
        self._session.status_message.emit(f"Reloaded {self.name} because it changed on disk")
