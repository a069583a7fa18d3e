"""A random run of the commands that change trained weights."""

import random

import numpy as np

from compute.weights import apply_operations, load_weights
from editor.storage.preview_files import PreviewFiles
from tests.editor.test_changed_weights import SOURCE, open_trained, rename_afresh
from tests.editor.user import filling, naming, push

STEPS = 40
ACTIONS = (
    "rename",
    "rename",
    "afresh",
    "resize",
    "freeze",
    "delete",
    "rewrite",
    "undo",
    "undo",
    "redo",
    "save",
)


def apply_or_give_up(dialog):
    push(dialog, "Apply" if dialog.windowTitle() != "Netwright" else "OK")


def assert_same_values(weights, others):
    assert weights.layers.keys() == others.layers.keys()
    for name, blobs in weights.layers.items():
        for blob, other in zip(blobs, others.layers[name], strict=True):
            assert np.array_equal(blob.values, other.values), name


def act(user, choices, first_names, step):
    session = user.session
    names = [layer.name for layer in session.committed.layers]
    layer = choices.choice([layer.name for layer in session.committed.layers if layer.traits.has_weights])
    new_name = choices.choice([f"new{step}", *[name for name in first_names if name not in names][:3]])
    match choices.choice(ACTIONS):
        case "rename":
            user.select_layer(layer).will(filling(Name=new_name)).choose("layer.rename")
        case "afresh" if layer in session.weights.layers:
            rename_afresh(user, layer, new_name)
        case "resize":
            user.select_layer(names[-2]).type_into("num_output", choices.choice("46"))
        case "freeze":
            user.select_layer(layer).press(choices.choice(["F7", "Shift+F7"]))
        case "delete" if layer != names[-2]:
            user.select_layer(layer).press("Delete")
        case "rewrite":
            user.will(apply_or_give_up).choose(
                choices.choice(["net.fold", "net.deploy_folded", "net.upgrade"])
            )
        case "undo":
            session.history.undo()
        case "redo":
            session.history.redo()
        case "save":
            if session.has_unsaved_weights:
                user.will(naming(user.folder / f"saved{step}.caffemodel"))
            user.choose("file.save")
            remembered = PreviewFiles.from_settings(user.editor.settings.of_file(user.path)).weights
            assert user.path.read_text() == user.text
            assert_same_values(load_weights(remembered), session.weights)


def test_what_is_saved_is_what_is_shown_and_undo_takes_everything_back(user):
    session = open_trained(user, "shapes_deploy.prototxt").session
    text, loaded, choices = user.text, session.weights, random.Random(0)
    first_names = [layer.name for layer in session.committed.layers if layer.traits.has_weights]
    for step in range(STEPS):
        act(user, choices, first_names, step)
        # Recovery repeats the operations on the loaded file.
        assert_same_values(apply_operations(loaded, session.weights.operations), session.weights)
    session.history.setIndex(0)
    assert (user.text, session.weights) == (text, loaded)
    assert (user.folder / SOURCE.name).read_bytes() == SOURCE.read_bytes()
