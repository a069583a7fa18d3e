"""Saving and reloading, without losing either the user's edits or another program's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from PySide6.QtCore import Signal

from compute.errors import Cancelled
from editor.dialogs import ask, choose_destination, review_diff, show_error
from editor.markup import plain
from editor.progress_window import run_with_progress
from editor.storage.recovery import Recovery
from editor.storage.watcher import Watcher, checksum
from editor.window.actions import Action, StandardKey
from editor.window.commands.base import Commands, WindowContext
from params.files import Content, FileError, check_output, remove_abandoned, same_file
from params.syntax.edits import difference

NET_FILES = "Prototxt (*.prototxt *.pt *.pbtxt *.txt *.proto)"
UNTITLED = "untitled.prototxt"
_TOPIC, _UNSAVED_TOPIC = "disk", "not saved"
_OVERWRITE, _RELOAD, _KEEP = "Overwrite", "Reload from Disk", "Keep My Changes"


class FileCommands(Commands):
    """Saves the session's file and weights, watches the file for changes, and keeps its recovery file."""

    renamed = Signal(object)  # the path that the file had before Save As
    saved = Signal(object)  # the folder that the net was in before, or None

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.untitled_name = UNTITLED  # what Save As proposes, perhaps with a folder
        self.watcher = Watcher(self)
        self.recovery = Recovery(self._session, lambda: self.watcher.known_checksum, self)
        self._reported = ""  # the checksum or error that the current notice is about
        self._missing = False  # the file is gone or unreadable, so the only copy is in this window
        self._reload_paused = False
        self._last_pair: tuple[Path, Path] | None = None  # where the net and its weights were last saved
        self.watcher.touched.connect(self.check_disk)
        self._session.loaded.connect(self._watch)
        self._session.loaded.connect(self._remove_temporary_files)

    def actions(self) -> list[Action]:
        return [
            Action("file.save", "&Save", "file/save", self._save, [StandardKey.Save]),
            Action(
                "file.save_as", "Save &As…", "file/save", self.save_as, [StandardKey.SaveAs, "Ctrl+Shift+S"]
            ),
        ]

    def release_file(self) -> None:
        """Stop watching the file, and delete its recovery file."""
        self.watcher.watch(None, "")
        self.recovery.close()

    @property
    def name(self) -> str:
        return (self._session.path or Path(self.untitled_name)).name

    def suggested_path(self, suffix: str = "") -> Path:
        """What a dialog proposes for the net or, with a `suffix`, for an export of it."""
        folder = self._dialog_folder()
        path = (folder if os.access(folder, os.W_OK) else Path.home()) / self.name
        return path.with_suffix(suffix) if suffix else path

    @property
    def title(self) -> str:
        """The window's title, in which [*] is where Qt marks unsaved changes.

        It names the folder, since most models call their net deploy.prototxt or train_val.prototxt.
        """
        path = self._session.path
        folder = f" — {_title_text(path.parent.name)}" if path and path.parent.name else ""
        weights = " (weights not saved)" if self._session.has_unsaved_weights else ""
        return f"{_title_text(self.name)}[*]{weights}{folder} — Netwright"

    def _watch(self) -> None:
        self.watcher.watch(self._session.path, self._session.committed.text)
        self._clear_notice()

    def _remove_temporary_files(self) -> None:
        if self._session.path:
            remove_abandoned(Path(os.path.realpath(self._session.path)).parent)

    def _clear_notice(self) -> None:
        self._notices.withdraw(_TOPIC)
        self._reported, self._missing = "", False

    def _save(self) -> bool:
        if self._session.path is None:
            return self.save_as()
        return self._write(self._session.path)

    def save_as(self) -> bool:
        filters = f"{NET_FILES};;All files (*)"
        path = choose_destination(self._window, "Save As", self.suggested_path(), filters)
        return path is not None and self._write(path.absolute())

    def _write(self, path: Path) -> bool:
        session, current, weights_path = self._session, self._session.path, None
        self._notices.withdraw(_UNSAVED_TOPIC)
        session.weights_needed.emit()  # so that they do not change behind a dialog
        try:
            self.check_destination(path, Content.NET)
            if session.has_unsaved_weights and not (weights_path := self._choose_weights_destination(path)):
                self._offer_text_alone(path)
                return False
            if current and same_file(path, current) and not self._confirm_overwrite(current):
                return False
            if weights_path:
                self._write_pair(path, weights_path)
            else:
                session.committed.save(path)
        except Cancelled:
            session.status_message.emit("Cancelled. Neither file was changed.")
            return False
        except FileError as error:
            unchanged = (
                "Neither file on disk was changed" if weights_path else "The file on disk was not changed"
            )
            advice = "and your edits are still open. Use Save As to save them somewhere else."
            show_error(self._window, error, f"{unchanged}, {advice}")
            return False
        earlier_folder = self._panes.preview.folder()
        session.path = path
        self._watch()
        if current != path:
            self._settings.note_recent(path)
            self.renamed.emit(current)
        session.mark_text_saved()
        self.saved.emit(earlier_folder)
        saved = f"{path.name} and {weights_path.name}" if weights_path else path.name
        session.status_message.emit(f"Saved {saved}")
        return True

    def _choose_weights_destination(self, net_path: Path) -> Path | None:
        """Ask until the answer is a place where the weights may go. None for Cancel."""
        from compute.weights.writing import check_weights_output

        weights, filters = self._session.weights, "Caffe weights (*.caffemodel)"
        assert weights is not None
        if self._last_pair and self._last_pair[0] == net_path:
            suggestion = self._last_pair[1]
        else:
            suggestion = _free_weights_name(net_path)
        elsewhere = self._application.weights_files_elsewhere(self._window)
        with self._pause_reloading():
            while path := choose_destination(
                self._window, "Save the Changed Weights As", suggestion, filters
            ):
                try:
                    if any(same_file(path, each) for each in self._session.original_weights_files):
                        raise FileError(f"{path.name} holds the original weights, which are never replaced.")
                    if any(same_file(path, each) for each in elsewhere):
                        raise FileError(f"{path.name} holds the weights of a net in another window.")
                    self.check_destination(path, Content.WEIGHTS)
                    check_weights_output(path, weights)
                    return path.absolute()
                except FileError as error:
                    show_error(self._window, error, "Choose another name.")
        return None

    def _offer_text_alone(self, path: Path) -> None:
        def save_text() -> None:
            self._session.commit_requested.emit()
            self._session.replace_weights(None)
            self._write(path)

        text = "Nothing was saved, because the changed weights need a file too."
        self._notices.post(_UNSAVED_TOPIC, text, [("Unload Them and Save the Text", save_text)])

    def _write_pair(self, path: Path, weights_path: Path) -> None:
        """Raises FileError or Cancelled, and then neither file has been replaced."""
        from compute.weights import save_pair

        net, weights = self._session.committed, self._session.weights
        assert weights is not None
        with self._pause_reloading():
            run_with_progress(
                self._window,
                f"Writing {weights_path.name}…",
                lambda progress: save_pair(net, path, weights, weights_path, progress.report),
            )
        self._last_pair = path, weights_path
        self._session.note_weights_file(weights, weights_path)

    def choose_output(self, title: str, suggestion: Path, filters: str, content: Content) -> Path | None:
        """Ask where an export should go. None for Cancel, or after saying why it may not go there."""
        if not (path := choose_destination(self._window, title, suggestion, filters)):
            return None
        try:
            self.check_destination(path, content)
        except FileError as error:
            show_error(self._window, error)
            return None
        return path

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
                version = on_disk
                answer = self._resolve_conflict(on_disk, _OVERWRITE, again=agreed is not None)
            if answer != _OVERWRITE:
                return False
            agreed = version
            self.check_destination(path, Content.NET)

    @contextmanager
    def _pause_reloading(self) -> Iterator[None]:
        """Do not reload while a dialog is open, or its answer would apply to a different text."""
        was_paused, self._reload_paused = self._reload_paused, True
        try:
            yield
        finally:
            self._reload_paused = was_paused

    def confirm_close(self) -> bool:
        """Offer to save any changes. Returns False if the window must stay open."""
        self._session.commit_requested.emit()
        self.check_disk()
        if self._session.history.isClean():
            return True
        what = f"{self.name} and its weights" if self._session.has_unsaved_weights else self.name
        answer = ask(self._window, f"Save the changes to {what}?", ["Save", "Discard", "Cancel"])
        return answer == "Discard" or (answer == "Save" and self._save())

    def check_disk(self) -> None:
        """Reload the file if it has changed on disk, or post a notice if that would lose edits."""
        session = self._session
        if self._reload_paused:
            self.watcher.schedule_check()
            return
        try:
            if self.watcher.is_missing:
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
                session.mark_text_saved()
        if on_disk is None or checksum(on_disk) == self._reported:
            return
        session.commit_requested.emit()
        if session.history.isClean() or on_disk == session.committed.text:
            self._reload(on_disk)
        else:
            self._reported = checksum(on_disk)
            session.history.resetClean()  # undoing the changes no longer leads to what is on disk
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
        self._session.mark_text_saved()
        self._watch()
        self._session.status_message.emit(f"Reloaded {self.name} because it changed on disk")


def _title_text(name: str) -> str:
    return plain(name).replace("[*]", "[*][*]")


def _free_weights_name(net_path: Path) -> Path:
    """A name for the weights that is like the net's, and that no file has."""
    endings = chain([""], (f"_{number}" for number in count(2)))
    paths = (net_path.with_name(f"{net_path.stem}{ending}.caffemodel") for ending in endings)
    return next(path for path in paths if not os.path.lexists(path))
