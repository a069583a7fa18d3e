"""Rewiring and reshaping only part of a net gives what a fresh read gives."""

import random

import pytest

from params.net.snapshot import Snapshot
from params.syntax.patch import Patch
from tests.shared import ROOT

BLOBS = ["data", "label", "conv1", "pool1", "pool2", "hidden", "scores", "mixed", "new"]
CHANGES = [
    ("name", [f'"{blob}"' for blob in BLOBS]),
    ("top", [f'"{blob}"' for blob in BLOBS]),
    ("bottom", [f'"{blob}"' for blob in BLOBS]),
    ("type", ['"ReLU"', '"Concat"', '"LSTM"', '"Relu"']),
    ("include.phase", ["TRAIN", "TEST"]),
    ("loss_weight", ["0", "1"]),
    ("param.name", ['"w"', '"b"']),
    ("convolution_param.stride", ["1", "2", "x"]),
]


@pytest.mark.parametrize("name", ["digits_train", "pooling_and_lrn", "old_format"])
@pytest.mark.parametrize("seed", range(10))
def test_an_edit_within_layers_equals_a_fresh_read(name, seed):
    chance, net = random.Random(seed), Snapshot.open(ROOT / "resources" / "examples" / f"{name}.prototxt")
    for _ in range(25):
        edits = []
        for index in chance.sample(
            [i for i, layer in enumerate(net.layers) if layer.entry], chance.randint(1, 2)
        ):
            path, literals = chance.choice(CHANGES)
            patch = Patch(net.node(index))
            if change := chance.choice([patch.set, patch.add, None]):
                change(path, chance.choice(literals))
            else:
                patch.remove(path)
            edits += patch.edits()
        shapes = {chance.choice(BLOBS): (1, 3, 30, 30)} if chance.random() < 0.3 else net.shapes
        net = net.edited(edits).viewed(shapes=shapes)
        fresh = Snapshot.parse(net.text, net.schema, net.state, shapes)
        assert net.document.starts == fresh.document.starts
        assert vars(net.contents.layer_index) == vars(fresh.contents.layer_index)
        for part in ("sources", "missing", "rewritten"):
            assert getattr(net.wiring, part) == getattr(fresh.wiring, part)
        assert (net.outcomes, net.problems) == (fresh.outcomes, fresh.problems)
