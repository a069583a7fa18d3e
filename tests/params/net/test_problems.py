"""Each fault gives one problem that names its cause, and its fix gives the text that was meant."""

import pytest

from params.net.snapshot import Snapshot
from params.net.state import State
from params.rewrites.fixing import with_certain_fixes
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from tests.params.net.support import (
    DATA,
    MYCAFFE_MARK,
    conv,
    errors,
    faults,
    layer,
    only_fault,
    pool,
    source,
    with_fix,
)

GOOD = (
    "# A small net.\n"
    + DATA
    + conv('num_output: 4 kernel_size: 3 weight_filler { type: "xavier" }', tops="conv1", name="c")
    + layer("ReLU", "", "conv1", "conv1", "r")
    + pool("pool: MAX kernel_size: 2 stride: 2", "conv1", name="p")
)
MYCAFFE = MYCAFFE_MARK + DATA
SEQUENCE = source("data", 5, 2, 3) + source("cont", 5, 2)


@pytest.mark.parametrize(
    ("right", "wrong", "code"),
    [
        ("kernel_size: 3", "kernal_size: 3", "unknown-field"),
        ("pooling_param", "pooling_parm", "unknown-field"),
        ('"ReLU"', '"Relu"', "unknown-type"),
        ('"ReLU"', "RELU", "unquoted-text"),
        ('"ReLU"', "ReLU", "unquoted-text"),
        ('"Convolution"', '"Convolutoin"', "unknown-type"),
        ("MAX", "Max", "unknown-choice"),
        ("MAX", '"MAX"', "bad-value"),
        ('"xavier"', '"Xavier"', "unknown-filler"),
        ('bottom: "conv1" top: "out"', 'bottom: "cnov1" top: "out"', "unknown-bottom"),
        ('bottom: "conv1" top: "conv1"', 'bottom: "cnov1" top: "conv1"', "unknown-bottom"),
        ('bottom: "conv1" top: "conv1"', 'bottom: "Conv1" top: "Conv1"', "unknown-bottom"),
        ('"c"', "“c”", "curly-quotes"),
        ("# A", "// A", "slash-comment"),
        ("# A small net.", "/* A small net. */", "slash-comment"),
        ("# A", "\ufeff# A", "byte-order-mark"),
        ("stride: 2", "stride:\xa02", "odd-space"),
        ("stride: 2", "stride = 2", "missing-colon"),
        ("stride: 2", "stride: 2.0", "bad-value"),
        ("stride: 2", "stride: 2 stride: 2", "given-twice"),
        ("kernel_size: 3", "kernel_size: 3 kernel_h: 3 kernel_w: 3", "both-forms"),
        ("stride: 2 }", "} stride: 2", "unknown-field"),
    ],
)
def test_a_slip_with_one_right_answer(right, wrong, code):
    net, problem = only_fault(GOOD.replace(right, wrong))
    assert (problem.severity, problem.code, net.dialect) == (Severity.ERROR, code, Dialect.CAFFE)
    assert with_certain_fixes(net)[0].text == GOOD


def test_all_faults_are_told_at_once_and_fixed_together():
    text = GOOD.replace("# A", "// A").replace('"ReLU"', '"relu"').replace("MAX", "max")
    net = Snapshot.parse(text)
    assert [net.document.position(problem.start)[0] for problem in net.problems] == [1, 4, 5]
    assert with_certain_fixes(net)[0].text == GOOD


def test_a_comment_ended_by_a_lone_carriage_return_swallows_the_net():
    text = GOOD.replace("\n", "\r")
    net, problem = only_fault(text)
    assert problem.code == "comment-cr"
    assert with_certain_fixes(net)[0].text == text.replace("net.\r", "net.\r\n")
    assert not Snapshot.parse(text.partition("\r")[2] + "# the end\r").problems


@pytest.mark.parametrize(
    ("dialect", "spelt"),
    [(Dialect.CAFFE, "round_mode: FLOOR"), (Dialect.MYCAFFE, "reshape_algorithm: ONNX")],
)
def test_ceil_mode_is_respelt_and_both_sizes_are_shown(dialect, spelt):
    net, problem = only_fault(DATA + pool("kernel_size: 2 stride: 2 ceil_mode: false"), dialect)
    assert "5×4" in problem.message and "4×3" in problem.message
    fixed = with_fix(net, problem, problem.fixes[0])
    assert fixed.text == DATA + pool(f"kernel_size: 2 stride: 2 {spelt}")
    assert (fixed.outcomes[1].tops, fixed.problems) == (((2, 3, 4, 3),), [])
    assert Dialect.FORKS in [fix.dialect for fix in problem.fixes]


def lrn(settings):
    return layer("LRN", f"lrn_param {{ {settings} }}")


def lstm(settings, bottoms="data cont", tops="out"):
    return layer("LSTM", f"recurrent_param {{ num_output: 4 {settings} }}", bottoms, tops)


WARNINGS = {
    "MyCaffe silently ignores round_mode": MYCAFFE + pool("kernel_size: 2 round_mode: FLOOR"),
    "ignores num_layers without engine: CUDNN": MYCAFFE_MARK + SEQUENCE + lstm("num_layers: 2"),
    "k is not used": DATA + lrn("norm_region: WITHIN_CHANNEL k: 3"),
    "wholly outside": source("data", 1, 1, 4, 4) + pool("kernel_size: 1 stride: 2"),
    "ends as 2×3×3×2": DATA + pool(tops="data"),
    "ReLU does not read pooling_param": DATA + layer("ReLU", "pooling_param { pad: 1 }"),
    "16": MYCAFFE + lrn("local_size: 17"),
    "0.01": DATA + lrn("engine: CUDNN beta: 0.001"),
    "four input_dim values": 'input: "data" input_dim: 1 input_dim: 3\n' + layer("ReLU"),
    "belongs to no input": "input_dim: 1\n" + DATA,
    "needs a GPU": DATA + pool("pool: STOCHASTIC kernel_size: 2"),
    "STOCHASTIC pooling": DATA + layer("SPP", "spp_param { pyramid_height: 1 pool: STOCHASTIC }"),
    "from 0 to 1, not 1.5": DATA + layer("Dropout", "dropout_param { dropout_ratio: 1.5 }"),
    "divides by zero": DATA + layer("Dropout", "dropout_param { dropout_ratio: 1 }"),
    "is not below max": DATA + layer("Clip", "clip_param { min: 6 max: 0 }"),
    "only the first can get any": DATA + "".join(conv(tops=top, name="c") for top in "abc"),
    "In phase TRAIN: ": DATA + conv("num_output: 1", more="include { phase: TRAIN }"),
    "keeps the 3 channels": DATA
    + layer("ConvolutionDepthwise", "convolution_param { num_output: 6 kernel_size: 1 }"),
    # The layer above gives the blob its shape back on each pass, so Caffe gets through.
    "overwritten while it is read": DATA + layer("ReLU") + conv(bottoms="out", name="c"),
    "Caffe after 1.0": DATA + layer("PReLU", 'prelu_param { channel_shared: true filler { type: "msra" } }'),
}


@pytest.mark.parametrize("words", WARNINGS)
def test_what_is_accepted_but_surely_a_mistake_is_a_warning(words):
    net, problem = only_fault(WARNINGS[words])
    assert problem.severity is Severity.WARNING
    assert words in problem.message
    for fix in problem.fixes[:1]:
        assert not faults(with_fix(net, problem, fix))


PRIORS = layer("PriorBox", "prior_box_param { min_size: 2 }", "data data", "priors")
BOXES = DATA + PRIORS + source("boxes", 2, 252) + source("scores", 2, 126) + source("truth", 1, 1, 1, 8)
ERRORS = {
    "4 outputs cannot be split into 3": DATA + conv("num_output: 4 kernel_size: 1 group: 3"),
    "The 3 channels of data": DATA + conv("num_output: 5 kernel_size: 1 group: 2"),
    "needs convolution_param.num_output": DATA + conv("kernel_size: 1"),
    "dilated": DATA + conv("num_output: 1 kernel_size: 1 dilation: 2 engine: CUDNN"),
    "takes 1 top, but has 2": DATA + layer("ReLU", "loss_weight: 1", tops="a a"),
    "propagate_down has 2 values for 1 bottom;": DATA + layer("ReLU", "propagate_down: [true, true]"),
    "EuclideanLoss takes at most 4 axes": source("data", 1, 1, 1, 1, 2)
    + layer("EuclideanLoss", "", "data data"),
    "so it cannot run": DATA
    + layer("ReLU")
    + layer("SPP", "spp_param { pyramid_height: 2 }", "out", name="s"),
    "needs data_param.source": layer("Data", "data_param { batch_size: 1 }", ""),
    "Write param { lr_mult: … }": DATA + conv(more="blobs_lr: 1"),
    "Flatten away": DATA
    + source("gate", 2, 3, 1, 1)
    + layer("Scale", "scale_param { axis: 0 }", "data gate"),
    "BatchReindex needs at least 1 axis": source("data")
    + source("at", 5)
    + layer("BatchReindex", "", "data at"),
    'is written "InnerProduct"': DATA + "layer { type: INNER_PRODUCT include { min_level: 1 } }",
    "file_name": DATA + layer("HDF5Output", "", "data data", ""),
    "must give max": DATA + layer("Clip", "clip_param { min: 0 }"),
    "has lr_mult 2 here but 1 in b": DATA
    + conv(tops="a", more='param { name: "w" }')
    + conv(tops="b", more='param { name: "w" lr_mult: 1 }', name="b")
    + conv(tops="c", more='param { name: "w" lr_mult: 2 }'),
    "load that fork's caffe.proto": DATA + layer("Hotspot"),
    "layers is the old format": DATA + layer("ELU", "elu_param { alpha: 1 }").replace("layer", "layers"),
    "only in phase TRAIN": layer(
        "Input", "include { phase: TRAIN } input_param { shape { dim: 1 } }", "", "data"
    )
    + layer("Input", "include { phase: TEST } input_param { shape { dim: 1 } }", "", "other")
    + layer("ReLU"),
    "Two inputs are named a": 'input: ["a", "a"] input_shape: [{ dim: 1 }, { dim: 1 }]',
    "step_h and step_w must be given together": DATA + PRIORS.replace("min_size: 2", "min_size: 2 step_h: 8"),
    "63 prior boxes and 3 classes need 189": BOXES
    + layer("DetectionOutput", "detection_output_param { num_classes: 3 }", "boxes scores priors"),
    "63 prior boxes and 4 classes": BOXES
    + layer("MultiBoxLoss", "multibox_loss_param { num_classes: 4 }", "boxes scores priors truth"),
    "Interp can only crop": DATA + layer("Interp", "interp_param { zoom_factor: 2 pad_beg: 1 }"),
    "scale_h and scale_w must": DATA + layer("Upsample", "upsample_param { scale_h: 2 }"),
    "one scale for each batch item": DATA + source("a", 2, 4) + layer("Axpy", "", "a data data"),
    "need 12 channels": DATA
    + source("rois", 9, 5)
    + layer(
        "PSROIPooling", "psroi_pooling_param { output_dim: 3 group_size: 2 spatial_scale: 1 }", "data rois"
    ),
    "MyCaffe takes only one of": MYCAFFE
    + layer("Interp", "interp_param { zoom_factor: 2 shrink_factor: 2 }"),
    "MyCaffe needs a dropout_ratio": MYCAFFE + layer("Dropout", "dropout_param { dropout_ratio: 0 }"),
    "MyCaffe needs either": MYCAFFE_MARK + 'input: "a" input_dim: 1',
    "reads it too": MYCAFFE + layer("TanH") + layer("ReLU", tops="data"),
    "mask top only with engine: CAFFE": MYCAFFE + pool(tops="a b"),
    "max_stored_batches": DATA + layer("Debug", "debug_param { max_stored_batches: 0 }", "data data"),
    "must be 5×2": source("data", 5, 2, 3) + source("cont", 2, 5) + lstm(""),
}


@pytest.mark.parametrize("words", ERRORS)
def test_what_the_framework_refuses_is_one_error(words):
    _, problem = only_fault(ERRORS[words])
    assert problem.severity is Severity.ERROR
    assert words in problem.message


def test_a_mismatch_shows_both_shapes_and_where_the_branches_parted():
    text = source("data", 1, 3, 92, 92) + layer("ReLU", tops="stem", name="stem")
    text += conv("num_output: 4 kernel_size: 3 stride: 2", "stem", "a")
    text += pool("kernel_size: 3 stride: 2", "stem", "b", name="pool")
    text += (
        layer("Concat", "", "a b", "both") + layer("Eltwise", "", "both both") + pool(bottoms="out", tops="z")
    )
    _, problem = only_fault(text)
    for words in ("a (1×4×45×45)", "b (1×3×46×46)", "part after stem", "pool rounds up to 46×46"):
        assert words in problem.message


BLOCKS = """layer {
  name: "c"
  type: "Convolution"
  bottom: "data"
  top: "c"
  convolution_param {
    weight_filler {
      type: "xavier"
    }
    num_output: 4
    kernel_size: 3
  }
}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("    }\n", "", 10, "weight_filler block above num_output is never closed"),
        ("  }\n}\n", "  }\n", 2, "layer block is never closed"),
        ("layer {\n", "", 3, "type is in the wrong block"),
        ("  convolution_param {\n", "", 7, "weight_filler is in the wrong block"),
        ('  top: "c"\n', '}\n  top: "c"\n', 7, "line 15 closes nothing"),
        ("  }\n}\n", "  }\n}\n}\n", 15, "closes nothing"),
        ("layer {", "laye {", 2, "Did you mean layer?"),
        ("layer {", "layer @ {", 2, ""),
        ('top: "c"', 'top: ; "c"', 6, "top has no value"),
        ('top: "c"', '"top": "c"', 6, "A key was expected"),
        ('type: "Convolution"', 'typ: "Convolution"', 4, "Did you mean type?"),
    ],
)
def test_broken_structure_is_one_error_where_caffe_stops(right, wrong, line, words):
    net, problem = only_fault(DATA + BLOCKS.replace(right, wrong) + layer("ReLU", bottoms="c"))
    assert net.document.position(problem.start)[0] == line
    assert words in problem.message
    assert net.layers[-1].type_name == "ReLU"
    for fix in problem.fixes[:1]:
        assert not with_fix(net, problem, fix).problems


def test_a_top_that_several_layers_miss_is_not_rewired_unasked():
    _, problem = only_fault(source("Data", 1) + layer("ReLU") + layer("TanH", tops="b"))
    assert [(fix.title, fix.certain) for fix in problem.fixes] == [("Read Data", False)]


def test_no_fix_is_offered_that_would_miss_its_place():
    net = Snapshot.parse(DATA + layer("Concat", "concat_para { axis: 1 concat_dim: 1 }"))
    assert [bool(problem.fixes) for problem in net.problems] == [False, True]
    assert with_certain_fixes(net)[0].text == DATA + layer("Concat", "concat_param { axis: 1 }")
    net = Snapshot.parse(DATA + layer("Power", "power_param: 1 power: 2"))
    assert with_certain_fixes(net)[0].text == net.text


def test_a_forks_lines_are_named_but_are_no_faults():
    net = Snapshot.parse(DATA + layer("ReLU6") + pool("kernel_size: 2 ceil_mode: false", tops="b"))
    assert net.dialect is Dialect.FORKS
    assert [(p.severity, p.layer) for p in net.problems] == [(Severity.NOTE, 1), (Severity.NOTE, 2)]


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        (DATA + layer("relu"), Dialect.CAFFE),
        (DATA + layer("BatchNorm", "batch_norm_param { scale_bias: true }"), Dialect.FORKS),
        (DATA + layer("Mish"), Dialect.FORKS),
        (DATA + layer("Serf"), Dialect.MYCAFFE),
        (DATA + layer("ReLU", "include { phase: RUN }"), Dialect.MYCAFFE),
        ('layer \n{\n   type: "Relu"\n}\n', Dialect.MYCAFFE),
        ("base_lr: 0.1 type: ADAM", Dialect.MYCAFFE),
        ('item { name: "a" label: 1 }', Dialect.FORKS),
    ],
)
def test_detection(text, dialect):
    assert Snapshot.parse(text).dialect is dialect


def staged(rule):
    return layer("Input", f"include {{ {rule} }} input_param {{ shape {{ dim: 1 }} }}", "", "data") + layer(
        "ReLU"
    )


def test_a_bottom_that_needs_a_stage_names_it():
    net, problem = only_fault(staged('stage: "val"'))
    assert (problem.code, "stage val" in problem.message) == ("needs-stage", True)
    assert not net.viewed(state=State(stages=("val",))).problems
    assert not Snapshot.parse('state { stage: "val" }' + net.text).problems


@pytest.mark.parametrize(
    ("rule", "state", "met"),
    [
        ("min_level: 2", State(level=1), False),
        ("min_level: 2 max_level: 2", State(level=2), True),
        ('stage: "a" stage: "b"', State(stages=("a",)), False),
        ('not_stage: "a"', State(stages=("a",)), False),
        ("phase: TRAIN", State(Phase.TRAIN), True),
        ('phase: ALL min_level: 5 stage: "a"', State(), True),
        ("phase: NONE min_level: 5", State(), False),
    ],
)
def test_rules(rule, state, met):
    assert (Snapshot.parse(staged(rule), state=state).outcomes[0] is not None) is met


SOLVER = 'net: "a" lr_policy: "fixed" base_lr: 1 max_iter: 9 '


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SOLVER + 'train_net: "b"', "exactly one of"),
        (SOLVER + "test_iter: 5", "test_interval"),
        (SOLVER + 'test_net: "b"', "test_iter"),
        (SOLVER + 'type: "adam"', "Adam"),
        (SOLVER + 'type: "AdaGrad" momentum: 0.9', "takes no momentum"),
        (SOLVER.replace("fixed", "step"), "stepsize"),
        (SOLVER.replace('lr_policy: "fixed"', ""), "lr_policy"),
        (SOLVER + "weight_decay: 0,01", "decimal comma"),
        ('item { name: "a" label: 1 } item { name: "a" label: 2 }', "Two items"),
    ],
)
def test_solvers_and_label_maps(text, words):
    assert not Snapshot.parse(SOLVER).problems
    assert words in only_fault(text)[1].message


@pytest.mark.parametrize(
    "text",
    [
        layer("ReLU", "a: 1 " * 5000),
        "a: 1\n" * 5000,
        layer("ReLU", "," * 5000),
        source("data", *[-1] * 5000),
        layer("Silence", "", " ".join(f"b{index}" for index in range(5000)), ""),
    ],
    ids=["keys", "top level", "commas", "sizes", "bottoms"],
)
def test_a_flood_of_faults_in_one_place_is_cut_short(text):
    assert 0 < len(errors(Snapshot.parse(text))) < 600


def test_thousands_of_faulty_layers_are_all_told():
    text = DATA + "".join(layer("ReLU", f"key{index}: 1", tops=f"b{index}") for index in range(2000))
    assert len(errors(Snapshot.parse(text))) == 2000
