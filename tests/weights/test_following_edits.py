"""Weights that follow a rename, a cut, a deploy and a conversion."""

import numpy as np
import pytest

import netwright
from compute.inputs.options import ImageOptions
from compute.porting.sizes import suggest_sizes
from compute.weights import StoredBlob, Weights, weight_problems
from tests.compute.nets import layer
from tests.shared import DATA
from tests.weights.support import assert_same_outputs, net_of, random_weights


def dense(name, bottom="x", extra="", size=3):
    return layer("InnerProduct", name, bottom, f"inner_product_param {{ num_output: {size} }} {extra}")


def rewritten(net, rewrite, weights):
    model = netwright.rewrite_model(net, rewrite, weights)
    assert not weight_problems(model.net, model.weights)
    return model


def test_a_renamed_layer_keeps_the_same_arrays_in_every_phase():
    net = net_of(*(dense("a", extra=f"include {{ phase: {phase} }}") for phase in ("TRAIN", "TEST")))
    weights = random_weights(net)
    model = rewritten(net, netwright.rename_layer(net, "a", "new"), weights)
    assert model.weights.layers == {"new": weights.layers["a"]}


@pytest.mark.parametrize("afresh", [False, True])
def test_a_rename_does_not_pick_up_stale_weights_of_the_new_name(afresh):
    net = net_of(dense("a"), dense("b"))
    weights = random_weights(net_of(dense("a"), dense("b"), dense("stale")))
    carried = netwright.carry_weights(net, netwright.rename_layer(net, "a", "stale", afresh=afresh), weights)
    assert carried.layers.get("stale") is (None if afresh else weights.layers["a"])


def test_a_layer_of_a_new_size_must_start_afresh():
    net, weights = (
        net_of(dense("a"), dense("b", "a", size=9)),
        random_weights(net_of(dense("a"), dense("b", "a"))),
    )
    with pytest.raises(netwright.EditError, match="does not fit"):
        netwright.rewrite_model(net, netwright.rename_layer(net, "b", "new"), weights)
    model = netwright.rewrite_model(net, netwright.rename_layer(net, "b", "new", afresh=True), weights)
    assert list(model.weights.layers) == ["a"]


def test_another_nets_weights_are_refused():
    net = net_of(dense("a"))
    with pytest.raises(netwright.EditError, match="belongs to another net"):
        netwright.rewrite_model(net, netwright.cut(net, "a"), random_weights(net_of(dense("b"))))


def test_a_cut_keeps_the_weights_of_its_layers():
    net = net_of(dense("a"), dense("b", "a"), dense("c", "a"), dense("d", "a"))
    weights = random_weights(net)
    assert list(rewritten(net, netwright.cut(net, ["d", "b"]), weights).weights.layers) == ["a", "b", "d"]
    assert list(rewritten(net, netwright.cut(net, "c", start="c"), weights).weights.layers) == ["c"]


def test_shared_weights_outlive_the_layer_that_stored_them():
    sharing = 'param { name: "w" } param { name: "b" }'
    net, weights = (
        net_of(dense("a", extra=sharing), dense("b", extra=sharing)),
        random_weights(net_of(dense("a"))),
    )
    assert rewritten(net, netwright.cut(net, "b"), weights).weights.layers == {"b": weights.layers["a"]}


def test_deploy_drops_an_auxiliary_head():
    losses = [layer("SoftmaxWithLoss", f"{name}_loss", f"{name} label") for name in ("side", "b")]
    labels = layer("Input", "label", "", "input_param { shape { dim: 2 } }")
    net = net_of(labels, dense("a"), dense("side", "a"), dense("more", "a"), dense("b", "more"), *losses)
    assert list(rewritten(net, netwright.deploy(net), random_weights(net)).weights.layers) == [
        "a",
        "more",
        "b",
    ]


@pytest.mark.parametrize("settings", ["scale_bias: true", "eps: 0.1", "engine: CAFFE"])
def test_mycaffes_batch_norm_converts_and_comes_back(settings):
    norm = layer("BatchNorm", "b", "a", f"batch_norm_param {{ {settings} }}")
    net = net_of(dense("a"), norm, dense("c", "b"), dialect="mycaffe")
    weights = random_weights(net)
    caffe = rewritten(net, netwright.convert(net, "caffe"), weights)
    assert_same_outputs(net, weights, caffe)
    back = rewritten(caffe.net, netwright.convert(caffe.net, "mycaffe"), caffe.weights)
    assert_same_outputs(net, weights, back)
    assert list(back.weights.layers) == [own.name for own in back.net.layers[1:]]


def test_mycaffes_padded_shapes_become_caffes():
    net = net_of(dense("a"), dialect="mycaffe")
    padded = tuple(StoredBlob(blob.values[..., None, None]) for blob in random_weights(net).layers["a"])
    blobs = rewritten(net, netwright.convert(net, "caffe"), Weights({"a": padded})).weights.layers["a"]
    assert [blob.values.shape for blob in blobs] == [(3, 100), (3,)]


def test_mycaffe_gets_a_shared_blob_once():
    net = net_of(*(dense(name, extra='param { name: "w" }') for name in "ab"))
    weights = random_weights(net)
    weights = Weights({**weights.layers, "b": (weights.layers["a"][0], weights.layers["b"][1])})
    model = rewritten(net, netwright.convert(net, "mycaffe"), weights)
    assert [len(blobs) for blobs in model.weights.layers.values()] == [2, 1]
    back = rewritten(model.net, netwright.convert(model.net, "caffe"), model.weights)
    assert_same_outputs(net, weights, back)


@pytest.mark.parametrize(
    ("kind", "settings"), [("DepthwiseConvolution", "num_output: 4 group: 4"), ("ConvolutionDepthwise", "")]
)
@pytest.mark.parametrize("target", ["caffe", "mycaffe"])
def test_a_depthwise_layer_becomes_a_grouped_convolution(kind, settings, target):
    net = net_of(layer(kind, "a", "x", f"convolution_param {{ kernel_size: 3 {settings} }}"))
    model = rewritten(net, netwright.convert(net, target), weights := random_weights(net))
    assert model.net.layers[1].type_name == "Convolution"
    assert_same_outputs(net, weights, model)


@pytest.mark.parametrize(
    ("settings", "added"),
    [("", ["Reshape", "Softmax", "Flatten"]), ("conf_loss_type: LOGISTIC", ["Sigmoid"])],
)
def test_deploy_finishes_an_ssd_net(settings, added):
    coding = "code_type: CENTER_SIZE background_label_id: 2 encode_variance_in_target: true"
    text = (DATA / "cases" / "ssd_classes_train.prototxt").read_text()
    net = netwright.parse(text.replace("num_classes: 8", f"num_classes: 21 {coding} {settings}"))
    net = net.viewed(shapes={"data": (1, 3, 16, 16)})
    deployed = net.apply(netwright.deploy(net))
    assert [own.type_name for own in deployed.layers[9:]] == [*added, "DetectionOutput"]
    assert deployed.layers[-1].bottoms == ("locf", deployed.layers[-2].name, "prior")
    output = deployed.layers[-1].parameter.detection_output_param
    assert (output.num_classes, output.code_type.name, output.background_label_id) == (21, "CENTER_SIZE", 2)
    assert output.variance_encoded_in_target
    assert "share_location: true" in deployed.text  # OpenCV insists on it
    scores = netwright.run(deployed, layer=len(deployed.layers) - 2)[deployed.layers[-2].name]
    assert np.allclose(scores.reshape(-1, 21).sum(1), 1) == (not settings)
    assert not netwright.deploy(deployed).edits


@pytest.mark.parametrize(
    ("transform", "last", "trained_on", "shape"),
    [
        ("", dense("b", "a"), (1, 1, 28, 28), (1, 1, 28, 28)),
        ("", dense("b", "a"), (1, 5, 75, 75), (1, 5, 75, 75)),
        ("", "", (1, 3, 28, 28), (1, 3, None, None)),
        ("crop_size: 9", dense("b", "a"), (1, 4, 9, 9), (1, 4, 9, 9)),
        ("crop_size: 9 mean_value: [1, 2, 3]", "", None, (1, 3, 9, 9)),
    ],
)
def test_the_weights_and_the_mean_suggest_sizes(transform, last, trained_on, shape):
    body = (
        layer("Convolution", "a", "x", "convolution_param { num_output: 2 kernel_size: 5 stride: 2 }") + last
    )
    loader = layer(
        "Data", "x", "", f'data_param {{ source: "db" batch_size: 8 }} transform_param {{ {transform} }}'
    )
    net = netwright.parse(loader + body)
    with pytest.raises(netwright.UnknownSizes) as unknown:
        netwright.deploy(net)
    weights = random_weights(net_of(body, shape=trained_on)) if trained_on else None
    assert suggest_sizes(net, unknown.value.shapes, weights)["x"].shape == shape


def test_a_mean_that_the_user_chose_suggests_the_size(tmp_path):
    settings = 'data_param { source: "db" batch_size: 8 } transform_param { mean_file: "gone.binaryproto" }'
    net = netwright.parse(layer("Data", "x", "", settings) + dense("b", "x"))
    with pytest.raises(netwright.UnknownSizes) as unknown:
        netwright.deploy(net)
    mean = tmp_path / "mine.binaryproto"
    mean.write_bytes(b"\x08\1\x10\1\x18\4\x20\4\x2a\x40" + bytes(64))
    found = suggest_sizes(net, unknown.value.shapes, options=ImageOptions(mean_file=str(mean)))
    assert found["x"] == ((1, 1, 4, 4), "from mine.binaryproto")
    for stored_shape, suggested in (((6, 8, 3), (1, 3, 6, 8)), ((3,), (1, 3, None, None))):
        np.save(mean := tmp_path / "mine.npy", np.ones(stored_shape))
        found = suggest_sizes(net, unknown.value.shapes, options=ImageOptions(mean_file=str(mean)))
        assert found["x"] == (suggested, "from mine.npy")


def test_weights_that_lack_a_layer_still_convert():
    net = net_of(dense("a"), dense("new", "a"))
    model = netwright.rewrite_model(
        net, netwright.convert(net, "mycaffe"), random_weights(net_of(dense("a")))
    )
    assert model.difference is None and "nothing for new" in model.notes[0]


def test_mycaffe_cannot_skip_a_layer_in_mid_net():
    net = net_of(dense("a"), dense("b", "a"), dialect="mycaffe")
    with pytest.raises(netwright.EditError, match="by their order"):
        netwright.rewrite_model(
            net, netwright.rename_layer(net, "a", "new", afresh=True), random_weights(net)
        )


def test_mycaffes_growing_blobs_load_at_any_size():
    net = net_of(dense("a"), layer("Decode", "b", "a"), dialect="mycaffe")
    weights = random_weights(net)
    grown = tuple(StoredBlob(np.repeat(blob.values, 5, axis=0)) for blob in weights.layers["b"])
    assert not weight_problems(net, Weights({**weights.layers, "b": grown}))


def test_a_layer_that_mycaffe_names_after_its_type_keeps_its_weights_in_caffe():
    nameless = 'layer { type: "BatchNorm" bottom: "x" top: "b" batch_norm_param { scale_bias: true } }\n'
    net = net_of(nameless, dialect="mycaffe")
    weights = random_weights(net)
    model = rewritten(net, netwright.convert(net, "caffe"), weights)
    assert list(model.weights.layers) == ["BATCHNORM", "BATCHNORM_scale"]
    assert_same_outputs(net, weights, model)


def test_starting_afresh_says_which_weights_are_still_shared():
    net = net_of(
        dense("a", extra='param { name: "w" } param { name: "own" }'), dense("b", extra='param { name: "w" }')
    )
    (note,) = netwright.rename_layer(net, "a", "new", afresh=True).notes
    assert note.startswith("new still shares the weights named w.")


@pytest.mark.parametrize(("rate", "value", "stays"), [(0, 0.017, True), (1, 0.017, False), (0, 0.0, False)])
def test_deploy_keeps_a_fixed_factor_which_the_weights_may_lack(rate, value, stays):
    fixed = f"param {{ lr_mult: {rate} }} scale_param {{ filler {{ value: {value} }} }}"
    net = net_of(layer("Scale", "s", "x", fixed), dense("a", "s"))
    assert ("filler" in net.apply(netwright.deploy(net)).text) == stays
