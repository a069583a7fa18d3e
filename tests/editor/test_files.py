"""No work is lost: saving, changes on disk, crashes and unexpected exceptions."""

import errno
import json
import os
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from editor.app import Editor
from editor.background import Worker
from editor.excepthook import report_exceptions
from editor.storage.recovery import Recovery, abandoned_recovery_files
from editor.storage.settings import Settings, home
from tests.editor.test_grid import NET
from tests.editor.user import naming, push, words_in
from tests.shared import ROOT

EDITED = NET.replace("stride: 2", "stride: 3", 1)
THEIRS = NET + "# theirs\n"


@pytest.fixture
def editing(user):
    return user.open(NET).select_layer("pool").type_into("stride", "3")


def recovery_files():
    return list((home() / "recovery").glob("*.json"))


def recovery_records():
    """Their contents, once all writes have ended: Windows cannot read a file while it is being replaced."""
    for window in QApplication.topLevelWidgets():
        for recovery in window.findChildren(Recovery):
            recovery.findChild(Worker).finish()
    return [json.loads(file.read_text()) for file in recovery_files()]


def test_closing_with_edits_asks(editing):
    assert editing.window.isWindowModified()
    editing.will("Cancel").choose("file.close")
    assert editing.editor.windows
    editing.will("Save").choose("file.close")
    assert (editing.editor.windows, editing.path.read_text(), recovery_files()) == ([], EDITED, [])


def test_a_file_that_is_gone_is_not_closed_unasked(user):
    user.open(NET).path.unlink()
    user.will("Save").choose("file.close")
    assert user.path.read_text() == NET


def test_a_file_that_comes_back_is_reloaded(user, qtbot):
    user.open(NET).path.unlink()
    qtbot.waitUntil(user.window.isWindowModified)
    qtbot.waitUntil(lambda: bool(recovery_files()))
    user.path.write_text(THEIRS, newline="")
    qtbot.waitUntil(lambda: user.text == THEIRS and not user.window.isWindowModified())


def test_a_refused_value_is_told_of_after_the_save(editing):
    editing.click_value("kernel_size").type("12x").press("Ctrl+S")
    assert editing.path.read_text() == EDITED
    assert "kernel_size was not changed" in words_in(editing.window.notices)


def test_a_choice_on_trial_is_saved_from_its_open_list(user, qtbot):
    user.open(NET).select_layer("pool").click_value("pool")
    qtbot.waitUntil(user.grid.delegate.editor.view().isVisible)
    user.press("Down", "Ctrl+S")
    qtbot.waitUntil(lambda: "pool: AVE" in user.path.read_text())


def test_a_cancelled_quit_closes_no_window(editing):
    editing.open(NET, "clean").will("Cancel").choose("file.quit")
    assert len(editing.editor.windows) == 2


def test_save_as_leaves_the_old_file(editing):
    editing.will(naming(editing.folder / "copy")).choose("file.save_as")
    assert (editing.path.read_text(), (editing.folder / "copy.prototxt").read_text()) == (NET, EDITED)
    assert Settings().recent_files == [editing.folder / "copy.prototxt", editing.path]
    assert not editing.window.isWindowModified()


def test_a_full_disk_leaves_the_file_whole_and_the_edits_here(editing, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    editing.will("OK").press("Ctrl+S")
    assert os.strerror(errno.ENOSPC) in editing.last_dialog
    assert (editing.path.read_text(), editing.text, list(editing.folder.iterdir())) == (
        NET,
        EDITED,
        [editing.path],
    )
    assert editing.window.isWindowModified()


def test_a_changed_file_reloads_while_there_are_no_edits(user, qtbot):
    user.open(NET).select_layer("pool")
    for text in (THEIRS, THEIRS + "# again\n"):
        (user.folder / "new").write_text(text, newline="")
        (user.folder / "new").replace(user.path)
        qtbot.waitUntil(lambda text=text: user.text == text)
    assert (user.selected, user.window.isWindowModified()) == (["pool"], False)


def test_with_edits_the_user_chooses_seeing_the_difference(editing, qtbot):
    editing.path.write_text(THEIRS, newline="")
    qtbot.waitUntil(lambda: "disk" in editing.window.notices.bars)
    assert editing.text == EDITED
    editing.will("Reload from Disk")
    push(editing.window.notices, "Compare")
    assert "-# theirs" in editing.last_dialog
    assert "+    stride: 3" in editing.last_dialog
    assert editing.text == THEIRS
    assert editing.face(editing.window).choose("edit.undo").text == EDITED


def test_undoing_to_a_text_that_is_no_longer_on_disk_leaves_it_unsaved(editing, qtbot):
    editing.path.write_text(THEIRS, newline="")
    qtbot.waitUntil(lambda: "disk" in editing.window.notices.bars)
    editing.face(editing.window).choose("edit.undo")
    assert (editing.text, editing.window.isWindowModified()) == (NET, True)


def test_a_save_never_overwrites_a_change_unasked(editing):
    editing.path.write_text(THEIRS, newline="")
    editing.will("Cancel").choose("file.save")
    assert editing.path.read_text() == THEIRS
    editing.will("Overwrite").choose("file.save")
    assert editing.path.read_text() == EDITED


KILLED_EDITOR = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from editor.app import Editor, start_application
from editor.storage.settings import home
from params.syntax.edits import TextEdit
app, editor = start_application(), Editor()
for window in (editor.open(Path(sys.argv[1])), editor.new_net()):
    window.session.apply("Type", [TextEdit(0, 0, "# \\udcb2 unsaved\\r\\n")])
timer = QTimer(interval=10)
timer.timeout.connect(lambda: len(list(home().glob("recovery/*.json"))) == 2 and os._exit(9))
timer.start()
app.exec()
"""


def test_edits_are_offered_back_after_a_kill(user):
    (path := user.folder / "net").write_text(NET, newline="")
    assert subprocess.run([sys.executable, "-c", KILLED_EDITOR, path], cwd=ROOT, timeout=60).returncode == 9
    assert [record["format"] for record in recovery_records()] == [2, 2]
    user.will("Ask Next Time", "Ask Next Time").editor.offer_recovery()
    user.will("Recover", "Recover").editor.offer_recovery()
    texts = {window.session.path: window.session.snapshot.text for window in user.editor.windows}
    assert texts == {None: "# \udcb2 unsaved\r\n", path: "# \udcb2 unsaved\r\n" + NET}
    assert all(window.isWindowModified() for window in user.editor.windows)
    assert path.read_text() == NET


def test_a_running_editors_edits_are_not_taken(editing, qtbot):
    qtbot.waitUntil(lambda: bool(recovery_files()))
    assert os.name != "posix" or recovery_files()[0].stat().st_mode & 0o777 == 0o600
    assert not list(abandoned_recovery_files())
    editing.press("Ctrl+S")
    qtbot.waitUntil(lambda: not recovery_files())


def write_recovery(**fields):
    (home() / "recovery").mkdir()
    record = {"format": 1, "path": None, "checksum": "", "dialect": "caffe", "text": EDITED} | fields
    (home() / "recovery" / "old.json").write_text(json.dumps(record), newline="")


def test_recovered_edits_do_not_overwrite_a_file_that_has_changed_since(user):
    (path := user.folder / "net").write_text(THEIRS, newline="")
    write_recovery(path=str(path), checksum="of another text")
    user.will("Recover").editor.offer_recovery()
    user.face(user.editor.windows[0]).will("Cancel").press("Ctrl+S")
    assert (user.text, path.read_text()) == (EDITED, THEIRS)


def test_a_later_versions_recovery_file_is_left_alone(user):
    write_recovery(format=3, weights=None)
    user.editor.offer_recovery()
    assert len(recovery_files()) == 1


def test_an_unexpected_exception_is_shown_and_logged_and_loses_nothing(editing, qtbot, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    report_exceptions(editing.editor.windows)
    QTimer.singleShot(0, lambda: 1 / 0)
    qtbot.waitUntil(lambda: "ZeroDivisionError" in words_in(editing.window.notices))
    assert "ZeroDivisionError" in (home() / "errors.log").read_text()
    assert editing.text == EDITED


def test_a_dropped_file_opens_and_a_foreign_one_is_named(user):
    user.face(user.editor.welcome())
    (user.folder / "网 a.txt").write_text(NET, newline="")
    (user.folder / "page").write_text("<!DOCTYPE html><html>")
    user.will("OK").drop(user.folder / "网 a.txt", user.folder / "page")
    assert (user.text, len(user.editor.windows)) == (NET, 1)
    assert "web page" in user.last_dialog


def test_the_dialect_is_remembered(user):
    user.open(NET).choose("net.dialect.mycaffe")
    assert user.select_layer("norm").row("k").text == "2"
    user.choose("file.close")
    user.editor, user.window = Editor(), None
    user.open(user.path)
    assert user.widget("Dialect").currentText() == "MyCaffe"
    assert "format=1" in (home() / "settings.ini").read_text()


def test_damaged_settings_do_not_stop_the_editor(user):
    (home() / "settings.ini").write_text(
        '[General]\nrecent=3\npanes="[1]"\ngeometry=%%\nfiles="[["\n', newline=""
    )
    assert user.open(NET).text == NET


def test_a_window_can_be_closed_when_its_drive_has_gone(user, monkeypatch):
    path, stat = user.open(NET).path, os.stat

    def unreachable(name, **options):
        if str(name) == str(path):
            raise OSError(errno.EIO, "Input/output error")
        return stat(name, **options)

    monkeypatch.setattr(os, "stat", unreachable)
    user.will("Discard").choose("file.close")
    assert not user.editor.windows
