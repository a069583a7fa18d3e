"""The forwards of the forks' small layers, against their definitions written cell by cell."""

from itertools import product

import numpy as np
import pytest

import compute.layers  # noqa: F401 (registers the forward functions)
from compute.forward_context import FORWARDS, ForwardContext
from params.net.snapshot import Snapshot
from params.schema.declarations.state import Phase
from tests.params.net.support import layer, source

X = np.random.default_rng(0).normal(0, 3, (2, 8, 4, 6)).astype(np.float32)
BLOBS = [np.linspace(low, 2, 8, dtype=np.float32).reshape(1, 8, 1, 1) for low in (-1, 0, 0.5, 1)]
SCALES, SHIFTS, MEANS, VARIANCES = BLOBS


def computed(device, kind, settings=""):
    net = Snapshot.parse(source("data", *X.shape) + layer(kind, settings))
    made, outcome = net.layers[1], net.outcomes[1]
    bottom, *weights = map(device.to_device, (X, *BLOBS[: len(outcome.weights)]))
    context = ForwardContext(made, outcome, [bottom], weights, device=device, phase=Phase.TEST)
    return device.to_host(FORWARDS[made.type_name](context)[0]).reshape(outcome.tops[0])


def standardized(means, variances):
    return (X - means) / np.sqrt(variances) * SCALES + SHIFTS


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("BN", "bn_param { bn_mode: INFERENCE }", X * SCALES + SHIFTS),
        ("BN", "", standardized(X.mean((0, 2, 3), keepdims=True), X.var((0, 2, 3), keepdims=True))),
        ("BN", "bn_param { frozen: true eps: 0.1 }", standardized(MEANS, VARIANCES + 0.1)),
        ("Normalization", "", X / np.sqrt((X * X).sum((1, 2, 3), keepdims=True))),
        ("Flip", "", np.flip(X, 3)),
        ("Flip", "flip_param { flip_width: false flip_height: true }", np.flip(X, 2)),
        ("Reverse", "", np.flip(X, 0)),
        ("Reverse", "reverse_param { axis: 1 axis: -1 }", np.flip(X, (1, 3))),
        ("Transpose", "transpose_param { dim: [3, 0, 1, 2] }", np.moveaxis(X, 3, 0)),
        ("SeLu", "", 1.0507009873 * np.where(X > 0, X, 1.6732632423 * np.expm1(X))),
        ("HardSwish", "", X * np.clip(X / 6 + 0.5, 0, 1)),
        ("Mish", "", X * np.tanh(np.log1p(np.exp(X)))),
    ],
)
def test_forward(device, kind, settings, expected):
    np.testing.assert_allclose(computed(device, kind, settings), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("reverse", [False, True])
def test_reorg_has_darknets_order(device, reverse):
    batch, channels, height, width = X.shape
    groups, expected = channels // 4, np.empty(X.size, np.float32)
    for packed, (item, channel, y, x) in enumerate(product(*map(range, X.shape))):
        offset, group = divmod(channel, groups)
        cell = item, group, 2 * y + offset // 2, 2 * x + offset % 2
        spread = np.ravel_multi_index(cell, (batch, groups, 2 * height, 2 * width))
        origin, target = (packed, spread) if reverse else (spread, packed)
        expected[target] = X.flat[origin]
    top = computed(device, "Reorg", f"reorg_param {{ stride: 2 reverse: {reverse} }}")
    assert top.shape == ((2, 2, 8, 12) if reverse else (2, 32, 2, 3))
    np.testing.assert_array_equal(top.ravel(), expected)
