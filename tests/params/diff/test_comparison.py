"""Two files are compared by meaning, and each difference can be taken back."""

import random

import pytest

from params.net.diff.comparison import ChangeKind, Comparison
from params.net.diff.report import report
from params.net.snapshot import Snapshot
from params.rewrites.naming import rename_blob, rename_layer
from params.rewrites.reverting import revert
from params.rewrites.upgrade import upgrade
from params.syntax.patch import EditError
from tests.params.schema.test_proto import own_fork  # noqa: F401
from tests.shared import ROOT

EXAMPLES = ROOT / "resources" / "examples"
DATA = 'layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 9, 9] } } }\n'


def layer(kind, settings="", name="x", bottom="data", top=None):
    return f'layer {{ name: "{name}" type: "{kind}" bottom: "{bottom}" top: "{top or name}" {settings} }}\n'


def conv(settings="kernel_size: 3", more="", **names):
    return layer("Convolution", f"{more} convolution_param {{ num_output: 4 {settings} }}", **names)


def pool(settings):
    return layer("Pooling", f"pooling_param {{ kernel_size: 2 stride: 2 {settings} }}")


def compare(old, new):
    return Comparison(Snapshot.parse(DATA + old), Snapshot.parse(DATA + new))


def listing(comparison):
    return [tuple(record.values()) for record in comparison.as_json()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (conv(), "# tuned\r\n" + conv("kernel_size:0x3,").replace('"', "'").replace(" top", "\n\ttop")),
        (conv(), conv("kernel_size: 3 stride: 1 pad: 0 dilation: 1 group: 1 bias_term: True")),
        (conv(), conv("kernel_h: 3 kernel_w: 3 pad_h: 0 pad_w: 0")),
        (conv("kernel_size: [3, 5]"), conv("kernel_h: 3 kernel_w: 5")),
        (conv(), conv('kernel_size: 3 bias_filler { type: "constant" value: 0 }', "param { lr_mult: 1 }")),
        (layer("ReLU"), layer("ReLU", "relu_param { }")),
        (layer("LRN", "lrn_param { alpha: 0.1 }"), layer("LRN", "lrn_param { alpha: 0.10000000149 }")),
        (layer("Concat", "concat_param { concat_dim: 2 }"), layer("Concat", "concat_param { axis: 2 }")),
        (pool("round_mode: FLOOR"), pool("ceil_mode: false")),
        (
            layer("BatchNorm"),
            layer("BatchNorm", "param { lr_mult: 0 } batch_norm_param { use_global_stats: 1 }"),
        ),
        (layer("Odd", "odd_param { a: 1.0 b: 'c' }"), layer("Odd", 'odd_param { b: "c" a: 1 }')),
        (
            layer("ReLU", name="a") + layer("TanH", name="b"),
            layer("TanH", name="b") + layer("ReLU", name="a"),
        ),
    ],
)
def test_what_makes_no_difference(old, new):
    assert listing(compare(old, new)) == listing(compare(new, old)) == []


def test_an_old_format_makes_no_difference():
    old = Snapshot.open(EXAMPLES / "old_format.prototxt")
    new = old.apply(upgrade(old))
    assert new.text != old.text
    assert not Comparison(old, new)
    assert not Comparison(
        Snapshot.parse("base_lr: 1 solver_type: ADAM"), Snapshot.parse('base_lr: 1. type: "Adam"')
    )


@pytest.mark.parametrize(
    ("old", "new", "field", "before", "after"),
    [
        (conv(), conv("kernel_size: 3 stride: 2"), "convolution_param.stride", 1, 2),
        (conv(), conv("kernel_h: 3 kernel_w: 5"), "convolution_param.kernel_size", 3, [3, 5]),
        (conv(), conv("kernel_size: 3 bias_term: false"), "convolution_param.bias_term", True, False),
        (conv(), conv(more="param { } param { lr_mult: 2 }"), "param[1].lr_mult", 1, 2),
        (conv(), conv(more="include { phase: TRAIN }"), "include[0]", None, "{ phase: TRAIN }"),
        (pool(""), pool("pool: AVE"), "pooling_param.pool", "MAX", "AVE"),
        (pool(""), pool("round_mode: FLOOR"), "pooling_param.round_mode", "CEIL", "FLOOR"),
        (layer("ReLU"), layer("TanH"), "type", "ReLU", "TanH"),
        (layer("ReLU"), layer("ReLU", top="data"), "top", "x", "data"),
        (layer("Concat"), layer("Concat", "concat_param { concat_dim: 2 }"), "concat_param.axis", 1, 2),
        (layer("Odd", "odd_param { a: 1 }"), layer("Odd", "odd_param { a: 2 }"), "odd_param.a", 1, 2),
        (pool("pool: ODD"), pool("pool: EVEN"), "pooling_param.pool", "ODD", "EVEN"),
    ],
)
def test_a_changed_field_is_found_and_reverted_both_ways(old, new, field, before, after):
    assert listing(compare(old, new)) == [("changed", "x", field, before, after)]
    for comparison in (compare(old, new), compare(new, old)):
        reverted = comparison.new.apply(revert(comparison, comparison.changes))
        assert listing(Comparison(comparison.old, reverted)) == []


def test_a_default_that_differs_between_dialects_is_a_difference():
    net = Snapshot.parse(DATA + layer("LRN"))
    assert listing(Comparison(net, net.viewed(dialect="mycaffe"))) == [
        ("changed", "x", "lrn_param.alpha", 1, 0.0001),
        ("changed", "x", "lrn_param.k", 1, 2),
    ]


def test_a_rename_is_one_change_and_so_is_a_renamed_blob():
    net = Snapshot.open(EXAMPLES / "pooling_and_lrn.prototxt")
    renamed = net.apply(rename_layer(net, "conv1", "first", with_top=True))
    comparison = Comparison(net, renamed)
    assert listing(comparison) == [("renamed", "first", None, "conv1", "first")]
    assert renamed.apply(revert(comparison, comparison.changes)).text == net.text
    assert listing(Comparison(net, net.apply(rename_blob(net, "conv1", "c")))) == [
        ("changed", "conv1", "top", "conv1", "c")
    ]


def test_a_net_with_every_name_changed_is_matched_by_place():
    net = renamed = Snapshot.open(EXAMPLES / "pooling_and_lrn.prototxt")
    for index in range(len(net.layers)):
        renamed = renamed.apply(
            rename_layer(renamed, index, f"n{index}", with_top=not net.layers[index].in_place)
        )
    comparison = Comparison(net, renamed)
    assert all(new == old for new, old in comparison.pairs.items())
    assert len(comparison.pairs) == len(net.layers)


def test_layers_in_place_mean_something_else_in_another_order():
    relu, tanh = (layer(kind, name=kind, bottom="x", top="x") for kind in ("ReLU", "TanH"))
    comparison = compare(conv() + relu + tanh, conv() + tanh + relu)
    assert ("changed", "ReLU", "bottom", "x after x", "x after TanH") in listing(comparison)
    with pytest.raises(EditError, match="another order"):
        revert(comparison, comparison.changes[0])


def test_like_changes_share_a_line_and_the_effects_follow():
    old = "".join(conv(name=f"c{n}") + layer("ReLU", name=f"r{n}", bottom=f"c{n}") for n in range(5))
    new = "".join(conv("kernel_size: 1", name=f"c{n}") for n in range(5))
    assert report(compare(old, new))[:6] == [
        "changed  convolution_param.kernel_size: 3 → 1  (5 layers: c0, c1, …, c4)",
        "removed  ReLU  (5 layers: r0, r1, …, r4)",
        "",
        "5 layers removed, 5 changed.",
        "Shapes differ in 5 layers: c0 1×4×7×7 → 1×4×9×9; c4 1×4×7×7 → 1×4×9×9",
        "Parameters: 560 → 80 (-85.7%)",
    ]


@pytest.mark.parametrize("name", ["digits_train", "pooling_and_lrn", "old_format", "digits_solver"])
@pytest.mark.parametrize("seed", range(8))
def test_reverting_every_change_gives_the_old_meaning(name, seed):
    old, dice = Snapshot.open(EXAMPLES / f"{name}.prototxt"), random.Random(seed)
    lines = old.text.splitlines(keepends=True)
    numbers = [at for at, line in enumerate(lines) if line.rstrip()[-1:].isdigit() and "#" not in line]
    for at in dice.sample(numbers, 3):
        lines[at] = lines[at].rstrip() + "1\n"
    new = Snapshot.parse("".join(lines))
    if new.layers:
        gone = new.node(dice.randrange(2, len(new.layers)))
        new = Snapshot.parse(new.text[: gone.start] + new.text[gone.end :])
    for first, second in ((old, new), (new, old)):
        count = len(Comparison(first, second).changes)
        assert count
        for _ in range(count + 2):
            if comparison := Comparison(first, second):
                second = second.apply(revert(comparison, comparison.changes[0]))
        assert listing(Comparison(first, second)) == []


def test_a_net_is_not_compared_with_a_solver():
    with pytest.raises(EditError, match="cannot be compared"):
        Comparison(Snapshot.parse(DATA), Snapshot.parse("base_lr: 1"))


def test_an_empty_file_has_every_layer_added():
    assert [change.kind for change in Comparison(Snapshot.parse(""), Snapshot.parse(DATA))] == [
        ChangeKind.ADDED
    ]


def test_a_layer_that_has_moved_before_its_source_is_a_difference():
    relu = layer("ReLU", name="r", bottom="x")
    assert listing(compare(conv() + relu, relu + conv())) == [
        ("changed", "r", "bottom", "x after x", "x before x")
    ]
    assert listing(compare(relu + conv(), conv() + relu)) == [
        ("changed", "r", "bottom", "x before x", "x after x")
    ]


@pytest.mark.parametrize(
    ("new", "field"),
    [
        (pool("stride: 2"), "pooling_param.stride[1]"),
        (pool("} pooling_param { stride: 2"), "pooling_param[1].stride"),
    ],
)
def test_a_key_that_caffe_refuses_to_read_twice_is_a_difference(new, field):
    assert listing(compare(pool(""), new)) == [("changed", "x", field, None, 2)]


def test_long_values_are_told_apart_where_they_differ():
    def nets(*endings):
        sources = (f'data_param {{ source: "/{"folder/" * 20}{ending}" }}' for ending in endings)
        return "".join(layer("Data", source, name=f"d{at}") for at, source in enumerate(sources))

    assert report(compare(nets("a", "b"), nets("c", "d")))[:2] == [
        "changed  data_param.source: …older/folder/folder/a → …older/folder/folder/c  (d0)",
        "changed  data_param.source: …older/folder/folder/b → …older/folder/folder/d  (d1)",
    ]


def test_infinity_is_text_in_json():
    comparison = compare(layer("Power"), layer("Power", "power_param { shift: -inf }"))
    assert listing(comparison) == [("changed", "x", "power_param.shift", 0, "-inf")]


def solver(net, key="net_param"):
    return Snapshot.parse(f"base_lr: 1\n{key} {{\n{net}}}\n")


@pytest.mark.parametrize("key", ["net_param", "test_net_param"])
def test_a_net_in_a_solver_is_compared_by_meaning(key):
    old = solver((EXAMPLES / "old_format.prototxt").read_text(), key)
    assert listing(Comparison(old, old.apply(upgrade(old)))) == []
    first, second = layer("Odd", "odd: 1", name="a"), layer("TanH", name="b")
    assert listing(Comparison(solver(DATA + first + second, key), solver(DATA + second + first, key))) == []


def test_changes_to_a_net_in_a_solver_are_listed_and_reverted():
    old = solver(DATA + layer("ReLU", name="r") + conv())
    new = solver('name: "n"\n' + DATA + conv("kernel_size: 1"))
    assert report(Comparison(old, new)) == [
        "changed  name: none → n  (in net_param)",
        "removed  ReLU  (r in net_param)",
        "changed  convolution_param.kernel_size: 3 → 1  (x in net_param)",
        "",
        "1 layer removed, 1 changed, 1 setting changed.",
    ]
    assert {record["net"] for record in Comparison(old, new).as_json()} == {"net_param"}
    for _ in range(3):
        comparison = Comparison(old, new)
        new = new.apply(revert(comparison, comparison.changes[0]))
    assert new.text == old.text


def test_a_block_that_goes_with_the_type_is_one_change():
    old, new = pool(""), layer("ReLU")
    assert [change.field for change in compare(old, new)] == ["type", "pooling_param"]
    for comparison in (compare(old, new), compare(new, old)):
        assert not Comparison(comparison.old, comparison.new.apply(revert(comparison, comparison.changes)))


def test_an_old_rate_is_reverted_beside_one_that_is_left_out():
    net = 'layers {{ name: "c" type: CONVOLUTION {} weight_decay: 1 weight_decay: 0 }}'
    comparison = Comparison(Snapshot.parse(net.format("blobs_lr: 3")), Snapshot.parse(net.format("")))
    assert not Comparison(comparison.old, comparison.new.apply(revert(comparison, comparison.changes)))


def loss(settings, kind="SoftmaxWithLoss"):
    return DATA + layer(kind, f'bottom: "data" loss_param {{ {settings} }}')


@pytest.mark.parametrize(
    ("dialect", "old", "new", "field"),
    [
        ("mycaffe", loss(""), loss("normalize: True"), "loss_param.normalize"),
        ("mycaffe", loss(""), loss("normalize: False"), None),
        ("caffe", loss(""), loss("normalize: true"), None),
        ("caffe", loss(""), loss("normalize: false"), "loss_param.normalization"),
        (
            "caffe",
            DATA + layer("Concat", "concat_param { axis: 2 }"),
            DATA + layer("Concat", "concat_param { axis: 2 concat_dim: 2 }"),
            "concat_param.concat_dim",
        ),
        ("caffe", 'base_lr: 1 type: "Adam"', 'base_lr: 1 type: "Adam" solver_type: ADAM', "solver_type"),
    ],
)
def test_an_older_field_is_a_difference_where_the_framework_refuses_it(dialect, old, new, field):
    nets = Snapshot.parse(old, dialect), Snapshot.parse(new, dialect)
    for before, after in (nets, nets[::-1]):
        comparison = Comparison(before, after)
        assert [change.field for change in comparison] == ([field] if field else [])
        if field:
            assert not Comparison(before, after.apply(revert(comparison, comparison.changes)))


def test_rounding_is_compared_with_a_fork_that_has_no_field_for_it(own_fork):  # noqa: F811
    floor, plain = Snapshot.parse(pool("round_mode: FLOOR")), Snapshot.parse(pool(""), own_fork)
    assert ("changed", "x", "pooling_param.round_mode", "FLOOR", "CEIL") in listing(Comparison(floor, plain))
