"""After an edit, only some layers are held against the weights again. The problems must be the same."""

import random
from dataclasses import replace

import numpy as np
import pytest

import netwright
from compute.weights import StoredBlob, Weights
from compute.weights.layer_filter import LayerFilter
from compute.weights.mistakes import with_weights
from params.syntax.patch import EditError
from tests.compute.nets import layer
from tests.weights.support import net_of, random_weights

CONV = "convolution_param { num_output: 4 kernel_size: 1 } "


def chain(length):
    layers = []
    for place in range(length):
        shares = 'param { name: "w" }' if place % 4 == 3 else ""
        layers.append(layer("Convolution", f"c{place}", f"c{place - 1}" if place else "x", CONV + shares))
        layers.append(layer("BatchNorm", f"b{place}", f"c{place}", "", f"c{place}"))
    return net_of(*layers)


def random_rewrite(net, draw):
    index, name = draw.randrange(1, len(net.layers)), f"{draw.choice('bc')}{draw.randrange(12)}"
    makers = [
        lambda: netwright.add_layer(net, draw.choice(["ReLU", "Scale", "Convolution"]), index),
        lambda: netwright.delete_layers(net, index),
        lambda: netwright.rename_layer(net, index, name, afresh=draw.random() < 0.3),
        lambda: netwright.set_fields(net, index, {"name": name}),
        lambda: netwright.set_fields(net, index, {"convolution_param.num_output": draw.choice([4, 6])}),
        lambda: netwright.set_fields(net, index, {"include.phase": draw.choice(["TRAIN", "TEST"])}),
    ]
    return draw.choice(makers)()


@pytest.mark.parametrize("seed", range(3))
def test_the_problems_are_those_of_a_fresh_check(seed):
    draw, net = random.Random(seed), chain(10)
    stored = dict(random_weights(net).layers)
    stored["b4"] = (*stored["b4"][:2], StoredBlob(np.zeros(1, np.float32)))
    versions, codes = [(net, Weights(stored))], set()
    for _ in range(40):
        net, weights = draw.choice(versions[-4:])  # an earlier one is what undo gives
        try:
            rewrite = random_rewrite(net, draw)
        except EditError:
            continue
        net, weights = net.apply(rewrite), netwright.carry_weights(net, rewrite, weights)
        versions.append((net, weights))
        problems = with_weights([], net, weights)
        assert problems == with_weights([], net, replace(weights, as_loaded=None))
        codes |= {problem.code for problem in problems}
    assert codes >= {"no-weights", "unused-weights", "bad-statistics"}


def test_only_the_changed_layers_are_tested_again():
    tested = []
    layer_filter = LayerFilter(lambda own, *_: tested.append(own.name))
    net = chain(10)
    weights = random_weights(net)
    layer_filter(net.analysis, weights)
    tested.clear()
    rewrite = netwright.rename_layer(net, "b5", "norm")
    layer_filter(net.apply(rewrite).analysis, netwright.carry_weights(net, rewrite, weights))
    assert tested == ["norm"]
