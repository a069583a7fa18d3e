"""A layer that is copied from an earlier one equals the same layer read by itself."""

import re

import pytest

from comparisons.random_layers import Dice
from comparisons.random_nets import mutated, random_net
from params.net.layer_reading import read_layers
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect

NAMES = ["a", "b", "conv1/3x3", "a_much_longer_name", "two words", "", "é", "a\\x41"]
ODD_LAYERS = [
    'layer { name: "n" type: "BN" bottom: "n" top: "n" bn_param { frozen: true } }',
    'layer { name: "n" bottom: "n" top: "n" type: "Scale" scale_param { bias_trem: true own: 1 } }',
    'layer { name: "n" type: ReLU bottom: "n" top: "n" }',
    'layer{name:"n" type:"ReLU" bottom:"n" top:"n"}',
    'layer { name: "n" name: "n" type: "ReLU" bottom: "n" top: "n" }',
    'layer { type: "ReLU" bottom: "n" top: "n" }',
    'layer { name: "n" type: "MemoryData" top: "n" top: "n" }',
    'layer { name: "n" type: "Eltwise" bottom: ["n", "n"] top: "n" }',
    'layer { name: "n" type: "Pooling" bottom: "n" top: "n" pooling_param { relu_param { } ceil_mode: 0 } }',
    'layers { name: "n" type: RELU bottom: "n" top: "n" blobs_lr: 1 }',
    'layers { name: "n" type: "ELU" bottom: "n" top: "n" }',
    'layers { layer { name: "a" type: "relu" } name: "n" bottom: "n" top: "n" }',
]


def renamed(dice, text):
    return re.sub(r'(?<=: )"n"|(?<=:)"n"|(?<=top: )"\w+"', lambda _: f'"{dice.choice(NAMES)}"', text)


def described(layer):
    findings = [(each, each.span, each.fixes, [fix.edits for fix in each.fixes]) for each in layer.findings]
    return repr(layer.parameter), layer.type, layer.entry, findings, layer.has_bad_values, layer.signature


@pytest.mark.parametrize("dialect", Dialect, ids=lambda dialect: dialect.id)
@pytest.mark.parametrize("seed", range(6))
def test_layers_that_differ_only_in_names_read_as_they_do_alone(seed, dialect):
    dice = Dice(seed)
    text = "\n".join([*ODD_LAYERS, mutated(dice, random_net(dice))[0], ""])
    net = Snapshot.parse("".join(renamed(dice, text) for _ in range(12)), dialect)
    for layer, index in zip(net.layers, net.contents.item_indices, strict=True):
        if layer.entry:
            item = net.document.items[index]
            (alone,) = read_layers(item, net.schema.net.by_key[item.entry.key], net.schema)
            assert described(layer) == described(alone)


def test_equal_settings_are_read_once():
    text = 'layer {{ name: "{0}" type: "Scale" bottom: "x" top: "{0}" own_key: 1 }}\n'
    first, second = Snapshot.parse(text.format("a") + text.format("other")).layers
    assert first.findings[0].fixes[-1] is second.findings[0].fixes[-1]
    first, second = Snapshot.parse((text.format("a") + text.format("other")).replace("Scale", "BN")).layers
    assert first.findings[-1].code == "needs-fork"
    assert first.findings[-1].message is second.findings[-1].message
