"""The window with a GPU: the real one, or else the emulated card."""

import pytest
from PySide6.QtCore import QPoint

from compute.preview.cards import Role
from compute.preview.previewer import Previewer
from compute.preview.request import InputOptions, Route
from tests.compute.test_answers import detector
from tests.editor.test_class_names import best_class
from tests.editor.test_live_thumbnails import settle

NET = """
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 40, 40] } } }
layer {
  name: "conv" type: "Convolution" bottom: "data" top: "conv"
  convolution_param { num_output: 8 kernel_size: 3 weight_filler { type: "xavier" } }
}
layer { name: "relu" type: "ReLU" bottom: "conv" top: "relu" relu_param { negative_slope: 0.1 } }
layer { name: "norm" type: "LRN" bottom: "relu" top: "norm" lrn_param { local_size: 5 alpha: 0.1 } }
layer {
  name: "near" type: "LRN" bottom: "norm" top: "near"
  lrn_param { local_size: 3 alpha: 0.1 norm_region: WITHIN_CHANNEL }
}
layer { name: "max" type: "Pooling" bottom: "near" top: "max" pooling_param { kernel_size: 3 stride: 2 } }
layer { name: "mean" type: "Pooling" bottom: "max" top: "mean" pooling_param { pool: AVE kernel_size: 3 } }
"""
LARGE_BLOB_BYTES = 512 * 38 * 38 * 4
EDITS = [
    ("conv", "num_output", "12"),
    ("relu", "negative_slope", "0.3"),
    ("norm", "alpha", "0.4"),
    ("near", "alpha", "0.4"),
    ("max", "kernel_size", "5"),
    ("mean", "kernel_size", "2"),
]


def preview_of(user):
    pane = user.window.panes.preview
    user.qtbot.waitUntil(lambda: pane.is_current and bool(pane.preview.device), timeout=120_000)
    assert not pane.preview.fault
    return pane.preview


def large_net(user):
    user.open(NET.replace("num_output: 8", "num_output: 512"))
    user.window.panes.preview.controls.set_source(InputOptions(Route.NET))
    return user


def test_the_window_finds_the_gpu_and_shows_what_the_cpu_does(card, user):
    on_gpu = preview_of(user.open(NET).select_layer("max"))
    assert user.widget("Preview device").text().startswith("Preview on GPU (")
    on_cpu = preview_of(user.choose("view.device.cpu"))
    assert user.widget("Preview device").text() == "Preview on CPU"
    assert on_gpu.card(Role.OUTPUT).footers == on_cpu.card(Role.OUTPUT).footers


@pytest.fixture
def transfers(emulated_card, monkeypatch):
    """The waits and the downloaded bytes of each preview. Typing a value makes one for each key."""
    preview, counts = Previewer.preview, []

    def counted(*arguments):
        emulated_card.waits = emulated_card.downloaded_bytes = 0
        made = preview(*arguments)
        counts.append((emulated_card.waits, emulated_card.downloaded_bytes))
        return made

    monkeypatch.setattr(Previewer, "preview", counted)
    return counts


@pytest.mark.parametrize("route", list(Route))
def test_an_edit_waits_for_the_card_at_most_three_times(transfers, user, route):
    user.open(NET).window.panes.preview.controls.set_source(InputOptions(route))
    most_waits = {}
    for layer, field, value in EDITS:
        before = preview_of(user.select_layer(layer))
        transfers.clear()
        after = preview_of(user.type_into(field, value))
        assert after.route is route
        assert after.cards != before.cards
        most_waits[layer] = max(waits for waits, _ in transfers)
    assert set(most_waits.values()) <= {2, 3}, most_waits


def test_only_what_is_shown_leaves_the_card(transfers, user):
    preview_of(large_net(user).select_layer("relu"))
    transfers.clear()
    preview_of(user.type_into("negative_slope", "0.3"))
    assert 0 < max(size for _, size in transfers) < LARGE_BLOB_BYTES / 8


def test_a_drag_survives_on_a_nearly_full_card(emulated_card, user):
    device = preview_of(large_net(user).select_layer("relu")).kept.device
    # Another program has taken all but the room in which the layer computes, so no earlier result can stay.
    device.release()
    emulated_card.total_bytes = emulated_card.used_bytes + int(3.5 * LARGE_BLOB_BYTES)
    start, footers = user.value_point("negative_slope"), set()
    user.hold(user.grid, start)
    for step in range(1, 7):
        user.move(user.grid, start + QPoint(15 * step, 0))
        footers.add(preview_of(user).card(Role.OUTPUT).footers)
    user.release(user.grid, start + QPoint(90, 0))
    assert len(footers) == 6


def test_a_detection_is_drawn(card, user):
    user.open(detector()).window.panes.preview.controls.set_source(InputOptions(Route.NET))
    preview = preview_of(user.select_layer("found"))
    assert [box.corners for box in preview.card(Role.OUTPUT).boxes] == [(0.25, 0.25, 0.75, 0.75)]
    assert preview.device.startswith("Preview on GPU")


def test_thumbnails_follow_an_edit(card, user):
    assert settle(user.open(NET).choose("view.thumbnails"))[1].width() == 38
    assert settle(user.select_layer("conv").type_into("kernel_size", "5"))[2].width() == 36
    assert preview_of(user).device.startswith("Preview on GPU")


def test_the_trained_example_gives_its_answer(card, user):
    assert best_class(user.face(user.editor.welcome()).choose("answer.show")) == "star"
    assert preview_of(user).device.startswith("Preview on GPU")
