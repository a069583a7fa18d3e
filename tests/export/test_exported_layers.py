"""Types and settings that the cases from real Caffe lack: those of forks and MyCaffe, and dynamic batches."""

import numpy as np
import pytest

from compute.device import Device
from compute.errors import ComputeError
from compute.export.context import exporter
from compute.export.exporting import export_net
from compute.export.layers.detection import detections_only
from compute.export.options import DEFAULT_OPSET, NEWEST_OPSET, OLDEST_OPSET
from compute.job import Job
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from tests.compute.nets import assert_close, blobs_of, input_layer, layer, noise, stored
from tests.export.models import assert_file_agrees, export, one_layer, operators, run_file

CAFFE, FORKS, MYCAFFE = Dialect.CAFFE, Dialect.FORKS, Dialect.MYCAFFE
IMAGES = (2, 4, 6, 4)
OPSETS = pytest.mark.parametrize("opset", [OLDEST_OPSET, DEFAULT_OPSET, NEWEST_OPSET])
# Each has a dialect, a type, its settings, and its bottoms' shapes unless it has one bottom of IMAGES.
LAYERS = [
    *((FORKS, kind, "") for kind in ("SELU", "HardSwish", "Mish", "SiLU", "SoftPlus", "GELU", "ReLU6")),
    *((MYCAFFE, kind, "") for kind in ("Serf", "LeCun", "GSL")),
    (MYCAFFE, "GELU", "gelu_param { enable_bert_version: true }"),
    (FORKS, "ReLU6", "relu6_param { negative_slope: 0.1 }"),
    (CAFFE, "Swish", "swish_param { beta: 1.5 }"),
    (CAFFE, "Clip", "clip_param { min: -1 max: 2 }"),
    (CAFFE, "PReLU", ""),  # as many channels as columns
    (FORKS, "Dropout", "dropout_param { dropout_ratio: 0.3 scale_train: false }"),
    (MYCAFFE, "Softmax", "softmax_param { algorithm: LOG axis: 2 }"),
    (CAFFE, "Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 3 stride: 2 }"),
    (CAFFE, "Pooling", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 round_mode: FLOOR }"),
    (MYCAFFE, "Pooling", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 }"),
    (MYCAFFE, "Pooling", "pooling_param { pool: MAX kernel_size: 3 stride: 2 }"),
    (MYCAFFE, "LRN", "lrn_param { local_size: 3 alpha: 0.5 k: 2 }"),
    (MYCAFFE, "LRN", "lrn_param { local_size: 3 alpha: 0.5 k: 2 norm_region: WITHIN_CHANNEL }"),
    (CAFFE, "LRN", "lrn_param { local_size: 3 beta: -0.5 k: 2 }"),
    (CAFFE, "SPP", "spp_param { pyramid_height: 2 }"),
    (MYCAFFE, "BatchNorm", ""),
    (FORKS, "BatchNorm", "batch_norm_param { scale_bias: true }"),
    (FORKS, "BN", "bn_param { bn_mode: INFERENCE }"),
    (FORKS, "BN", "bn_param { bn_mode: LEARN }"),
    (FORKS, "BN", "bn_param { frozen: true slope_filler { value: 1 } }"),
    (FORKS, "L2Norm", ""),
    (FORKS, "Normalize", "norm_param { across_spatial: false channel_shared: false }"),
    (FORKS, "Normalize", "norm_param { across_spatial: true channel_shared: true }"),
    (FORKS, "ConvolutionDepthwise", "convolution_param { num_output: 4 kernel_size: 3 pad: 1 }"),
    (FORKS, "Permute", "permute_param { order: 0 order: 2 order: 3 order: 1 }"),
    (FORKS, "Transpose", "transpose_param { dim: 0 dim: 3 dim: 1 dim: 2 }"),
    (FORKS, "Reverse", "reverse_param { axis: 2 }"),
    (FORKS, "Flip", "flip_param { flip_height: true }"),
    (FORKS, "Reorg", "reorg_param { stride: 2 }"),
    (FORKS, "Reorg", "reorg_param { stride: 2 reverse: true }", (2, 8, 3, 5)),
    (FORKS, "ShuffleChannel", "shuffle_channel_param { group: 2 }", (2, 6, 3, 3)),
    (FORKS, "Axpy", "", (2, 4, 1, 1), IMAGES, IMAGES),
    (FORKS, "Interp", "interp_param { height: 9 width: 11 pad_beg: -1 }"),
    (FORKS, "Interp", "interp_param { shrink_factor: 2 }"),
    (FORKS, "Interp", "", IMAGES, (2, 1, 7, 9)),
    (FORKS, "Upsample", "upsample_param { scale: 3 }"),
    (CAFFE, "Crop", "crop_param { offset: 1 }", IMAGES, (2, 1, 3, 2)),
    (CAFFE, "ArgMax", "argmax_param { top_k: 3 out_max_val: true }"),
    (MYCAFFE, "ArgMax", "argmax_param { axis: 1 operation: MIN }"),
    (MYCAFFE, "ArgMax", "argmax_param { axis: 1 top_k: 2 operation: MIN }"),
    (MYCAFFE, "Eltwise", "eltwise_param { operation: DIV }", IMAGES, IMAGES),
    (MYCAFFE, "Eltwise", "eltwise_param { operation: SUB coeff: 2 coeff: 3 }", IMAGES, IMAGES),
    (MYCAFFE, "Reduction", "reduction_param { operation: MAX axis: 2 }"),
    (MYCAFFE, "Scalar", "scalar_param { value: 3 operation: MUL }"),
]


@OPSETS
@pytest.mark.parametrize("case", LAYERS, ids=lambda case: f"{case[0].id}-{case[1]}")
def test_a_layer_agrees_at_its_own_batch_and_at_any(case, opset, tmp_path):
    dialect, kind, settings, *shapes = case
    shapes, path = shapes or [IMAGES], tmp_path / "net.onnx"
    net = one_layer(kind, settings, *shapes, dialect=dialect)
    for dynamic, batches in ((False, [2]), (True, [1, 3])):
        export(net, path, opset=opset, dynamic_batch=dynamic)
        for batch in batches:
            inputs = {
                f"in{slot}": 4 * noise(batch, *shape[1:], seed=slot) for slot, shape in enumerate(shapes)
            }
            assert_file_agrees(net, path, inputs)


@OPSETS
def test_argmax_takes_the_last_among_equals(opset, tmp_path):
    for top_k, wanted in ((1, [3]), (2, [3, 1])):
        net = one_layer("ArgMax", f"argmax_param {{ axis: 1 top_k: {top_k} }}", (1, 5))
        export(net, path := tmp_path / "net.onnx", opset=opset)
        assert run_file(path, {"in0": [[0, 7, 1, 7, 2]]})["out0"].tolist() == [wanted]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.5 }"),
        ("PSROIPooling", "psroi_pooling_param { output_dim: 2 group_size: 3 spatial_scale: 0.5 }"),
    ],
)
def test_regions_may_lie_in_any_image_and_partly_outside(kind, settings, tmp_path):
    regions = [
        [0, 0, 0, 15, 13],
        [1, 2.5, 3.5, 9, 30],
        [1, -6, -3, 4, 4],
        [0, 5, 5, 5, 5],
        [0, 40, 40, 50, 50],
    ]
    net = one_layer(kind, settings, (2, 18, 7, 8), (5, 5), dialect=FORKS)
    export(net, path := tmp_path / "net.onnx")
    assert_file_agrees(net, path, {"in0": noise(2, 18, 7, 8), "in1": regions})


def test_segnet_puts_values_back_where_pooling_found_them(tmp_path):
    text = input_layer("data", *IMAGES)
    text += layer("Pooling", "pool", "data", "pooling_param { kernel_size: 2 stride: 2 }", "pool mask")
    text += layer("Upsample", "up", "pool mask", "upsample_param { scale: 2 }")
    net = Snapshot.parse(text, FORKS)
    export(net, path := tmp_path / "net.onnx", dynamic_batch=True)
    assert_file_agrees(net, path, {"data": noise(3, *IMAGES[1:])})


@OPSETS
@pytest.mark.parametrize("kind", ["LSTM", "RNN"])
def test_cont_can_reset_a_stream_in_mid_sequence(kind, opset, tmp_path):
    net = one_layer(kind, "recurrent_param { num_output: 3 }", (5, 2, 4), (5, 2), (2, 6))
    export(net, path := tmp_path / "net.onnx", opset=opset, dynamic_batch=True)
    cont = np.transpose([[0, 1, 1, 1, 1], [0, 1, 0, 1, 0], [1, 1, 1, 0, 1]])
    assert_file_agrees(net, path, {"in0": noise(5, 3, 4), "in1": cont, "in2": noise(3, 6)})


@pytest.mark.parametrize("kind", ["LSTM", "RNN"])
def test_a_constant_cont_gives_the_native_operator(kind, tmp_path):
    ones = "dummy_data_param { shape { dim: 5 dim: 2 } data_filler { value: 1 } }"
    text = input_layer("x", 5, 2, 4) + layer("DummyData", "cont", "", ones)
    net = Snapshot.parse(text + layer(kind, "h", "x cont", "recurrent_param { num_output: 3 }"))
    export(net, path := tmp_path / "net.onnx")
    assert operators(path)[0] == kind
    assert_file_agrees(net, path, {"x": noise(5, 2, 4)})


@pytest.mark.parametrize("kind", ["LSTM", "RNN"])
@pytest.mark.parametrize("more", ["", "num_layers: 2 bidirectional: true", "num_layers: 2 batch_first: true"])
def test_mycaffes_cudnn_engine(kind, more, tmp_path):
    settings = f"recurrent_param {{ num_output: 3 engine: CUDNN {more} }}"
    net = one_layer(kind, settings, (5, 2, 4), (5, 2), dialect=MYCAFFE)
    export(net, path := tmp_path / "net.onnx")
    assert_file_agrees(net, path, {"in0": noise(5, 2, 4), "in1": np.ones((5, 2))})


def detector(settings, boxes_each=1):
    shapes = (2, 40 * 4 * boxes_each), (2, 40 * 3), (1, 2, 40 * 4)
    return one_layer(
        "DetectionOutput", f"detection_output_param {{ num_classes: 3 {settings} }}", *shapes, dialect=FORKS
    )


@OPSETS
@pytest.mark.parametrize(
    ("settings", "boxes_each"),
    [
        ("code_type: CENTER_SIZE keep_top_k: 9 nms_param { nms_threshold: 0.3 top_k: 12 }", 1),
        ("code_type: CENTER_SIZE keep_top_k: 500 confidence_threshold: 0.4", 1),
        ("code_type: CENTER_SIZE nms_param { nms_threshold: 0.6 eta: 1.5 }", 1),
        ("code_type: CORNER background_label_id: -1 nms_param { nms_threshold: 0.1 }", 1),
        ("code_type: CORNER_SIZE variance_encoded_in_target: true background_label_id: 1", 1),
        ("code_type: CENTER_SIZE share_location: false keep_top_k: 20", 3),
    ],
)
def test_a_detector_finds_the_same_boxes(settings, boxes_each, opset, tmp_path):
    net, random = detector(settings, boxes_each), np.random.default_rng(0)
    export(net, path := tmp_path / "net.onnx", opset=opset, dynamic_batch=True)
    first = random.uniform(0, 0.6, (40, 2))
    priors = np.stack([np.hstack([first, first + 0.3]), np.full((40, 4), 0.2)]).reshape(1, 2, -1)
    inputs = {"in0": noise(3, 160 * boxes_each), "in1": random.random((3, 120)), "in2": priors}
    ours, theirs = blobs_of(Device(), Job(net, inputs))["out0"][0, 0], run_file(path, inputs)["out0"]
    assert 9 < len(ours) < 3 * 120
    assert_close(detections_only(theirs), ours)


def test_a_detector_pads_each_images_rows_with_zeros(tmp_path):
    export(detector("keep_top_k: 5 confidence_threshold: 0.5"), path := tmp_path / "net.onnx")
    scores = np.zeros((2, 120))
    scores[1, 2] = 0.75
    inputs = {"in0": np.zeros((2, 160)), "in1": scores, "in2": np.tile([0, 0, 0.5, 1], (1, 2, 40))}
    wanted = np.zeros((1, 1, 10, 7))
    wanted[0, 0, 5] = [1, 2, 0.75, 0, 0, 0.5, 1]
    assert_close(run_file(path, inputs)["out0"], wanted)


def test_an_adaptive_threshold_is_refused(tmp_path):
    with pytest.raises(ComputeError, match=r"Layer it \(DetectionOutput\) cannot be exported: .*eta"):
        export(detector("nms_param { nms_threshold: 0.7 eta: 0.9 }"), tmp_path / "net.onnx")


def test_a_detector_counts_its_detections_in_a_second_top(tmp_path):
    settings = "detection_output_param { num_classes: 2 keep_top_k: 5 confidence_threshold: 0.5 }"
    net = one_layer("DetectionOutput", settings, (2, 4), (2, 2), (1, 2, 4), tops=2, dialect=FORKS)
    export(net, path := tmp_path / "net.onnx")
    inputs = {"in0": np.zeros((2, 4)), "in1": [[1, 0], [0, 1]], "in2": [[[0, 0, 1, 1]] * 2]}
    assert run_file(path, inputs)["out1"].ravel().tolist() == [0, 1]


def test_a_chaotic_recurrence_is_checked_with_smaller_weights(tmp_path, monkeypatch):
    net = one_layer("LSTM", "recurrent_param { num_output: 64 }", (150, 1, 4), (150, 1))
    weights, path = stored(it=[noise(256, 4), noise(256), 3 * noise(256, 64)]), tmp_path / "net.onnx"
    assert "the recurrence of it is chaotic" in export_net(net, path, weights).notes[0]
    right = exporter.functions["LSTM"]
    monkeypatch.setitem(exporter.functions, "LSTM", lambda context: [right(context)[0] * 1.01])
    with pytest.raises(ComputeError, match="computes something else"):
        export_net(net, path, weights)
