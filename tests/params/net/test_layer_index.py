"""Rewiring and reshaping only part of a net gives what a fresh read gives."""

import random

import pytest

from benchmarks.residual_net import residual_net
from params.net.analysis import Analysis
from params.net.costs import layer_costs, net_totals, totals
from params.net.roles import role_of, roles_of
from params.net.snapshot import Snapshot
from params.rewrites.adding import add_layer
from params.syntax.edits import TextEdit
from params.syntax.patch import Patch
from tests.params.net.support import layer, pool, source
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
            [i for i, each in enumerate(net.layers) if each.entry], chance.randint(1, 2)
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
        assert_equals_fresh_read(net)


@pytest.mark.parametrize("name", ["digits_train", "pooling_and_lrn", "old_format"])
@pytest.mark.parametrize("seed", range(5))
def test_inserting_and_removing_layers_equals_a_fresh_read(name, seed):
    chance, net = random.Random(seed), Snapshot.open(ROOT / "resources" / "examples" / f"{name}.prototxt")
    blocks = [net.node(index).text for index, each in enumerate(net.layers) if each.entry]
    assert_equals_fresh_read(net)
    for _ in range(25):
        written = [index for index, each in enumerate(net.layers) if each.entry]
        edits = []
        for node in map(net.node, chance.sample(written, min(chance.randint(1, 3), len(written) - 1))):
            copies = "\n".join(chance.choices(blocks, k=chance.randint(0, 2)))
            if chance.random() < 0.5:
                edits.append(TextEdit(node.start, node.end, copies))
            else:
                edits.append(TextEdit(node.end, node.end, "\n" + copies))
        net = net.edited(edits)
        if chance.random() < 0.7:  # otherwise the next analysis starts from an older version
            assert_equals_fresh_read(net)


SETTINGS = [
    ("convolution_param.stride", ["1", "2"]),
    ("convolution_param.num_output", ["8", "16"]),
    ("convolution_param.weight_filler.type", ['"constant"', '"msra"']),
    ("batch_norm_param.use_global_stats", ["true", "false"]),
    ("param.lr_mult", ["0", "1"]),
    ("param.name", ['"w"']),
    ("type", ['"Sigmoid"', '"Dropout"', '"Flatten"', '"BN"']),
    ("include.phase", ["TRAIN"]),
    ("own_key", ["1"]),
    ("lrn_param.alpha", ["1"]),
    ("name", ['"res1a"', '"other"']),
]


@pytest.mark.parametrize("seed", range(4))
def test_edits_of_a_deep_net_equal_a_fresh_read(seed):
    """Its layers repeat, so they share results, and a change of size reaches hundreds of them."""
    chance = random.Random(seed)
    text = residual_net(400) + source("label", 1) + layer("SoftmaxWithLoss", "", "fc label", "loss")
    net = Snapshot.parse(
        text.replace("false", 'false weight_filler { type: "msra" }', 60 * seed), "caffe-forks"
    )
    for step in range(12):
        index = chance.randrange(1, len(net.layers)) if step % 4 else 1
        node, way = net.node(index), chance.random()
        if step % 4 and way < 0.4:
            net = net.edited([TextEdit(node.start, node.end, node.text * chance.choice((0, 2)))])
        else:
            path, literals = chance.choice(SETTINGS) if step % 4 else (SETTINGS[0][0], [str(step // 4 + 2)])
            patch = Patch(node)
            patch.set(path, chance.choice(literals))
            net = net.edited(patch.edits())
        assert_equals_fresh_read(net)
        assert roles_of(net.analysis) == list(map(role_of, net.layers, net.outcomes))
        assert net_totals(net) == totals(layer_costs(net))


def test_an_insertion_keeps_the_results_of_the_layers_that_it_does_not_reach(monkeypatch):
    net = Snapshot.parse(residual_net(200))
    assert net.problems == []
    added = net.apply(add_layer(net, "LRN", "res3a"))
    inferred = []
    outcome_of = Analysis._outcome
    monkeypatch.setattr(Analysis, "_outcome", lambda self, i: inferred.append(i) or outcome_of(self, i))
    assert added.problems == []
    assert 0 < len(inferred) < 10


def test_a_finding_is_made_again_only_if_it_speaks_of_other_layers():
    text = source("data", 1, 3, 8, 8) + layer("Wobble", tops="odd") + layer("ReLU", tops="fork", name="fork")
    text += pool(bottoms="fork", tops="small") + layer("Eltwise", "", "fork small", "sum")
    net = Snapshot.parse(text)
    assert "part after fork." in net.problems[-1].message
    at = text.index('name: "fork"')
    renamed = net.edited([TextEdit(at, at + len('name: "fork"'), 'name: "split"')])
    assert "part after split." in renamed.problems[-1].message
    assert renamed.outcomes[1].findings
    assert renamed.outcomes[1] is net.outcomes[1]


def assert_equals_fresh_read(net):
    fresh = Snapshot.parse(net.text, net.schema, net.state, net.shapes)
    assert net.document.starts == fresh.document.starts
    assert net.contents.item_indices == fresh.contents.item_indices
    for table in (
        "by_name",
        "of_type",
        "by_blob",
        "with_findings",
        "with_rules",
        "by_param",
        "with_named_blobs",
        "in_old_format",
    ):
        assert getattr(net.contents.layer_index, table) == getattr(fresh.contents.layer_index, table)
    assert net.contents.layer_index.by_name.shared_keys == fresh.contents.layer_index.by_name.shared_keys
    for part in ("sources", "missing", "rewritten"):
        assert getattr(net.wiring, part) == getattr(fresh.wiring, part)
    assert (net.outcomes, net.problems) == (fresh.outcomes, fresh.problems)
