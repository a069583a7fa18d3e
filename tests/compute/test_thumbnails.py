"""The small pictures of tensors that the graph shows."""

import numpy as np
import pytest

from compute.device import Device
from compute.errors import Cancelled
from compute.inputs.memo import Memo
from compute.job import Job
from compute.preview.request import Request
from compute.preview.run_request import Run
from compute.preview.thumbnails import compute_thumbnail, thumbnail_of
from compute.runner import Runner
from params.net.snapshot import Snapshot

NET = Snapshot.parse("""
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 12, 16] } } }
layer { name: "pool" type: "Pooling" bottom: "data" top: "pool" pooling_param { kernel_size: 2 stride: 2 } }
layer { name: "own" type: "Python" bottom: "pool" top: "own" }
""")


def thumbnail(values):
    dims = " ".join(f"dim: {size}" for size in values.shape)
    net = Snapshot.parse(f'layer {{ type: "Input" top: "x" input_param {{ shape {{ {dims} }} }} }}')
    result = Runner(Device()).run_to(Job(net, {"x": values}), 0)
    with result.device.guarded():
        return thumbnail_of(Run(result))


def test_an_image_is_in_colour():
    image = np.zeros((1, 3, 2, 2), np.float32)
    image[0, 2, 0, 0] = image[0, 0, 1, 1] = 255
    rgb = np.frombuffer(thumbnail(image).rgb, np.uint8).reshape(2, 2, 3)
    assert (rgb[0, 0].tolist(), rgb[1, 1].tolist()) == ([255, 0, 0], [0, 0, 255])


def test_a_varied_channel_is_shown_and_a_large_one_is_reduced():
    maps = np.zeros((1, 8, 600, 300), np.float32)
    maps[0, 5, 300:] = 1
    maps[0, 2] = np.nan
    card = thumbnail(maps)
    pixels = np.frombuffer(card.pixels, np.uint8).reshape(card.height, card.width)
    assert pixels.shape == (120, 60)
    assert pixels[0, 0] == 0 < pixels[-1, 0]


@pytest.mark.parametrize("shape", [(1, 1000), (1, 1000, 1, 1), (1000,)])
def test_the_winner_of_a_long_vector_stays_in_sight(shape):
    scores = np.full(1000, 0.01, np.float32)
    scores[999] = -2
    bars = thumbnail(scores.reshape(shape))
    assert bars == pytest.approx([0.005] * 23 + [-1])


@pytest.mark.parametrize("shape", [(1,), (2, 3, 4), (1, 2, 3, 4, 5), (1, 2, 2, 3, 4, 5)])
def test_any_shape_has_a_thumbnail(shape):
    assert thumbnail(np.full(shape, np.inf, np.float32))


def test_a_single_value_is_written_out():
    assert thumbnail(np.array([[1.6204]], np.float32)) == "1.62"


def test_a_layer_is_run_through_the_net_unless_it_cannot_be_or_is_cancelled():
    runner, memo = Runner(Device()), Memo()
    assert compute_thumbnail(Request(NET, 1), runner, memo, lambda: False).cells == (6, 8)
    assert compute_thumbnail(Request(NET, 2), runner, memo, lambda: False) is None
    with pytest.raises(Cancelled):
        compute_thumbnail(Request(NET, 1), runner, memo, lambda: True)
