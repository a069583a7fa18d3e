import pytest

from params.net.frozen import is_frozen
from params.net.snapshot import Snapshot
from params.rewrites.freezing import freeze, unfreeze
from params.syntax.patch import EditError

INPUT = 'layer { name: "in" type: "Input" top: "x" top: "c" input_param { shape { dim: [2, 3, 8, 8] } shape { dim: [2, 3] } } }\n'  # noqa: E501
CONV = "convolution_param { num_output: 2 kernel_size: 1 }"
ZERO = "param { lr_mult: 0 } "


def layer(kind, settings, name="a"):
    return f'layer {{ name: "{name}" type: "{kind}" bottom: "x" top: "{name}" {settings} }}\n'


def frozen_names(net):
    return [one.name for index, one in enumerate(net.layers) if is_frozen(net, index)]


@pytest.mark.parametrize(
    ("kind", "settings", "blocks"),
    [
        ("Convolution", CONV, 2),
        ("Convolution", "convolution_param { num_output: 2 kernel_size: 1 bias_term: false }", 1),
        ("InnerProduct", "inner_product_param { num_output: 2 }", 2),
        ("Scale", "scale_param { axis: 1 }", 1),
        ("Scale", "scale_param { bias_term: true }", 2),
        ("PReLU", "prelu_param { channel_shared: true }", 1),
        ("LSTM", "recurrent_param { num_output: 2 }", 3),
        ("RNN", "recurrent_param { num_output: 2 }", 5),
        ("Convolution", f"include {{ stage: 'other' }} {CONV}", 2),
    ],
)
def test_each_blob_gets_a_block_which_unfreezing_removes(kind, settings, blocks):
    cont = 'bottom: "c" ' if "recurrent" in settings else ""
    net = Snapshot.parse(INPUT + layer(kind, cont + settings), "caffe")
    frozen = net.apply(freeze(net, "a"))
    assert frozen.text == INPUT + layer(kind, cont + ZERO * blocks + settings)
    assert (frozen_names(net), frozen_names(frozen)) == ([], ["a"])
    assert not freeze(frozen, "a").edits
    assert frozen.apply(unfreeze(frozen, "a")).text == net.text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("top: 'a'", "top: 'a' batch_norm_param { use_global_stats: true }"),
        (
            "top: 'a' batch_norm_param { eps: 1 }",
            "top: 'a' batch_norm_param { eps: 1 use_global_stats: true }",
        ),
        (f"top: 'a' {ZERO * 3}".strip(), f"top: 'a' {ZERO * 3}batch_norm_param {{ use_global_stats: true }}"),
    ],
)
def test_statistics_are_frozen_by_use_global_stats_alone(before, after):
    template = INPUT + "layer { name: 'a' type: 'BatchNorm' bottom: 'x' %s }"
    net = Snapshot.parse(template % before)
    frozen = net.apply(freeze(net, "a"))
    assert frozen.text == template % after
    assert (frozen_names(net), frozen_names(frozen)) == ([], ["a"])
    assert frozen.apply(unfreeze(frozen, "a")).text == net.text


def test_unfreezing_follows_the_other_layers():
    rates = "param { lr_mult: 0.1 decay_mult: 3 } param { lr_mult: 0.2 decay_mult: 0 } "
    zeroed = "param { lr_mult: 0 decay_mult: 0 } " * 2
    other = layer("Convolution", rates + CONV, "b")
    net = Snapshot.parse(INPUT + layer("Convolution", zeroed + CONV) + other)
    assert net.apply(unfreeze(net, "a")).text == INPUT + layer("Convolution", rates + CONV) + other


def test_unfreezing_without_an_example_gives_the_customary_rates():
    net = Snapshot.parse(INPUT + layer("Convolution", "param { lr_mult: 0 decay_mult: 0 } " * 2 + CONV))
    rates = "param { lr_mult: 1 decay_mult: 1 } param { lr_mult: 2 decay_mult: 0 } "
    assert net.apply(unfreeze(net, "a")).text == INPUT + layer("Convolution", rates + CONV)


def test_shared_weights_are_frozen_in_every_layer_that_has_them():
    shared = f'param {{ name: "w" lr_mult: 1 }} {CONV}'
    net = Snapshot.parse(INPUT + layer("Convolution", shared) + layer("Convolution", shared, "b"))
    change = freeze(net, "a")
    frozen = net.apply(change)
    assert [spec.lr_mult for spec in frozen.layers[2].parameter.param] == [0]
    assert frozen_names(frozen) == ["a"]  # b has biases of its own
    assert change.notes == ("The change also applies to the weights shared with b.",)
    assert not frozen.problems
    thawed = frozen.apply(unfreeze(frozen, "a"))
    assert "lr_mult: 0" not in thawed.text
    assert not thawed.problems


def test_a_shared_blob_has_the_rate_that_another_layer_gives():
    text = (
        INPUT + layer("PReLU", 'param { name: "w" lr_mult: 0 }') + layer("PReLU", 'param { name: "w" }', "b")
    )
    net = Snapshot.parse(text)
    assert frozen_names(net) == ["a", "b"]
    assert frozen_names(net.apply(unfreeze(net, "b"))) == []


@pytest.mark.parametrize(
    "template",
    [
        "layers { name:'a' type:INNER_PRODUCT bottom:'x' top:'a' %sinner_product_param { num_output: 2 } }",
        "layers { bottom: 'x' top: 'a' layer { name: 'a' type: 'innerproduct' num_output: 2 %s} }",
    ],
)
@pytest.mark.parametrize("rates", ["", "blobs_lr: 1 ", "blobs_lr: 1 blobs_lr: 2 "])
def test_old_formats_get_blobs_lr(template, rates):
    template = "input: 'x' input_dim: [1, 1, 2, 2]\n" + template
    net = Snapshot.parse(template % rates)
    frozen = net.apply(freeze(net, "a"))
    assert frozen.text == template % "blobs_lr: 0 blobs_lr: 0 "
    assert frozen_names(frozen) == ["a"]
    assert frozen.apply(unfreeze(frozen, "a")).text == template % ""


def test_mycaffe_gets_its_own_flag():
    net = Snapshot.parse(INPUT + layer("Convolution", CONV), "mycaffe")
    frozen = net.apply(freeze(net, "a"))
    assert frozen.text.lower() == (INPUT + layer("Convolution", f"freeze_learning: true {CONV}")).lower()
    assert frozen_names(frozen) == ["a"]
    assert frozen.apply(unfreeze(frozen, "a")).text == net.text


def test_layers_without_weights_are_passed_over_or_refused():
    net = Snapshot.parse(INPUT + layer("ReLU", "") + layer("PReLU", "", "b"))
    assert freeze(net, "*").title == "Freeze b"
    with pytest.raises(EditError, match="a has no weights"):
        freeze(net, "a")
