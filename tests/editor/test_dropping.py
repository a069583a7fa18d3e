"""Images, arrays and weights dropped on the window."""

import numpy as np
import pytest
from PIL import Image

from tests.shared import DATA

NET = """
layer { name: "in" type: "Input" top: "x" input_param { shape { dim: 1 dim: 3 dim: 4 dim: 4 } } }
layer { name: "relu" type: "ReLU" bottom: "x" top: "y" }
"""


@pytest.mark.parametrize("name", ["a.png", "a.ppm", "A.BMP", "a.npy"])
def test_a_dropped_image_or_array_becomes_the_previews_input(user, name):
    path = user.folder / name
    if path.suffix == ".npy":
        np.save(path, np.full((1, 3, 4, 4), 77, np.float32))
    else:
        Image.new("RGB", (4, 4), (77, 77, 77)).save(path)
    preview = user.open(NET).select_layer("relu").choose("view.problems").drop(path).window.panes.preview
    user.qtbot.waitUntil(
        lambda: preview.is_current and name in "".join(preview.preview.notes), timeout=60_000
    )
    assert preview.isVisible()
    assert np.unique(preview.preview.kept.values()).tolist() == [77]
    assert (user.text, len(user.editor.windows)) == (NET, 1)


def test_dropped_weights_are_loaded_and_can_be_unloaded(user):
    case = DATA / "forward" / "ip_plain"
    user.open((case / "net.prototxt").read_bytes()).drop(case / "weights.caffemodel")
    user.qtbot.waitUntil(lambda: user.session.weights is not None, timeout=30_000)
    assert user.widget("Weights").text() == "Weights: weights.caffemodel ▾"
    assert user.choose("weights.unload").session.weights is None


def test_dropped_weights_that_are_damaged_are_reported(user):
    (path := user.folder / "bad.caffemodel").write_text("<!DOCTYPE html><html>")
    user.open(NET).will("OK").drop(path)
    user.qtbot.waitUntil(lambda: "bad.caffemodel" in user.last_dialog, timeout=30_000)
    assert user.session.weights is None


@pytest.mark.parametrize("is_occupied", [False, True])
def test_files_that_are_dropped_with_a_net_go_to_that_net_in_any_order(user, is_occupied):
    net, photo, names = (user.folder / name for name in ("other.prototxt", "a.png", "names.txt"))
    net.write_text(NET)
    Image.new("RGB", (4, 4)).save(photo)
    names.write_text("cat\ndog\n")
    user.face(user.editor.new_net())
    if is_occupied:
        user.open(NET)
    source = user.drop(names, photo, net).editor.window_of(net).panes.preview.controls.source
    assert ([path for _, path in source.files], source.labels) == ([photo], names)
    assert len(user.editor.windows) == (2 if is_occupied else 1)
