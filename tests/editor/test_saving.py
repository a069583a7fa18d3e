"""No save or export destroys a file, or a change that the user has not seen."""

import os

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog

from editor import dialogs
from tests.editor.test_files import EDITED, THEIRS
from tests.editor.test_grid import NET
from tests.editor.user import push
from tests.params.test_outputs import WEIGHTS

LATER = THEIRS + "# later\n"


@pytest.fixture
def editing(user):
    return user.open(NET).select_layer("pool").type_into("stride", "3")


@pytest.fixture
def choosing(monkeypatch):
    """Makes the file dialog answer with a path, as if the user had agreed to replace it."""

    def choose(path, meanwhile=lambda: None):
        run = dialogs.run

        def answer(dialog):
            if not isinstance(dialog, QFileDialog):
                return run(dialog)
            dialog.selectedFiles = lambda: [os.fspath(path)]
            meanwhile()
            return 1

        monkeypatch.setattr(dialogs, "run", answer)

    return choose


def changing(user, text, button):
    """An answer that comes only after the file has changed and the window has been told."""

    def answer(dialog):
        user.path.write_text(text, newline="")
        user.window.files.check_disk()
        push(dialog, button)

    return answer


@pytest.mark.parametrize("first", [THEIRS, "<html>"])
@pytest.mark.parametrize("second", [LATER, "<html> later"])
def test_a_change_made_while_the_question_is_open_is_asked_about_too(editing, first, second):
    editing.path.write_text(first, newline="")
    editing.will(changing(editing, second, "Overwrite"), "Cancel").choose("file.save")
    assert editing.path.read_text() == second
    editing.will("Overwrite").choose("file.save")
    assert editing.path.read_text() == EDITED


def test_loading_theirs_ends_with_their_latest(editing):
    editing.path.write_text(THEIRS, newline="")
    editing.will(changing(editing, LATER, "Reload from Disk")).choose("file.save")
    assert (editing.text, editing.window.isWindowModified()) == (LATER, False)


def test_save_as_onto_the_open_file_shows_its_change(editing, choosing):
    editing.path.write_text(THEIRS, newline="")
    choosing(editing.path)
    editing.will("Cancel").choose("file.save_as")
    assert (editing.path.read_text(), "-# theirs" in editing.last_dialog) == (THEIRS, True)


def test_a_file_that_changes_while_it_is_being_chosen_is_asked_about(editing, choosing):
    other = editing.folder / "other.prototxt"

    def write():
        other.write_text(THEIRS, newline="")
        now = dialogs.time.time()  # the file system's own clock is coarser
        os.utime(other, (now, now))

    choosing(other, write)
    editing.will("Cancel").choose("file.save_as")
    assert other.read_text() == THEIRS


@pytest.mark.parametrize("command", ["file.save_as", "export.summary", "export.graph"])
def test_weights_are_not_replaced(editing, choosing, command):
    (weights := editing.folder / "model.svg").write_bytes(WEIGHTS)
    choosing(weights)
    editing.will("OK").choose(command)
    assert (weights.read_bytes(), "holds weights" in editing.last_dialog) == (WEIGHTS, True)


def test_an_export_does_not_replace_the_net(editing, choosing):
    choosing(editing.path)
    editing.will("OK").choose("export.summary")
    assert editing.path.read_text() == NET


def test_the_graph_does_not_replace_the_previewed_image(editing, choosing):
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    image.fill(0)
    image.save(os.fspath(photo := editing.folder / "photo.png"))
    before = photo.read_bytes()
    editing.window.panes.preview.open_input(photo)
    choosing(photo)
    editing.will("OK").choose("export.graph")
    assert (photo.read_bytes(), "being read" in editing.last_dialog) == (before, True)


def test_opening_a_net_clears_away_a_killed_save(user):
    (left := user.folder / ".netwright-0123456789ab.tmp").write_text("half")
    os.utime(left, (1e9, 1e9))  # Windows has no lock for it, and goes by age
    assert list(user.open(NET).folder.iterdir()) == [user.path]
