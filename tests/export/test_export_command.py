"""`netwright export` and `netwright.export`: the graph's form, the proof, refusals and the output file."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from PIL import Image

import netwright
from comparisons.compare_onnx import random_weights
from compute.errors import Cancelled, ComputeError
from compute.export import exporting
from compute.export.context import exporter
from editor.cli import netwright as command
from tests.compute.nets import assert_close, input_layer, layer, noise
from tests.export.models import assert_file_agrees, export, operators, run_file
from tests.shared import ROOT

NET = (
    'name: "small"\n'
    + input_layer("data", 4, 3, 8, 8)
    + layer("Convolution", "conv", "data", "convolution_param { num_output: 48 kernel_size: 3 }")
    + layer("BatchNorm", "bn", "conv", tops="conv")
    + layer("Scale", "scale", "conv", "scale_param { bias_term: true }", "conv")
    + layer("ReLU", "relu", "conv", tops="conv")
    + layer("Pooling", "pool", "conv", "pooling_param { kernel_size: 3 stride: 2 }")
    + layer("Dropout", "drop", "pool", tops="pool")
    + layer("InnerProduct", "fc", "pool", "inner_product_param { num_output: 5 }")
    + layer("Softmax", "prob", "fc")
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.prototxt").write_text(NET)
    netwright.save_weights(random_weights(netwright.parse(NET)), "net.caffemodel")
    return tmp_path


@pytest.fixture
def path(folder):
    return folder / "net.onnx"


def call(*arguments, weights=("--weights", "net.caffemodel")):
    return CliRunner().invoke(command, ["export", "net.prototxt", *weights, "-o", "net.onnx", *arguments])


def test_the_graph_is_plain_and_named_after_the_net(path):
    result = call()
    assert result.exit_code == 0
    assert "input data: 4×3×8×8\n  output prob: 4×5\n" in result.stdout
    assert "The largest difference in an output is" in result.stdout
    model = onnx.load(path)
    assert [(node.name, node.op_type, *node.output) for node in model.graph.node] == [
        ("conv", "Conv", "conv/out"),
        ("scale", "BatchNormalization", "scale/out"),
        ("relu", "Relu", "conv"),
        ("pool", "MaxPool", "pool"),
        ("fc/Flatten", "Flatten", "fc/Flatten/out"),
        ("fc", "Gemm", "fc"),
        ("prob", "Softmax", "prob"),
    ]
    assert (model.graph.name, model.opset_import[0].version) == ("small", 13)
    assert_file_agrees(netwright.parse(NET), path, {"data": noise(4, 3, 8, 8)})


def test_a_dynamic_batch_and_another_opset(path):
    assert "input data: batch×3×8×8" in call("--dynamic-batch", "--opset", "17").stdout
    assert onnx.load(path).opset_import[0].version == 17
    for batch in (1, 3):
        assert_file_agrees(netwright.parse(NET), path, {"data": noise(batch, 3, 8, 8)})


def test_a_heavy_batch_is_proven_on_fewer_items_and_keeps_its_size(path, monkeypatch):
    monkeypatch.setattr(exporting, "_HEAVY_WORK", 1)
    report = export(net := netwright.parse(NET), path)
    assert (report.proven_on, report.outputs) == (("seeded input at batch 2",), {"prob": (4, 5)})
    assert_file_agrees(net, path, {"data": noise(4, 3, 8, 8)})


def test_a_batch_norm_that_is_read_elsewhere_keeps_its_node(path):
    text = input_layer("x", 1, 3, 4, 4) + layer("BatchNorm", "bn", "x") + layer("Scale", "scale", "bn")
    export(net := netwright.parse(text + layer("Eltwise", "sum", "bn scale")), path)
    assert_file_agrees(net, path, {"x": noise(1, 3, 4, 4)})


def test_outputs_get_names_of_their_own(path):
    text = input_layer("x", 1, 4) + layer("ReLU", "relu", "x", tops="x") + input_layer("y", 1, 4)
    text += layer("Split", "split", "y", tops="a b unused") + layer("Silence", "quiet", "unused", tops=" ")
    assert list(export(netwright.parse(text), path).outputs) == ["x_out", "a", "b"]
    assert operators(path) == ["Relu", "Identity", "Identity"]


def test_names_that_are_not_utf8_or_repeat_are_made_valid(path):
    text = (
        input_layer("caf\udce9", 1, 4) + layer("ReLU", "a", "caf\udce9", tops="b") + layer("TanH", "a", "b")
    )
    report = export(netwright.parse(text), path)
    assert_close(run_file(path, dict.fromkeys(report.inputs, np.ones((1, 4))))["a"], np.tanh(np.ones((1, 4))))


def test_the_preparation_is_recorded_or_carried_out(folder, path):
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(pixels).save("photo.png")
    options = "--mean", "10,20,30", "--scale", "1/64", "--input", "photo.png"
    assert "on seeded input and on photo.png" in call(*options).stdout
    (entry,) = onnx.load(path).metadata_props
    wanted = {"in_graph": False, "channels": "BGR", "mean": [10, 20, 30], "scale": 1 / 64}
    assert entry.key == "preprocessing.data"
    assert json.loads(entry.value).items() >= wanted.items()
    assert call(*options, "--embed-preprocessing", "--dynamic-batch").exit_code == 0
    ours = netwright.run(
        netwright.parse(NET), "photo.png", weights="net.caffemodel", mean=(10, 20, 30), scale=1 / 64
    )
    assert_close(run_file(path, {"data": pixels.transpose(2, 0, 1)[None]})["prob"], ours["prob"])


def test_an_unknown_preparation_cannot_go_in_the_graph(path):
    assert "Give --mean" in call("--embed-preprocessing").stderr
    assert not path.exists()


def test_the_users_array_must_fit(path):
    np.save("five.npy", noise(5, 3, 8, 8))
    assert "give --shape data=5,3,8,8" in call("--input", "five.npy").stderr
    assert "and on five.npy" in call("--input", "five.npy", "--dynamic-batch").stdout


def test_a_mismatch_names_the_first_layer_and_leaves_the_old_file(path, monkeypatch):
    call()
    before = path.read_bytes()
    monkeypatch.setitem(exporter.functions, "ReLU", lambda context: [context.bottom.apply("Relu") * 1.01])
    result = call()
    assert result.exit_code == 1
    assert "Layer relu (ReLU) cannot be exported: it is the first layer whose ONNX form" in result.stderr
    assert path.read_bytes() == before


def test_a_mismatch_is_found_where_the_layer_sees_only_zeros(path, monkeypatch):
    text = input_layer("x", 1, 9) + layer("Power", "zero", "x", "power_param { scale: 0 }")
    monkeypatch.setitem(exporter.functions, "TanH", lambda context: [context.bottom.apply("Relu")])
    with pytest.raises(ComputeError, match=r"Layer last \(TanH\)"):
        export(netwright.parse(text + layer("TanH", "last", "zero")), path)


def test_a_mismatch_is_found_on_the_users_input(path, monkeypatch):
    monkeypatch.setitem(exporter.functions, "ReLU", lambda context: [context.bottom.apply("Clip", 0, 500)])
    net = netwright.parse(input_layer("x", 1, 9) + layer("ReLU", "relu", "x"))
    with pytest.raises(ComputeError, match="Layer relu"):
        netwright.export(net, path, inputs=1000 * noise(1, 9))


def test_a_choice_that_rounding_tips_is_no_mismatch(path, monkeypatch):
    monkeypatch.setitem(exporter.functions, "TanH", lambda context: [context.bottom.apply("Tanh") + 1e-6])
    text = input_layer("x", 1, 99) + layer("ReLU", "relu", "x") + layer("TanH", "tanh", "relu")
    report = export(netwright.parse(text + layer("Threshold", "positive", "tanh")), path)
    assert "tip a close choice on the way to positive" in report.notes[0]


@pytest.mark.parametrize(
    ("more", "arguments", "wanted"),
    [
        (layer("Python", "own", "prob", 'python_param { module: "m" layer: "L" }'), (), "cut FILE prob"),
        (layer("EuclideanLoss", "loss", "prob fc"), (), "netwright deploy"),
        ("", ("--phase", "TRAIN"), "drop (Dropout) cannot be exported: in phase TRAIN it draws random"),
        (layer("PReLU", "new", "prob"), (), "net.caffemodel holds no weights for new"),
        (
            layer("Reshape", "fixed", "prob", "reshape_param { shape { dim: 4 dim: -1 } }"),
            ("--dynamic-batch",),
            "Layer fixed (Reshape) cannot be exported",
        ),
        (layer("Slice", "halves", "prob", "slice_param { axis: 0 }", "a b"), ("--dynamic-batch",), "halves"),
    ],
)
def test_refusals(more, arguments, wanted, folder, path):
    (folder / "net.prototxt").write_text(NET + more)
    result = call(*arguments)
    assert (result.exit_code, path.exists()) == (1, False)
    assert wanted in result.stderr


def test_a_net_that_learns_needs_its_weights(path):
    assert "needs the trained weights of conv, bn, scale" in call(weights=()).stderr
    assert not path.exists()


def test_a_frozen_bilinear_filter_needs_no_weights(path):
    settings = "convolution_param { num_output: 2 kernel_size: 4 bias_term: false"
    settings += ' weight_filler { type: "bilinear" } }'
    text = input_layer("x", 1, 2, 4, 4) + layer(
        "Deconvolution", "up", "x", settings + " param { lr_mult: 0 }"
    )
    assert netwright.export(netwright.parse(text), path).nodes == 1
    with pytest.raises(ComputeError, match="trained weights of up"):
        netwright.export(netwright.parse(text.replace("lr_mult: 0", "lr_mult: 1")), path)


@pytest.mark.parametrize("target", ["net.prototxt", "net.caffemodel", "other.bin"])
def test_no_net_or_weights_are_replaced(target, folder):
    (folder / "other.bin").write_bytes((folder / "net.caffemodel").read_bytes())
    before = (folder / target).read_bytes()
    assert "cannot be written" in call("-o", target).stderr
    assert (folder / target).read_bytes() == before


def test_a_script_cannot_replace_a_net(folder):
    with pytest.raises(netwright.FileError, match="named like a net"):
        netwright.export(netwright.open("net.prototxt"), "net.prototxt", weights="net.caffemodel")
    assert (folder / "net.prototxt").read_text() == NET


@pytest.mark.parametrize("stage", ["Building the graph", "Checking", "Writing"])
def test_cancelling_leaves_no_file(stage, folder, path):
    seen = []
    with pytest.raises(Cancelled):
        netwright.export(
            netwright.parse(NET),
            path,
            weights="net.caffemodel",
            progress=lambda now, percent: seen.append(now),
            cancelled=lambda: stage in seen,
        )
    assert seen[-1] == stage
    assert sorted(file.name for file in folder.iterdir()) == ["net.caffemodel", "net.prototxt"]


def test_a_missing_onnxruntime_is_explained(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "pip install onnxruntime" in call().stderr
    assert not path.exists()


def test_onnx_is_loaded_only_to_export():
    code = "import sys, netwright; netwright.export, netwright.run; assert 'onnx' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_memory_data_is_an_input_without_its_unread_labels(path):
    sizes = "memory_data_param { batch_size: 2 channels: 3 height: 4 width: 5 }"
    text = layer("MemoryData", "data", "", sizes, "data label") + layer("ReLU", "relu", "data")
    assert export(netwright.parse(text), path, dynamic_batch=True).inputs == {"data": ("batch", 3, 4, 5)}


def test_coarse_places_in_a_wide_map_are_no_mismatch(path):
    text = input_layer("x", 1, 1, 3, 1999) + layer(
        "Interp", "up", "x", "interp_param { height: 4 width: 4321 }"
    )
    report = export(netwright.parse(text), path)
    assert report.difference < 1e-3 * report.magnitude


def test_a_mean_that_does_not_fit_is_explained(path):
    assert "The preparation of data (as you chose) cannot be recorded" in call("--mean", "1,2").stderr
    assert not path.exists()


def test_an_unreadable_input_has_the_status_of_an_unreadable_file():
    result = call("--input", "absent.png", "--mean", "0")
    assert (result.exit_code, "absent.png cannot be read" in result.stderr) == (2, True)


def test_progress_is_reported_once_for_each_percent(path):
    text = input_layer("x", 1, 4) + "".join(layer("TanH", f"t{n}", "x", tops="x") for n in range(200))
    seen = []
    netwright.export(netwright.parse(text), path, progress=lambda *step: seen.append(step))
    assert len(set(seen)) == len(seen) and seen[-1] == ("Writing", 100)


def test_layers_that_differ_only_in_a_constant_keep_their_own_sizes(path):
    text = input_layer("x", 1, 2, 3, 3)
    for times in (2, 3):
        text += layer("Upsample", f"up{times}", "x", f"upsample_param {{ scale: {times} }}")
        text += layer("Tile", f"tile{times}", "x", f"tile_param {{ tiles: {times} }}")
    assert export(netwright.parse(text), path).outputs == {
        "up2": (1, 2, 6, 6),
        "tile2": (1, 4, 3, 3),
        "up3": (1, 2, 9, 9),
        "tile3": (1, 6, 3, 3),
    }
