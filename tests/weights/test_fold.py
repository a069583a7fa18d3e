"""Folding BatchNorm, Scale and Bias away."""

import msgspec
import numpy as np
import pytest

import netwright
from compute.weights import StoredBlob, Weights, apply_operations
from compute.weights.stored import blob_of
from params.net.weight_operations import WeightOperation
from tests.compute.nets import layer
from tests.weights.support import assert_same_outputs, net_of, random_weights, values_of

CONV = "convolution_param { num_output: 6 kernel_size: 3 %s }"
DENSE = "inner_product_param { num_output: 6 %s }"
SCALE = "scale_param { bias_term: true }"


def conv(extra="", name="a"):
    return layer("Convolution", name, "x", CONV % "" + extra)


def folded(net, weights=None):
    weights = weights or random_weights(net)
    model = netwright.rewrite_model(net, netwright.fold(net), weights)
    assert_same_outputs(net, weights, model)
    return model


def kinds(model):
    return [own.type_name for own in model.net.layers[1:]]


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("bias", ["", "bias_term: false"])
@pytest.mark.parametrize(
    ("kind", "block", "layout"),
    [
        ("Convolution", CONV, ""),
        ("Convolution", CONV, "group: 2"),
        ("Deconvolution", CONV, ""),
        ("Deconvolution", CONV, "group: 2"),
        ("InnerProduct", DENSE, ""),
        ("InnerProduct", DENSE, "transpose: true"),
    ],
)
def test_a_chain_becomes_one_layer(kind, block, layout, bias, in_place):
    b, c, d = "aaa" if in_place else "bcd"
    net = net_of(
        layer(kind, "a", "x", block % f"{layout} {bias}"),
        layer("BatchNorm", "b", "a", "batch_norm_param { eps: 0.01 }", b),
        layer("Scale", "c", b, SCALE, c),
        layer("Bias", "d", c, "", d),
    )
    model = folded(net)
    assert (kinds(model), list(model.weights.layers)) == ([kind], ["a"])
    assert 0 < model.difference < 1e-3


def test_only_the_folded_layers_change():
    tail = layer("ReLU", "r", "b", tops="b").replace("\n", "  # stays\r\n")
    net = net_of(
        layer("Convolution", "a", "x", CONV % "bias_term: false"), layer("BatchNorm", "b", "a"), tail
    )
    assert (
        folded(net).net.text
        == net_of(layer("Convolution", "a", "x", CONV % "bias_term: true", "b"), tail).text
    )


def test_factors_alone_add_no_bias():
    net = net_of(layer("Convolution", "a", "x", CONV % "bias_term: false"), layer("Scale", "b", "a"))
    assert len(folded(net).weights.layers["a"]) == 1


def test_a_count_of_zero_means_no_mean_and_no_variance():
    net = net_of(conv(), layer("BatchNorm", "b", "a"))
    assert kinds(folded(net, random_weights(net, count=0))) == ["Convolution"]


@pytest.mark.parametrize(
    ("settings", "is_folded"),
    [("num_axes: 0", True), ("axis: -3", True), ("axis: 2", False), ("num_axes: 2", False)],
)
def test_a_scale_folds_only_along_the_outputs(settings, is_folded):
    model = folded(net_of(conv(), layer("Scale", "b", "a", f"scale_param {{ {settings} }}")))
    assert ("Scale" not in kinds(model)) is is_folded


NORM_AND_SCALE = layer("BatchNorm", "b", "a", "param { lr_mult: 0 } " * 3) + layer(
    "Scale", "c", "b", SCALE, "b"
)


@pytest.mark.parametrize(
    "before",
    [
        layer("TanH", "a", "x"),
        conv() + layer("TanH", "tap", "a"),
        conv() + layer("TanH", "tap", "a", "include { phase: TRAIN }"),
        conv("loss_weight: 1"),
        conv('param { name: "w" }') + conv('param { name: "w" }', "twin"),
        layer("InnerProduct", "a", "x", DENSE % "axis: 2"),
    ],
    ids=["nothing learned", "another reader", "a reader in training", "a loss", "shared", "another axis"],
)
def test_a_batch_norm_that_cannot_be_folded_becomes_one_scale(before):
    net = net_of(before, NORM_AND_SCALE)
    model = folded(net, weights := random_weights(net))
    assert model.net.text.startswith(net_of(before).text)
    assert kinds(model)[-1] == "Scale" and len(model.net.layers) == len(net.layers) - 1
    assert model.weights.layers.get("a") is weights.layers.get("a")


@pytest.mark.parametrize(
    ("layers", "reason"),
    [
        (layer("BatchNorm", "b", "a", "batch_norm_param { use_global_stats: false }"), "batch's own"),
        ("".join(layer("BatchNorm", n, "a", 'param { name: "m" lr_mult: 0 }') for n in "bc"), "shared"),
        (
            "".join(layer("BatchNorm", "b", "a", f"include {{ phase: {p} }}") for p in ("TRAIN", "TEST")),
            "same name",
        ),
    ],
)
def test_what_is_left_alone_is_explained(layers, reason):
    rewrite = netwright.fold(net_of(conv(), layers))
    assert not rewrite.edits and not rewrite.weight_operations
    assert reason in rewrite.notes[0]


def test_old_four_axis_blobs_and_doubles_keep_their_form():
    net = net_of(layer("InnerProduct", "a", "x", DENSE % ""), layer("BatchNorm", "b", "a"))
    old = {
        name: tuple(blob_of(np.array(blob.values, np.float64, ndmin=4), is_legacy=True) for blob in blobs)
        for name, blobs in random_weights(net).layers.items()
    }
    blobs = folded(net, Weights(old)).weights.layers["a"]
    assert [(blob.exact.shape, blob.exact.dtype, blob.is_legacy) for blob in blobs] == [
        ((1, 1, 6, 100), np.float64, True),
        ((1, 1, 1, 6), np.float64, True),
    ]


def test_mycaffes_own_scale_is_folded():
    norm = layer("BatchNorm", "b", "a", "batch_norm_param { scale_bias: true eps: 0.1 }")
    assert kinds(folded(net_of(conv(), norm, dialect="mycaffe"))) == ["Convolution"]


def test_each_fold_is_measured_where_the_net_cannot_run():
    net = net_of(
        conv(),
        layer("BatchNorm", "b", "a"),
        layer("Python", "own", "b", 'python_param { module: "m" layer: "L" }'),
    )
    model = netwright.rewrite_model(net, netwright.fold(net), random_weights(net))
    assert 0 < model.difference < 1e-3 and "any one folded layer" in model.notes[-1]


def test_a_fold_that_would_change_the_numbers_is_refused():
    net = net_of(conv(), layer("BatchNorm", "b", "a"))
    other = net_of(conv(), layer("BatchNorm", "b", "a", "batch_norm_param { eps: 1 }"))
    wrong = msgspec.structs.replace(
        netwright.fold(net), weight_operations=netwright.fold(other).weight_operations
    )
    with pytest.raises(netwright.EditError, match="would compute another"):
        netwright.rewrite_model(net, wrong, random_weights(net))


@pytest.mark.parametrize(
    ("blobs", "cause"),
    [
        (None, "holds nothing for b"),
        (([0] * 5, [1] * 5, [1]), "5 channels there, not 6"),
        (([0] * 6, [-1] * 6, [1]), "negative variance"),
        (([0] * 6,), "wrong number of blobs"),
    ],
)
def test_unfit_statistics_are_an_error(blobs, cause):
    net = net_of(conv(), layer("BatchNorm", "b", "a"))
    layers = {"a": random_weights(net).layers["a"]}
    if blobs:
        layers["b"] = tuple(StoredBlob(np.float32(values)) for values in blobs)
    with pytest.raises(netwright.EditError, match=cause):
        netwright.rewrite_model(net, netwright.fold(net), Weights(layers))


def test_the_operations_replay_from_json_and_leave_the_source_alone():
    net = net_of(conv(), NORM_AND_SCALE)
    weights = random_weights(net)
    untouched, first = values_of(weights), folded(net, weights)
    last = netwright.carry_weights(first.net, netwright.rename_layer(first.net, "a", "new"), first.weights)
    stored = msgspec.json.decode(msgspec.json.encode(last.operations), type=list[WeightOperation])
    assert (
        values_of(apply_operations(weights, stored))
        == values_of(last)
        == {"new": values_of(first.weights)["a"]}
    )
    assert values_of(weights) == untouched


def test_a_fold_that_changes_nothing_says_why():
    assert netwright.fold(net_of(conv())).notes[0].startswith("Nothing was folded")
    scales = (layer("Scale", name, "a", 'param { name: "s" }', "a") for name in "bc")
    assert netwright.fold(net_of(conv(), *scales)).notes == ("Left b alone: the weights are shared.",)
