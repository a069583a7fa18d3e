"""Mistakes that Caffe accepts. The verdicts on gradients, zero weights and constants are real Caffe's."""

import pytest

from params.net.checks.paths import missing_nets
from params.net.snapshot import Snapshot
from params.rewrites.fixing import fix_problems
from params.rewrites.values import set_fields
from tests.params.net.support import conv, faults, layer, source, with_fix
from tests.shared import DATA

CASES = DATA / "cases"
XAVIER = 'weight_filler { type: "xavier" }'
FROZEN = "param { lr_mult: 0 } param { lr_mult: 0 }"
FEED = source("data", 4, 3, 4, 4) + source("label", 4)


def dense(bottom, top, fillers=XAVIER, more=""):
    return layer("InnerProduct", f"inner_product_param {{ num_output: 6 {fillers} }} {more}", bottom, top)


def loss(bottom):
    return layer("SoftmaxWithLoss", "", f"{bottom} label", "loss")


def codes(net):
    return [problem.code for problem in faults(net)]


def check(text, code):
    """The net has this warning alone, which `--fix` leaves and each fix mends. With None, it has none."""
    net = Snapshot.parse(text)
    assert codes(net) == ([code] if code else [])
    assert not fix_problems(net).edits
    for problem in faults(net):
        for fix in problem.fixes:
            assert codes(with_fix(net, problem, fix)) == []
    return net


@pytest.mark.parametrize(
    ("name", "code", "words", "has_fix"),
    [
        ("no_filler", "zero-weights", "weights of c, f start at 0 and stay there", True),
        ("power_in_place", "wrong-gradient", "wrong gradients", True),
        ("dummy_dropout_in_place", "overwritten-constant", "does not refill", True),
        ("bilinear_no_group", "mixed-channels", "all output channels are equal", True),
        ("bn_stats_false_in_deploy", "batch-statistics", "by its own batch", True),
        ("solver_no_gamma", "rate-collapses", "from 0.1 to 0 at iteration 2", True),
        ("solver_multistep_stepsize", "rate-never-changes", "never changes", True),
        ("ssd_ok", "raw-scores", "not probabilities", True),
    ],
)
def test_cases(name, code, words, has_fix):
    [problem] = faults(check((CASES / f"{name}.prototxt").read_text(), code))
    assert words in problem.message
    assert bool(problem.fixes) == has_fix


STEPS = {
    "relu": ("ReLU", ""),
    "leaky": ("ReLU", "relu_param { negative_slope: 0.2 }"),
    "mirror": ("ReLU", "relu_param { negative_slope: -0.5 }"),
    "sigmoid": ("Sigmoid", ""),
    "tanh": ("TanH", ""),
    "elu": ("ELU", ""),
    "exp": ("Exp", ""),
    "log": ("Log", "log_param { shift: 9 }"),
    "bnll": ("BNLL", ""),
    "softmax": ("Softmax", ""),
    "prelu": ("PReLU", ""),
    "linear": ("Power", "power_param { scale: 3 shift: -1 }"),
    "square": ("Power", "power_param { power: 2 }"),
    "cube": ("Power", "power_param { power: 3 }"),
    "dropout": ("Dropout", ""),
    "norm": ("BatchNorm", ""),
    "scale": ("Scale", "scale_param { filler { value: 2 } bias_term: true bias_filler { value: 0.5 } }"),
    "bias": ("Bias", "bias_param { filler { value: 0.5 } }"),
    "mvn": ("MVN", ""),
    "lrn": ("LRN", "lrn_param { local_size: 3 alpha: 3 }"),
    "flatten": ("Flatten", ""),
}


def chain(steps):
    """A net that trains through these steps. One that ends in ! works in place."""
    text, blob = FEED + conv(f"num_output: 4 kernel_size: 3 {XAVIER}", tops="c"), "c"
    for number, step in enumerate(steps.split()):
        top = blob if step.endswith("!") else f"b{number}"
        text += layer(*STEPS[step.removesuffix("!")], blob, top, f"step{number}")
        blob = top
    return text + dense(blob, "f") + loss("f")


WRONG_GRADIENTS = [
    "linear!",
    "square!",
    "cube!",
    "log!",
    "bnll!",
    "mirror!",
    "sigmoid dropout!",
    "tanh! dropout!",
    "elu! dropout!",
    "exp scale!",
    "softmax bias!",
    "cube scale!",
    "relu! norm!",
    "relu! scale!",
    "relu! sigmoid!",
    "leaky! bias!",
    "tanh leaky!",
    "mvn relu!",
    "lrn norm!",
    "sigmoid flatten dropout!",
    "relu! dropout! norm!",
]
RIGHT_GRADIENTS = [
    "relu!",
    "leaky!",
    "elu!",
    "exp!",
    "softmax!",
    "prelu!",
    "linear",
    "norm! scale! relu!",
    "relu! dropout!",
    "relu norm!",
    "relu! tanh!",
    "relu! prelu!",
    "prelu! norm!",
    "tanh relu!",
    "sigmoid! leaky!",
    "lrn relu!",
    "sigmoid prelu!",
    "square scale!",
    "relu! flatten dropout!",
    "sigmoid dropout",
]


@pytest.mark.parametrize("steps", WRONG_GRADIENTS)
def test_work_in_place_that_spoils_a_gradient(steps):
    check(chain(steps), "wrong-gradient")
    check(chain(steps).replace(loss("f"), ""), None)


@pytest.mark.parametrize("steps", RIGHT_GRADIENTS)
def test_work_in_place_that_is_safe(steps):
    check(chain(steps), None)


def test_a_gradient_that_nothing_uses_may_be_wrong():
    text = FEED + layer(*STEPS["linear"], "data", "data") + dense("data", "f") + loss("f")
    check(text, None)
    check("force_backward: true\n" + text, "wrong-gradient")


PRODUCT = FEED + dense("data", "a") + dense("data", "b")
PRODUCT += layer("Eltwise", "eltwise_param { operation: PROD }", "a b", "a") + loss("a")
VIEW = layer("Flatten", "", "c", "flat") + layer("TanH", "", "flat", "flat") + dense("flat", "f")
SHARED_HEAD = FEED + conv(f"num_output: 4 kernel_size: 3 {XAVIER}", tops="c")
SHARED_TAIL = layer("Eltwise", "", "f g", "sum") + loss("sum")
READ_BEFORE = SHARED_HEAD + dense("c", "g") + VIEW + SHARED_TAIL
READ_AFTER = SHARED_HEAD + VIEW + dense("c", "g") + SHARED_TAIL


def test_products_and_shared_memory():
    check(PRODUCT, "wrong-gradient")
    check(READ_BEFORE, "wrong-gradient")
    check(READ_AFTER, "overwritten-input")


def dummy(filler):
    return layer("DummyData", f"dummy_data_param {{ shape {{ dim: 2 dim: 8 }} {filler} }}", "", "k")


ONES = dummy("data_filler { value: 1 }")
CONSTANTS = [
    (ONES + layer(*STEPS["linear"], "k", "k"), "overwritten-constant"),
    (ONES + layer("Flatten", "", "k", "v") + layer("TanH", "", "v", "v"), "overwritten-constant"),
    (
        layer("Parameter", "parameter_param { shape { dim: 2 } }", "", "k") + layer("Exp", "", "k", "k"),
        "overwritten-constant",
    ),
    (ONES + layer("ReLU", "", "k", "k"), None),
    (ONES + layer("TanH", "", "k", "v"), None),
    (dummy("") + layer("Dropout", "", "k", "k"), None),
]


@pytest.mark.parametrize(("text", "code"), CONSTANTS)
def test_constants(text, code):
    check(text, code)


def test_random_data_is_refilled():
    check(dummy('data_filler { type: "gaussian" }') + layer("TanH", "", "k", "k"), None)


def hidden(first, between, second=XAVIER, more=""):
    steps = "".join(layer(*STEPS[step], "a", "a", step) for step in between.split())
    return FEED + dense("data", "a", first, more) + steps + dense("a", "b", second) + loss("b")


ZERO_SCALE = layer("Scale", "scale_param { filler { value: 0 } bias_term: true }", "a", "s")
STARTS = [
    (hidden("", "relu"), "zero-weights"),
    (FEED + dense("data", "a", "") + layer("AbsVal", "", "a", "b") + loss("b"), "zero-weights"),
    (FEED + dense("data", "a", "") + layer(*STEPS["square"], "a", "b") + loss("b"), "zero-weights"),
    (
        FEED + dense("data", "a", "") + layer("PReLU", "prelu_param { filler {} }", "a", "b") + loss("b"),
        "zero-weights",
    ),
    (hidden("", "prelu"), None),
    (hidden("", "norm relu"), "zero-weights"),
    (hidden("", "tanh", ""), "zero-weights"),
    (hidden("", "", ""), "zero-weights"),
    (hidden("bias_filler { value: -1 }", "relu"), "zero-weights"),
    (hidden('weight_filler { type: "uniform" max: 0 }', "relu"), "zero-weights"),
    (hidden('weight_filler { type: "gaussian" sparse: 0 }', "relu"), "zero-weights"),
    (hidden("", "tanh", more=FROZEN), "zero-weights"),
    (FEED + dense("data", "a") + dense("a", "b", "", FROZEN) + loss("b"), "zero-weights"),
    (FEED + dense("data", "a") + ZERO_SCALE + layer("ReLU", "", "s", "s") + loss("s"), "zero-weights"),
    (hidden("", "sigmoid", ""), "equal-channels"),
    (hidden("weight_filler { value: 0.1 }", "tanh", "weight_filler { value: 0.1 }"), "equal-channels"),
    (hidden("", "tanh"), None),
    (hidden("", "leaky"), None),
    (hidden("bias_filler { value: 0.1 }", "relu"), None),
    (hidden(XAVIER, "relu", ""), None),
    (FEED + dense("data", "a", "") + loss("a"), None),
    (FEED + dense("data", "a") + ZERO_SCALE + layer("Eltwise", "", "a s", "r") + loss("r"), None),
]


@pytest.mark.parametrize(("text", "code"), STARTS)
def test_fillers(text, code):
    check(text, code)
    check(text[: text.index('layer { name: "softmaxwithloss')], None)


def test_a_backbone_without_fillers_under_a_new_head_is_for_fine_tuning():
    backbone = FEED + dense("data", "a0", "")
    for number in range(4):
        backbone += layer("ReLU", "", f"a{number}", f"a{number}") + dense(f"a{number}", f"a{number + 1}", "")
    check(backbone + dense("a4", "b") + loss("b"), None)
    check(backbone + dense("a4", "b", "") + loss("b"), "zero-weights")


def test_findings_follow_edits_that_leave_the_wiring():
    net = check(hidden("", "relu"), "zero-weights")
    leaky = net.apply(set_fields(net, "relu", {"relu_param.negative_slope": 0.1}))
    assert leaky.wiring is net.wiring
    assert codes(leaky) == []
    assert codes(leaky.apply(set_fields(leaky, "relu", {"relu_param.negative_slope": 0}))) == ["zero-weights"]


def normalised(settings, batch=4):
    feed = source("data", batch, 3) + source("label", batch)
    return feed + dense("data", "a") + layer("BatchNorm", settings, "a", "a") + loss("a")


IN_TEST = layer("Accuracy", "include { phase: TEST }", "a label", "accuracy")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (normalised("") + IN_TEST, None),
        (normalised("batch_norm_param { use_global_stats: false }"), None),
        (normalised("batch_norm_param { use_global_stats: false }") + IN_TEST, "batch-statistics"),
        (normalised("batch_norm_param { use_global_stats: true }"), "unset-statistics"),
        (normalised("phase: TEST"), "unset-statistics"),
        (normalised("include { phase: TEST }"), "unset-statistics"),
        (normalised("batch_norm_param { moving_average_fraction: 0 }"), "batch-statistics"),
        (normalised("", batch=1), "batch-statistics"),
        (source("data", 1, 3) + layer("BatchNorm", "phase: TRAIN"), "batch-statistics"),
        (source("data", 1, 3) + layer("BatchNorm"), None),
    ],
)
def test_statistics(text, code):
    check(text, code)


SCHEDULES = [
    ('"step" stepsize: 40 gamma: 0.1', None),
    ('"step" stepsize: 40 gamma: 1', "rate-never-changes"),
    ('"step" stepsize: 400 gamma: 1', None),
    ('"step" stepsize: 400 gamma: 0.1', "rate-never-changes"),
    ('"step" stepsize: 40 gamma: 10', "rate-grows"),
    ('"step" stepsize: 40 gamma: -0.1', "rate-grows"),
    ('"step" stepsize: 2 gamma: 0.1', "rate-collapses"),
    ('"step" stepsize: 40 stepvalue: 50 gamma: 0.1', "rate-skips-step"),
    ('"multistep" stepvalue: 50 stepvalue: 100 gamma: 0.1', None),
    ('"multistep" stepvalue: 50', "rate-collapses"),
    ('"multistep" stepvalue: 500 gamma: 0.1', "rate-never-changes"),
    ('"multistep" stepvalue: 50 stepvalue: 500 gamma: 0.1', "rate-skips-step"),
    ('"multistep" stepvalue: 80 stepvalue: 50 gamma: 0.1', "rate-skips-step"),
    ('"multistep" stepvalue: 50 stepvalue: 50 gamma: 0.1', "rate-skips-step"),
    ('"multistep" stepvalue: 0 gamma: 0.1', "rate-skips-step"),
    ('"exp" gamma: 0.99', None),
    ('"exp" gamma: 0.1', "rate-collapses"),
    ('"exp"', "rate-collapses"),
    ('"inv" gamma: 0.0001 power: 0.75', None),
    ('"inv" gamma: 0.0001', "rate-never-changes"),
    ('"inv" power: 0.75', "rate-never-changes"),
    ('"inv" gamma: -0.001 power: 0.75', "rate-grows"),
    ('"poly" power: 0.9', None),
    ('"poly"', "rate-never-changes"),
    ('"poly" power: -1', "rate-grows"),
    ('"sigmoid" stepsize: 50 gamma: -0.1', None),
    ('"sigmoid" stepsize: 50 gamma: 0.1', "rate-grows"),
    ('"sigmoid" stepsize: 50', "rate-never-changes"),
    ('"fixed" momentum: 0.9', None),
    ('"fixed" momentum: 1', "bad-momentum"),
    ('"fixed" momentum: -0.9', "bad-momentum"),
    ('"fixed" type: "Adam" momentum: 0.9 momentum2: 1', "bad-momentum"),
    ('"fixed" clip_gradients: 0', "rate-collapses"),
]


@pytest.mark.parametrize(("settings", "code"), SCHEDULES)
def test_solvers(settings, code):
    check(f'net: "n" base_lr: 0.1 max_iter: 100 lr_policy: {settings}', code)


def test_a_solver_without_a_rate():
    check('net: "n" max_iter: 100 lr_policy: "fixed"', "rate-collapses")


@pytest.mark.parametrize(
    ("name", "fixes"),
    [("net.prototxt", None), ("models/a/net.prototxt", None), ("other/net.prototxt", 1), ("gone", 0)],
)
def test_a_solvers_net_is_sought_from_its_folder_upwards(tmp_path, name, fixes):
    folder = tmp_path / "models" / "a"
    folder.mkdir(parents=True)
    (folder / "net.prototxt").touch()
    problems = missing_nets(Snapshot.parse(f'net: "{name}" base_lr: 1').contents, folder / "solver.prototxt")
    assert [len(problem.fixes) for problem in problems] == ([] if fixes is None else [fixes])


def images(path):
    return layer("ImageData", f'image_data_param {{ source: "{path}" batch_size: 1 }}', "", "data label")


def test_the_windows_path_case():
    net = Snapshot.open(CASES / "windows_path.prototxt")
    [problem] = net.problems
    assert r"\n, \t into control characters" in problem.message
    fixed = [with_fix(net, problem, fix).layers[0].parameter.image_data_param for fix in problem.fixes]
    assert [each.source for each in fixed] == [r"D:\nets\train.txt", "D:/nets/train.txt"]


@pytest.mark.parametrize("name", ["a", "bin", "faces", "run", "val", "2017", "101", "0", "x64", "u0041"])
def test_each_escape_in_a_path(name):
    [problem] = faults(check(images(f"data\\{name}"), "path-escape"))
    assert problem.fixes


@pytest.mark.parametrize("path", [r"D:\\nets\\train.txt", "D:/nets/train.txt", r"\344\270\255/list.txt"])
def test_paths_that_are_right(path):
    check(images(path), None)


def detector():
    net = Snapshot.open(CASES / "ssd_ok.prototxt")
    return with_fix(net, faults(net)[0], faults(net)[0].fixes[0]).text


def test_a_softmax_over_other_values_than_the_classes():
    check(detector().replace("dim: 21", "dim: 12"), "class-count")
    check(detector().replace("axis: 2", "axis: 1"), "class-count")


def test_an_evaluation_of_other_classes():
    evaluate = layer("DetectionEvaluate", "detection_evaluate_param { num_classes: 8 }", "out truth", "map")
    check(detector() + source("truth", 1, 1, 2, 8) + evaluate, "class-count")


@pytest.mark.parametrize(
    ("stated", "scores", "offsets", "code"),
    [(21, 21, 84, None), (21, 21, 8, None), (3, 21, 84, "class-count"), (3, 3, 84, "class-count")],
)
def test_faster_rcnn_states_its_classes_three_times(stated, scores, offsets, code):
    script = f"""python_param {{ module: "m" layer: "L" param_str: "'num_classes': {stated}" }}"""
    text = source("data", 1, 3) + layer("Python", script)
    for name, outputs in (("cls_score", scores), ("bbox_pred", offsets)):
        text += layer("InnerProduct", f"inner_product_param {{ num_output: {outputs} }}", "data", name, name)
    check(text, code)


def test_a_fix_follows_an_edit_that_leaves_the_warning_as_it_is():
    settings = "convolution_param { num_output: 3 kernel_size: 2 stride: 2 bias_term: false }"
    upsampling = layer("Deconvolution", f"param {{ lr_mult: 0 }} {settings}", "data", "up", "up")
    net = Snapshot.parse(FEED + upsampling + dense("up", "f") + loss("f"))
    assert [(problem.code, problem.fixes) for problem in faults(net)] == [("zero-weights", ())]
    grouped = net.apply(set_fields(net, "up", {"convolution_param.group": 3}))
    assert [len(problem.fixes) for problem in faults(grouped)] == [1]


def test_a_v0_net_without_fillers_gets_the_warning_too():
    text = 'input: "data" input: "label" input_dim: [4, 3, 4, 4, 4, 1, 1, 1]'
    for name, bottom in (("a", "data"), ("b", "a")):
        own = f'name: "{name}" type: "innerproduct" num_output: 6'
        text += f' layers {{ layer {{ {own} }} bottom: "{bottom}" top: "{name}" }}'
    text += ' layers { layer { name: "loss" type: "softmax_loss" } bottom: "b" bottom: "label" }'
    assert "zero-weights" in codes(Snapshot.parse(text))
