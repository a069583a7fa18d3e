"""Unsaved edits come back, whoever's lock is on them and however their file is named."""

import os

import pytest
from PySide6.QtCore import QLockFile

from editor.storage.settings import home
from editor.storage.watcher import checksum
from tests.editor.test_files import EDITED, recovery_files, recovery_records, write_recovery
from tests.editor.test_grid import NET
from tests.shared import symlink


def lock_file():
    return home() / "recovery" / "old.lock"


def recovery_texts():
    return [record["text"] for record in recovery_records()]


def test_edits_locked_by_another_host_are_offered(user):
    write_recovery()
    lock_file().write_text("7\npython\nelsewhere\nmachine\nboot\n", newline="")
    user.will("Ask Next Time").editor.offer_recovery()
    assert ("elsewhere" in user.last_dialog, lock_file().exists()) == (True, True)
    user.will("Recover").editor.offer_recovery()
    assert user.editor.windows[0].session.committed.text == EDITED
    assert (recovery_texts(), list(lock_file().parent.glob("old.*"))) == ([EDITED], [])


def test_another_hosts_edits_can_be_discarded(user):
    write_recovery()
    lock_file().write_text("7\npython\nelsewhere\n", newline="")
    user.will("Discard").editor.offer_recovery()
    assert not list(lock_file().parent.iterdir())


@pytest.mark.parametrize("emptied", [False, True], ids=["process number in use again", "empty lock"])
def test_a_lock_that_nobody_holds_hides_nothing(user, emptied):
    write_recovery()
    lock = QLockFile(os.fspath(lock_file()))
    assert lock.tryLock(0)
    ours = lock_file().read_bytes()
    lock.unlock()
    lock_file().write_bytes(b"" if emptied else ours)
    user.will("Recover").editor.offer_recovery()
    assert user.editor.windows[0].session.committed.text == EDITED


@pytest.mark.parametrize(("row", "typed", "kept"), [("stride", "3", "stride: 3"), ("name", "q", 'name: "q"')])
def test_a_value_still_being_typed_is_kept_until_it_is_cancelled(user, qtbot, row, typed, kept):
    user.open(NET).select_layer("pool").click_value(row).press("Ctrl+A").type(typed)
    qtbot.waitUntil(lambda: any(kept in text for text in recovery_texts()))
    assert user.grid.delegate.editor is not None
    user.press("Escape")
    qtbot.waitUntil(lambda: not recovery_files())


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("name", ["sub/../net.prototxt", "soft", "hard"])
def test_a_file_has_one_window_however_it_is_spelt(user, name):
    user.open(NET)
    (user.folder / "sub").mkdir()
    symlink(user.folder / "soft", user.path)
    (user.folder / "hard").hardlink_to(user.path)
    assert user.editor.open(user.folder / name) is user.window
    write_recovery(path=str(user.folder / name), checksum=checksum(NET))
    user.will("Recover").editor.offer_recovery()
    assert (len(user.editor.windows), user.text, user.session.path) == (1, EDITED, user.path)
