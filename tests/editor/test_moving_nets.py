"""A net that has no file yet, or that is saved somewhere else, keeps what it was used with."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox

from tests.editor.test_answer import EXAMPLES, best_class, notices, reopen
from tests.editor.test_changed_weights import crash, open_trained, recover
from tests.editor.user import naming, push


def folded_copy(user):
    user.will("Open as New Net").choose("net.deploy_folded")
    return user.face(user.editor.windows[-1])


def opened_example(user, name):
    user.face(user.editor.open_example(name))
    user.qtbot.waitUntil(lambda: user.session.weights is not None, timeout=30_000)
    return user


def folder_offered(user, command, *earlier_answers):
    seen = []

    def look(dialog):
        seen.append(Path(dialog.directory().absolutePath()))
        dialog.reject()

    user.will(*earlier_answers, look).choose(command)
    user.qtbot.waitUntil(lambda: bool(seen), timeout=30_000)
    return seen[0]


def test_the_dialogs_of_a_derived_net_start_beside_its_source(user):
    folded_copy(open_trained(user, "shapes_train.prototxt"))
    user.editor.settings.note_recent(EXAMPLES / "digits_train.prototxt")
    for command in ("file.save_as", "file.open", "export.graph", "export.summary", "weights.load"):
        assert folder_offered(user, command) == user.folder, command
    assert folder_offered(user, "labels.load") == user.folder
    assert folder_offered(user, "export.onnx", "OK") == user.folder


def test_an_example_is_saved_beside_the_latest_file(user):
    user.editor.settings.note_recent(user.folder / "tuned.prototxt")
    user.face(user.editor.open_example("shapes_solver.prototxt"))
    assert folder_offered(user, "file.save") == user.folder


def test_an_unsaved_solver_finds_its_net_where_it_would_be_saved(user):
    net = Path(shutil.copy(EXAMPLES / "shapes_train.prototxt", user.folder / "tuned.prototxt"))
    user.editor.settings.note_recent(net)
    user.face(user.editor.open_example("shapes_solver.prototxt")).type_into("net", net.name)
    assert user.choose("net.open_from_solver").editor.window_of(net)


def test_class_names_follow_a_pair_to_another_folder(user):
    source = opened_example(user, "shapes_train.prototxt").window
    folded_copy(user)
    source.close()
    net = user.folder / "folded.prototxt"
    user.will(naming(net), naming(net.with_suffix(".caffemodel"))).choose("file.save")
    assert best_class(reopen(user, net)) == "star"


def test_class_names_follow_when_only_the_weights_move(user):
    model = user.folder / "model"
    model.mkdir()
    for name in ("shapes.caffemodel", "shapes_labels.txt", "shapes_star.png"):
        shutil.copy(EXAMPLES / name, model)
    net = Path(shutil.copy(EXAMPLES / "shapes_deploy.prototxt", user.folder))
    user.open(net).drop(model / "shapes_star.png", model / "shapes.caffemodel")
    assert best_class(user) == "star"
    user.select_layer("conv1").type_into("name", "stem")
    user.will(naming(user.folder / "renamed.caffemodel")).choose("file.save")
    assert best_class(reopen(user, net)) == "star"


def test_class_names_that_are_still_nearby_are_not_fixed_by_a_save(user):
    shutil.copy(EXAMPLES / "shapes_labels.txt", user.folder)
    open_trained(user, "shapes_deploy.prototxt").will(naming(user.folder / "copy.prototxt"))
    assert user.choose("file.save_as").window.remembered_files.in_use.labels == ""


def test_a_recovered_example_has_its_name_and_its_picture(user):
    opened_example(user, "shapes_deploy.prototxt").select_layer("conv1").type_into("name", "stem")
    recover(crash(user))
    assert "shapes_deploy.prototxt" in user.window.windowTitle()
    assert best_class(user) == "star"


def test_a_recovered_derived_net_still_belongs_beside_its_source(user):
    source = open_trained(user, "shapes_train.prototxt").window
    folded_copy(user)
    source.close()
    recover(crash(user))
    assert user.window.files.suggested_path() == user.folder / "shapes_deploy_folded.prototxt"


@pytest.mark.parametrize(
    ("source", "command", "result"),
    [
        ("train_val", "net.deploy", "deploy"),
        ("cifar10_train_test", "net.deploy", "cifar10_deploy"),
        ("ResNet-50-train-val", "net.deploy_folded", "ResNet-50-deploy_folded"),
        ("taken_train", "net.deploy", "taken_train_deploy"),
        ("constrain", "net.deploy", "constrain_deploy"),
        ("my_deploy", "net.deploy_folded", "my_deploy_folded"),
        ("my_train", "net.fold", "my_train_folded"),
    ],
)
def test_a_deploy_net_is_not_named_as_a_training_net(user, source, command, result):
    (user.folder / "taken_deploy.prototxt").touch()
    open_trained(user, "shapes_train.prototxt").will(naming(user.folder / f"{source}.prototxt"))
    user.choose("file.save_as").will("Open as New Net").choose(command)
    assert user.editor.windows[-1].files.name == f"{result}.prototxt"


def open_with_mean_file(user):
    np.save(user.folder / "mean.npy", np.full((3, 96, 96), 128, np.float32))
    text = (
        (EXAMPLES / "shapes_train.prototxt").read_text().replace("mean_value: 128", 'mean_file: "mean.npy"')
    )
    user.open(text).drop(EXAMPLES / "shapes.caffemodel")
    user.qtbot.waitUntil(lambda: user.session.weights is not None, timeout=30_000)
    return user


def test_a_mean_file_follows_a_pair_to_another_folder(user, tmp_path_factory):
    source = open_with_mean_file(user).drop(EXAMPLES / "shapes_star.png").window
    folded_copy(user)
    source.close()
    net = tmp_path_factory.mktemp("elsewhere") / "folded.prototxt"
    user.will(naming(net), naming(net.with_suffix(".caffemodel"))).choose("file.save")
    assert best_class(reopen(user, net)) == "star"
    assert "minus mean.npy, times 0.015625" in " ".join(user.window.panes.preview.preview.notes)


def test_a_mean_file_that_is_not_found_can_be_pointed_to(user):
    open_with_mean_file(user)
    moved = (user.folder / "mean.npy").rename(user.folder / "moved.npy")

    def find(dialog):
        QTimer.singleShot(0, lambda: push(dialog, "Find a Mean File…"))

    user.will(find, naming(moved)).drop(EXAMPLES / "shapes_star.png")
    assert best_class(user) == "star"
    assert "minus moved.npy, times 0.015625" in " ".join(user.window.panes.preview.preview.notes)


def test_an_unsaved_deploy_net_is_exported_with_the_mean_file_beside_its_source(user):
    def embed(form):
        next(box for box in form.findChildren(QCheckBox) if "preparation" in box.text()).setChecked(True)
        push(form, "OK")

    folded_copy(open_with_mean_file(user)).will(embed, naming(user.folder / "out.onnx")).choose("export.onnx")
    user.qtbot.waitUntil(lambda: "Exported" in notices(user) or bool(user.surprises), timeout=60_000)
    assert (user.folder / "out.onnx").exists()
