"""The answer in the window, and the files that come back with a net."""

import json
import shutil

import pytest
from PySide6.QtCore import QSettings

from compute.inputs.options import ImageOptions
from compute.preview.request import Shown
from editor.app import Editor
from editor.storage.settings import home
from tests.editor.test_class_names import answer, best_class
from tests.editor.user import naming, push
from tests.shared import ROOT

EXAMPLES = ROOT / "resources" / "examples"


@pytest.fixture
def net(user):
    """A copy of the trained example, without its class names."""
    for name in ("shapes_deploy.prototxt", "shapes_train.prototxt", "shapes.caffemodel", "shapes_star.png"):
        shutil.copy(EXAMPLES / name, user.folder)
    (user.folder / "mine.txt").write_text("a\nb\nc\nd\nsun\nf\n")
    return user.folder / "shapes_deploy.prototxt"


def drop_all(user):
    user.drop(*(user.folder / name for name in ("shapes.caffemodel", "shapes_star.png", "mine.txt")))
    user.qtbot.waitUntil(lambda: user.session.weights is not None, timeout=20_000)
    return user


def reopen(user, path):
    user.choose("file.close")
    user.editor, user.window = Editor(), None
    return user.open(path)


def notices(user):
    return " ".join(bar.accessibleName() for bar in user.window.notices.bars.values())


def test_the_first_start_is_one_click_from_a_real_answer(user):
    user.face(user.editor.welcome())
    assert user.selected == ["pool1"]
    assert best_class(user.choose("answer.show")) == "star"


def test_the_examples_files_do_not_follow_to_the_users_net(user, net):
    user.face(user.editor.welcome()).open(net)
    files = user.window.remembered_files.in_use
    assert (len(user.editor.windows), files.weights, files.inputs) == (1, "", ())


def test_a_photo_that_was_dropped_first_stays_for_the_net(user, net):
    user.face(user.editor.welcome()).drop(user.folder / "shapes_star.png", net)
    assert reopen(user, net).window.remembered_files.in_use.inputs == (
        (None, str(user.folder / "shapes_star.png")),
    )


def test_a_reopened_net_comes_back_with_its_answer(user, net):
    drop_all(user.open(net))
    assert best_class(reopen(user, net)) == "sun"
    assert not notices(user)


def test_unloaded_weights_stay_unloaded(user, net):
    drop_all(user.open(net)).choose("weights.unload")
    assert reopen(user, net).window.remembered_files.in_use.weights == ""


def test_a_file_that_has_gone_is_a_notice_and_may_come_back(user, net):
    drop_all(user.open(net))
    (user.folder / "mine.txt").rename(user.folder / "away")
    assert best_class(reopen(user, net)) == "class 4"
    assert "mine.txt" in notices(user)
    (user.folder / "away").rename(user.folder / "mine.txt")
    assert best_class(reopen(user, net)) == "sun"
    (user.folder / "mine.txt").unlink()
    push(reopen(user, net).window.notices, "Forget")
    assert not notices(reopen(user, net))


def test_weights_that_have_been_damaged_are_a_notice(user, net):
    drop_all(user.open(net))
    (user.folder / "shapes.caffemodel").write_text("<html>")
    reopen(user, net).qtbot.waitUntil(lambda: "are not loaded" in notices(user), timeout=20_000)


@pytest.mark.parametrize("command", ["net.deploy", "net.cut"])
def test_the_files_go_along_to_a_new_net_and_are_remembered_once_it_is_saved(user, net, command):
    drop_all(user.open(user.folder / "shapes_train.prototxt")).select_layer("scores")
    weights = user.session.weights
    user.will("Open as New Net").choose(command).face(user.editor.windows[1])
    assert user.session.weights.layers["scores"] == weights.layers["scores"]
    assert best_class(user) == "sun"
    user.will(naming(user.folder / "new.prototxt"))
    if user.session.has_unsaved_weights:
        user.will(naming(user.folder / "new.caffemodel"))
    user.choose("file.save")
    user.choose("file.close").face(user.editor.windows[0])
    assert best_class(reopen(user, user.folder / "new.prototxt")) == "sun"


def test_a_net_cut_from_the_middle_takes_the_weights_but_not_the_photo(user, net):
    drop_all(user.open(net)).session.select([user.index_of("pool1"), user.index_of("pool2")])
    user.will("Open as New Net").choose("net.cut").face(user.editor.windows[1])
    assert (user.session.weights is not None, user.window.remembered_files.in_use.inputs) == (True, ())


def test_a_per_pixel_answer_is_laid_over_the_photo_until_another_layer_is_selected(user, net):
    drop_all(user.open(net.read_text().partition('layer {\n  name: "pool4"')[0]))
    assert answer(user).classes.width == 6
    assert user.select_layer("pool1").window.panes.preview.controls.view_options.shown == Shown()


def test_settings_of_format_one_open_whole_even_beside_a_damaged_value(user, net):
    options = {"mean": [1, 2, 3], "mean_file": "", "scale": 0.5, "bgr": None, "fit": None}
    stored = QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat)
    stored.setValue("format", 1)
    stored.setValue(
        "files", json.dumps({str(net): {"dialect": "mycaffe", "image_options": options, "inputs": 7}})
    )
    stored.sync()
    drop_all(user.open(net))
    assert reopen(user, net).window.remembered_files.in_use.image_options == ImageOptions(
        (1, 2, 3), scale=0.5
    )
    assert user.session.snapshot.dialect.id == "mycaffe"
