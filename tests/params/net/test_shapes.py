"""Shapes that stock Caffe cannot vouch for, unknown sizes, and costs."""

import pytest

from params.net.costs import format_bytes, format_count, layer_costs, parameter_count, totals
from params.net.shapes import parse_shape
from params.net.snapshot import Snapshot
from params.net.summary import COLUMNS, Summary
from tests.params.net.support import DATA, MYCAFFE_MARK, conv, errors, faults, layer, pool, source

MYCAFFE = MYCAFFE_MARK + DATA
SEQUENCE = MYCAFFE_MARK + source("data", 5, 2, 3) + source("cont", 5, 2)
ROIS = DATA + source("rois", 8, 5)
SAME = (2, 3, 9, 7)
DATABASE = layer("Data", 'data_param { source: "db" batch_size: 8 }', "", "data label")


def recurrent(kind, settings, bottoms="data cont", tops="out"):
    return layer(kind, f"recurrent_param {{ num_output: 4 {settings} }}", bottoms, tops)


def dense(outputs, bottoms="data", tops="out", more=""):
    return layer("InnerProduct", f"inner_product_param {{ num_output: {outputs} }} {more}", bottoms, tops)


@pytest.mark.parametrize(
    ("text", "tops", "weights"),
    [
        (DATA + pool("kernel_size: 2 stride: 2 round_mode: FLOOR"), [(2, 3, 4, 3)], []),
        (DATA + layer("Swish"), [SAME], []),
        (DATA + layer("Clip", "clip_param { min: 0 max: 6 }"), [SAME], []),
        (DATA + layer("ReLU6"), [SAME], []),
        (source("data", 1, 2, 6, 6, 6) + conv(), [(1, 4, 4, 4, 4)], [(4, 2, 3, 3, 3), (4,)]),
        (DATA + layer("Interp", "interp_param { zoom_factor: 2 }"), [(2, 3, 17, 13)], []),
        (DATA + layer("Interp", "interp_param { shrink_factor: 2 pad_end: -1 }"), [(2, 3, 4, 3)], []),
        (source("data", 2, 3) + layer("Interp", "interp_param { height: 4 width: 5 }"), [(2, 3, 4, 5)], []),
        (DATA + layer("Upsample", "upsample_param { scale: 3 }"), [(2, 3, 27, 21)], []),
        (DATA + layer("Upsample", "upsample_param { pad_out_h: true }", "data data"), [(2, 3, 17, 14)], []),
        (DATA + layer("Permute", "permute_param { order: [0, 2] }"), [(2, 9, 3, 7)], []),
        (DATA + layer("Normalize", "norm_param { channel_shared: false }"), [SAME], [(3,)]),
        (DATA + layer("ShuffleChannel", "shuffle_channel_param { group: 3 }"), [SAME], []),
        (DATA + source("a", 2, 3, 1, 1) + layer("Axpy", "", "a data data"), [SAME], []),
        (
            DATA + layer("ConvolutionDepthwise", "convolution_param { kernel_size: 3 pad: 1 stride: 1 }"),
            [SAME],
            [(3, 1, 3, 3), (3,)],
        ),
        (
            DATA
            + layer("PriorBox", "prior_box_param { min_size: 2 max_size: 3 aspect_ratio: 2 }", "data data"),
            [(1, 2, 9 * 7 * 4 * 4)],
            [],
        ),
        (
            ROIS + layer("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 4 }", "data rois"),
            [(8, 3, 2, 4)],
            [],
        ),
        (MYCAFFE + source("label", 2) + layer("Debug", "", "data label"), [SAME], []),
        (MYCAFFE + layer("Mish"), [SAME], []),
        (MYCAFFE + layer("AbsVal", tops="data"), [SAME], []),
        (MYCAFFE + layer("Gram"), [(2, 3, 3)], []),
        (MYCAFFE_MARK + source("data", 2, 3) + layer("MVN"), [(2, 3)], []),
        (MYCAFFE + source("s", 3, 1, 1) + layer("Scale", "", "data s"), [SAME], []),
        (MYCAFFE + source("one", 1) + layer("Eltwise", "", "data one"), [SAME], []),
        (MYCAFFE + source("n", 1) + layer("InnerProduct", "", "data n"), [(2, None)], [(None, 189), (None,)]),
        (SEQUENCE + recurrent("LSTM", ""), [(5, 2, 4)], [(16, 3), (16,), (16, 4)]),
        (SEQUENCE + recurrent("RNN", ""), [(5, 2, 4)], [(4, 3), (4,), (4, 4), (4, 4), (4,)]),
        (SEQUENCE + recurrent("RNN", "engine: CUDNN"), [(5, 2, 4, 1)], [(4 * (3 + 4 + 2), 1, 1)]),
        (
            SEQUENCE
            + recurrent("LSTM", "engine: CUDNN num_layers: 2 expose_hidden_output: True", tops="y h c"),
            [(5, 2, 4, 1), (2, 2, 4, 1), (2, 2, 4, 1)],
            [(16 * (3 + 4 + 2) + 16 * (4 + 4 + 2), 1, 1)],
        ),
    ],
)
def test_the_last_layers_tops_and_weights(text, tops, weights):
    net = Snapshot.parse(text)
    assert not faults(net)
    assert net.outcomes[-1].tops == tuple(tops)
    assert net.outcomes[-1].weights == (None if weights is None else tuple(weights))


def test_an_unknown_size_spreads_only_to_what_depends_on_it():
    net = Snapshot.parse(
        DATABASE + conv(tops="c") + dense(10, "c", "fc") + layer("SoftmaxWithLoss", "", "fc label")
    )
    assert [outcome.tops[0] for outcome in net.outcomes] == [
        (8, None, None, None),
        (8, 4, None, None),
        (8, 10),
        (),
    ]
    assert [problem.code for problem in net.problems] == ["zero-weights"]
    assert parameter_count(net) == (0, False)
    given = net.viewed(shapes={"data": (2, 3, 5, 5)})
    assert given.outcomes[0].tops == ((2, 3, 5, 5), (2,))
    assert parameter_count(given) == (4 * 27 + 4 + 10 * 36 + 10, True)


def test_nothing_is_guessed_after_a_python_layer():
    net = Snapshot.parse(layer("Python", "", "", "data") + pool() + layer("Concat", "", "out data", "z"))
    assert (net.outcomes[1].tops, net.problems) == (((None,) * 4,), [])
    assert errors(net.viewed(shapes={"data": (1, 1, 8, 8)}))


def alexnet():
    """The sizes are those of the paper, with Caffe's 227 cells a side."""
    text = source("data", 1, 3, 227, 227)
    windows = [
        (96, 11, 4, 0, 1),
        (),
        (256, 5, 1, 2, 2),
        (),
        (384, 3, 1, 1, 1),
        (384, 3, 1, 1, 2),
        (256, 3, 1, 1, 2),
        (),
    ]
    blobs = ["data", *(f"b{index}" for index in range(11))]
    for window, bottom, top in zip(windows, blobs, blobs[1:], strict=False):
        form = "num_output: {} kernel_size: {} stride: {} pad: {} group: {}"
        text += (
            conv(form.format(*window), bottom, top)
            if window
            else pool("kernel_size: 3 stride: 2", bottom, top)
        )
    return Snapshot.parse(text + dense(4096, "b7", "b8") + dense(4096, "b8", "b9") + dense(1000, "b9"))


def test_alexnets_known_costs():
    costs = layer_costs(alexnet())
    assert (totals(costs).parameters, totals(costs).multiply_adds) == (60_965_224, 724_406_816)
    assert costs[1].memory == 96 * 55 * 55 * 4
    assert [costs[index].receptive_field[0] for index in range(1, 10)] == [
        11,
        19,
        51,
        67,
        99,
        131,
        163,
        195,
        355,
    ]


def test_the_receptive_field_of_dilation_and_of_joined_branches():
    text = DATA + conv("num_output: 1 kernel_h: 3 kernel_w: 1 pad_h: 2 dilation: 2", tops="a")
    costs = layer_costs(Snapshot.parse(text + layer("Concat", "", "data a")))
    assert costs[2].receptive_field == (5, 1)


@pytest.mark.parametrize(
    ("kind", "more", "bottoms", "field"),
    [
        ("MVN", "", "data", (6, 9)),
        ("Softmax", "softmax_param { axis: 2 }", "data", (6, 1)),
        ("Softmax", "", "data", (1, 1)),
        ("Crop", "", "data a", (1, 1)),
    ],
)
def test_the_receptive_field_of_layers_without_a_window(kind, more, bottoms, field):
    text = 'input: "data" input_shape { dim: [1, 3, 6, 9] }\n' + conv(tops="a")
    assert layer_costs(Snapshot.parse(text + layer(kind, more, bottoms)))[2].receptive_field == field


def test_shared_weights_count_once_and_work_in_place_takes_no_memory():
    shared = 'param { name: "w" }'
    text = DATA + conv(tops="a", more=shared) + conv(tops="b", more=shared) + layer("ReLU", "", "b", "b")
    costs = layer_costs(Snapshot.parse(text))
    assert [costs[index].parameters for index in (1, 2)] == [4 * 27 + 4, 4]
    assert (costs[1].multiply_adds, costs[3].memory) == (costs[2].multiply_adds, 0)


def test_debugs_ring_counts_as_memory():
    text = DATA + source("label", 2) + layer("Debug", "debug_param { max_stored_batches: 10 }", "data label")
    assert layer_costs(Snapshot.parse(text))[2].memory == 4 * (378 + 10 * (378 + 2))


def test_a_total_with_unknown_parts_is_a_lower_bound():
    summary = Summary(Snapshot.parse(DATABASE + dense(10, tops="a") + dense(5, "a")))
    column = next(column for column in COLUMNS if column.title == "Parameters")
    assert (summary.totals.parameters, summary.total_text(column)) == (None, "≥ 55")


def test_numbers_for_people():
    assert [format_count(n) for n in (None, 9999, 12_345, 60_965_224)] == ["?", "9999", "12.3 k", "61.0 M"]
    assert format_bytes(1_161_600) == "1.2 MB"
    assert [format_count(999_949), format_count(999_999), format_bytes(999_999_999)] == [
        "999.9 k",
        "1.0 M",
        "1.0 GB",
    ]
    assert parse_shape("1×3x224, 224") == (1, 3, 224, 224)
    with pytest.raises(ValueError, match="not a shape"):
        parse_shape("1,0")
