import pytest

from params.net.snapshot import Snapshot
from params.rewrites.convert import convert
from params.rewrites.deploy import deploy
from params.schema.dialect import Dialect
from params.syntax.patch import EditError
from tests.params.rewrites.porting_support import INPUT, errors, layer, result, sizes
from tests.shared import CORPUS, needs_shared

CAFFE, FORKS, MYCAFFE = Dialect
MARK = "enable_memory_stats: false\n"
ZEROS = 'weight_filler { type: "constant" } bias_filler { type: "constant" }'
XAVIER = 'weight_filler { type: "xavier" } bias_filler { type: "constant" value: 0.1 }'
STEPS = layer("in", "Input", tops="data cont", more=sizes((5, 1, 3), (5, 1)))


def net(kind, more=""):
    if kind in ("LSTM", "Lstm"):
        return STEPS + layer("x", kind, "data cont", more=more)
    if kind.endswith("Loss"):
        return INPUT + layer("x", kind, "data data", more=more)
    return (
        layer("x", kind, tops="x y", more=more)
        if "Data" in kind
        else INPUT + layer("x", kind, "data", more=more)
    )


def pooling(more):
    return f"pooling_param {{ kernel_size: 3 {more} }}".replace("  ", " ")


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("LRN", "", "lrn_param { alpha: 1 k: 1 }"),
        ("LRN", "lrn_param { alpha: 1e-4 k: 2f }", "lrn_param { alpha: 1e-4 k: 2 }"),
        (
            "InnerProduct",
            "inner_product_param { num_output: 010 }",
            f"inner_product_param {{ num_output: 8 {ZEROS} }}",
        ),
        (
            "InnerProduct",
            "inner_product_param { num_output: 0x10 bias_term: f weight_filler { value: 1 } }",
            "inner_product_param { num_output: 16 bias_term: false weight_filler { value: 1 "
            'type: "constant" } }',
        ),
        (
            "PReLU",
            'prelu_param { filler { type: "uniform" } }',
            'prelu_param { filler { type: "uniform" std: 0.5 } }',
        ),
        ("Pooling", pooling("round_mode: FLOOR pool: 1"), pooling("reshape_algorithm: ONNX pool: AVE")),
        ("Pooling", pooling("ceil_mode: false"), pooling("reshape_algorithm: ONNX")),
        ("Pooling", pooling("ceil_mode: true"), pooling("")),
        ("Reshape", "reshape_param < shape:{dim:[0, -1]}, >", "reshape_param { shape { dim: 0 dim: -1 } }"),
        ("SPP", "spp_param { pyramid_height: 1 pool: AVE }", "spp_param { pyramid_height: 1 method: AVE }"),
        ("BatchNorm", "", "batch_norm_param { engine: CAFFE }"),
        ("ReLU", "relu_param { negative_slope:1 ; }", "relu_param { negative_slope: 1  }"),
        ("Slice", "slice_param { slice_dim: 0 }", "slice_param { axis: 0 }"),
        ("Scale", "scale_param { axis: 1 filler { value: 1 } }", "scale_param { }"),
        ("Normalize", "norm_param { }", "normalization2_param { }"),
        (
            "SigmoidCrossEntropyLoss",
            "loss_param { ignore_label: 2 }",
            "loss_param { ignore_label: 2 normalization: BATCH_SIZE }",
        ),
        ("SigmoidCrossEntropyLoss", "loss_param { normalize: true }", "loss_param { normalization: VALID }"),
        (
            "ImageData",
            r'image_data_param { source: "a\\b" batch_size: 2 }',
            r'image_data_param { } data_param { source: "a\b" batch_size: 2 } '
            r"transform_param { color_order: BGR }",
        ),
        (
            "Data",
            "data_param { batch_size: 2 } transform_param { expand_param { } }",
            "data_param { batch_size: 2 backend: IMAGEDB } "
            "transform_param { color_order: BGR expansion_param { option { active: true } prob: 1 } }",
        ),
    ],
)
def test_to_mycaffe(kind, old, new):
    converted, _ = result(convert, net(kind, old), MYCAFFE)
    assert converted == MARK + net(kind, new)
    assert Snapshot.parse(converted).dialect is MYCAFFE


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("LRN", "lrn_param { local_size: 011 }", "lrn_param { local_size: 11 alpha: 0.0001 k: 2 }"),
        ("LRN", 'lrn_param { alpha: "1" k: 0,5 k: 7 engine: CUDNN }', "lrn_param { alpha: 1 k: 0.5 }"),
        (
            "Convolution",
            "convolution_param { num_output: 011 kernel_size: 1 cudnn_enable_tensor_cores: True }",
            f"convolution_param {{ num_output: 11 kernel_size: 1 {XAVIER} }}",
        ),
        (
            "PReLU",
            "prelu_param { filler { type: uniform } }",
            'prelu_param { filler { type: "uniform" min: -1 } }',
        ),
        ("Pooling", pooling("reshape_algorithm: ONNX"), pooling("round_mode: FLOOR")),
        ("Pooling", pooling("round_mode: FLOOR kernel_size: 5 dilation: 2"), pooling("")),
        ("Pooling", pooling("global_pooling: True"), "pooling_param { global_pooling: True }"),
        ("Scale", "scale_param { axis: 0 bias_term: TRUE }", "scale_param { bias_term: true }"),
        ("Slice", "slice_param { axis: 1 slice_dim: 0 }", "slice_param { axis: 1 }"),
        ("BatchNorm", "batch_norm_param { scale_bias: True engine: CAFFE }", "batch_norm_param { }"),
        ("ReLU", "include { phase: TEST } include { phase: RUN } phase: NONE", "include { phase: TEST }"),
        ("ReLU", "include { phase: ALL }", "include { }"),
        (
            "LSTM",
            f"recurrent_param {{ num_output: 2 num_layers: 3 {ZEROS} }}",
            f"recurrent_param {{ num_output: 2 {ZEROS} }}",
        ),
        ("SigmoidCrossEntropyLoss", "loss_param { normalize: False }", "loss_param { normalization: VALID }"),
        (
            "ImageData",
            r"data_param { source: a\b batch_size: 2 } image_data_param { batch_size: 9 is_color: False }",
            r'image_data_param { is_color: False source: "a\\b" batch_size: 2 }',
        ),
        (
            "Data",
            "data_param { source: a batch_size: 2 } "
            "transform_param { color_order: BGR resize_param { height: 5 } }",
            'data_param { source: "a" batch_size: 2 backend: LMDB } transform_param { }',
        ),
    ],
)
def test_to_caffe(kind, old, new):
    assert result(convert, MARK + net(kind, old), CAFFE)[0] == net(kind, new)


@pytest.mark.parametrize(
    ("source", "text", "reason"),
    [
        (CAFFE, net("Python"), "no layer type Python"),
        (CAFFE, net("Scale", "scale_param { axis: 2 }"), "no counterpart for axis: 2"),
        (CAFFE, INPUT + layer("a b", "ReLU", "data"), "cannot read a space"),
        (CAFFE, net("ReLU", "mystery: 1"), "does not read mystery"),
        (MYCAFFE, net("Mish"), "no layer type Mish"),
        (MYCAFFE, net("Normalize"), "no layer type Normalize"),
        (MYCAFFE, net("Softmax", "softmax_param { algorithm: LOG }"), "algorithm: LOG"),
        (MYCAFFE, net("Reduction", "reduction_param { operation: MAX }"), "operation: MAX"),
        (MYCAFFE, net("LSTM", "recurrent_param { num_output: 2 engine: CUDNN }"), "On cuDNN"),
        (MYCAFFE, net("LSTM", "recurrent_param { num_output: 2 batch_first: True }"), "batch_first"),
        (MYCAFFE, net("ReLU", "include { phase: RUN }"), "no RUN phase"),
        (MYCAFFE, net("ImageData", "data_param { batch_size: 1 }"), "gives RGB"),
        (MYCAFFE, net("Data", "transform_param { use_imagedb_mean: True }"), "use_imagedb_mean"),
        (MYCAFFE, net("Pooling", "pooling_param { kernel_size: 12 }"), "x: "),
        (MYCAFFE, "type: ADAMW", "type: ADAMW"),
    ],
)
def test_what_would_change_the_meaning_is_refused(source, text, reason):
    with pytest.raises(EditError, match=reason):
        convert(Snapshot.parse(text, source), CAFFE if source is MYCAFFE else MYCAFFE)


def test_scale_bias_becomes_a_layer():
    text = MARK + net("BatchNorm", "include { phase: TEST } batch_norm_param { scale_bias: True }")
    converted, notes = result(convert, text, CAFFE)
    assert converted == net("BatchNorm", "include { phase: TEST } batch_norm_param { }") + (
        'layer {\n  name: "x_scale"\n  type: "Scale"\n  bottom: "x"\n  top: "x"\n'
        "  include {\n    phase: TEST\n  }\n  scale_param {\n    bias_term: true\n  }\n}\n"
    )
    assert "only the converted weights fill" in notes


def test_a_net_that_only_seems_to_be_caffes_does_not_pass_for_converted():
    with pytest.raises(EditError, match="set its dialect to MyCaffe"):
        convert(Snapshot.parse(net("Data", "transform_param { color_order: RGB }"), CAFFE), CAFFE)


def test_layout_and_comments_survive():
    text = "\ufeffname: N # \udcd6\r\nlayers \r\n{\r\n   type: RELU # r\r\n   blobs_lr: 1 # dead\r\n}\r\n"
    converted, notes = result(convert, text, CAFFE, dialect=MYCAFFE)
    assert converted == 'name: "N" # \udcd6\r\nlayer \r\n{\r\n   type: "ReLU" # r\r\n   # dead\r\n}\r\n'
    assert "blobs_lr" in notes


def test_between_caffe_and_its_forks():
    forked = net("Pooling", pooling("stride: 0x2 ceil_mode: false"))
    assert result(convert, forked, CAFFE)[0] == net("Pooling", pooling("stride: 0x2 round_mode: FLOOR"))
    rewrite = convert(Snapshot.parse(net("LRN")), FORKS)
    assert (rewrite.edits, rewrite.dialect) == ([], FORKS)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ('net: "a"\nsolver_type: ADAM\nlr_policy: "fixed"\nsolver_mode: CPU\nmax_iter: 9\n', MYCAFFE),
        ("net: a\ntype: adam\n", CAFFE),
    ],
)
def test_a_solver_keeps_every_value(text, target):
    before = Snapshot.parse(text)
    after = Snapshot.parse(before.edited(convert(before, target).edits).text)
    assert (after.dialect, errors(after), after.contents.top_level.type) == (target, [], "Adam")
    for key in (
        "base_lr",
        "lr_policy",
        "gamma",
        "stepsize",
        "max_iter",
        "weight_decay",
        "snapshot",
        "rms_decay",
    ):
        assert getattr(after.contents.top_level, key) == getattr(before.contents.top_level, key)


@needs_shared
@pytest.mark.parametrize("name", ["lenet_train_test", "alexnet_cifar_train_val", "resnet56_cifar_train_val"])
def test_mycaffes_own_nets_are_ported(name):
    training = Snapshot.open(
        CORPUS / "MyCaffe__MyCaffe" / f"app__{name}.prototxt", shapes={"data": (1, 3, 32, 32)}
    )
    deployed = Snapshot.parse(training.edited(deploy(training).edits).text)
    ported = Snapshot.parse(deployed.edited(convert(deployed, CAFFE).edits).text)
    assert (deployed.dialect, ported.dialect, errors(ported)) == (MYCAFFE, CAFFE, [])
    assert ported.outcomes[-1].tops == ((1, 10),)


@pytest.mark.parametrize("colon", ["\v: ", "\r: ", " \v: "])
def test_two_faults_of_layout_in_one_place(colon):
    net = Snapshot.parse(INPUT.replace(": ", colon, 1))
    assert net.apply(convert(net, Dialect.MYCAFFE)).problems == []
