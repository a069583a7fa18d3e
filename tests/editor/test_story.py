"""The main job from end to end: open a net, watch pooling and LRN change live, undo, redo and save."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from tests.shared import CORPUS, ROOT, needs_shared

COMPILING_MS = 120_000


def drawn(user):
    """The output that the preview shows, once it is current."""
    pane = user.widget("Preview")
    user.qtbot.waitUntil(lambda: pane.is_current and pane.preview.kept is not None, timeout=COMPILING_MS)
    return pane.preview.kept.values()


def test_the_editor_starts_on_an_example_with_a_pooling_layer_previewed(user):
    user.face(user.editor.welcome())
    assert user.selected == ["pool1"]
    user.qtbot.waitUntil(lambda: user.session.weights is not None, timeout=COMPILING_MS)
    assert drawn(user).shape == (1, 12, 24, 24)
    assert "Preview on" in user.window.state_bar.device.text()


@pytest.mark.parametrize(
    ("source", "sizes", "alpha"),
    [
        (ROOT / "resources/examples/pooling_and_lrn.prototxt", (24, 16), b"1e-4"),
        pytest.param(
            CORPUS / "BVLC__caffe/bvlc_alexnet__deploy.prototxt",
            (27, 19),
            b"0.0001",
            marks=needs_shared,
        ),
    ],
    ids=["example", "alexnet"],
)
def test_the_story(user, source, sizes, alpha):
    original = source.read_bytes()
    user.open(original).select_layer("pool1")
    assert drawn(user).shape[2:] == (sizes[0], sizes[0])
    assert "How far the window moves" in user.hover(user.grid, user.value_point("stride"))

    user.click_value("stride").press("Up")
    assert drawn(user).shape[2:] == (sizes[1], sizes[1])
    assert user.session.history.count() == 0
    user.press("Return")

    before = drawn(user.select_layer("norm1"))
    pixels = user.widget("Preview").preview.card("Output").pixels
    start = user.value_point("alpha")
    user.hold(user.grid, start)
    user.move(user.grid, start + QPoint(55, 0))
    assert np.mean(drawn(user)) < 0.7 * np.mean(before)
    assert user.widget("Preview").preview.card("Output").pixels != pixels
    user.release(user.grid, start + QPoint(55, 0))
    dragged = user.row("alpha").text
    assert float(dragged) > 10 * float(alpha)

    assert user.press("Ctrl+Z", "Ctrl+Z").text.encode() == original
    user.press("Ctrl+Shift+Z", "Ctrl+Shift+Z", "Ctrl+S")
    expected = original.replace(b"kernel_size: 3\n    stride: 2", b"kernel_size: 3\n    stride: 3", 1)
    assert user.path.read_bytes() == expected.replace(b"alpha: " + alpha, b"alpha: " + dragged.encode(), 1)
