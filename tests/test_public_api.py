"""`import netwright`, as a script uses it."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import netwright
from params.schema.declarations.index import all_classes
from tests.shared import ROOT

EXAMPLES = ROOT / "resources" / "examples"
NET = EXAMPLES / "pooling_and_lrn.prototxt"
DOUBLING = """
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: 1 dim: 3 dim: 2 dim: 2 } } }
layer { name: "twice" type: "Power" bottom: "data" top: "twice" power_param { scale: 2 } }
layer { name: "negated" type: "Power" bottom: "twice" top: "negated" power_param { scale: -1 } }
"""


@pytest.fixture
def net():
    return netwright.open(NET)


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True, check=True)


def names(net):
    return [layer.name for layer in net.layers]


def test_numpy_is_imported_only_to_run_and_qt_never():
    script = f"""
import sys
def loaded(): print(*(name for name in ("params", "numpy", "PySide6") if name in sys.modules))
import netwright
loaded()
net = netwright.open({str(NET)!r}, "mycaffe")
net = net.apply(netwright.set_fields(net, "pool1", {{"pooling_param.stride": 3}}))
net = net.apply(netwright.convert(net, "caffe"))
net.problems, netwright.LRNParameter, netwright.ComputeError, dir(netwright), hasattr(netwright, "nothing")
loaded()
netwright.run
loaded()
"""
    assert python("-c", script).stdout.splitlines() == ["", "params", "params numpy"]


def test_the_module_is_the_command():
    assert python("-m", "netwright", "--version").stdout == f"netwright {netwright.__version__}\n"


def test_every_name_is_exported_once():
    from netwright import running

    assert len(set(netwright.__all__)) == len(netwright.__all__)
    assert set(running.__all__) <= set(netwright.__all__)
    assert all(getattr(netwright, name) for name in netwright.__all__)
    assert [getattr(netwright, cls.__name__) for cls in all_classes()] == all_classes()


def test_a_script_that_uses_the_inner_modules(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    exec((ROOT / "tests" / "data" / "scripts" / "inner_modules.py.txt").read_text(encoding="utf-8"), {})
    assert 'top: "pooled"' in (tmp_path / "examples" / "changed.prototxt").read_text(encoding="utf-8")


def test_a_conversion_carries_its_dialect():
    net = netwright.open(NET, "mycaffe")
    net = net.apply(netwright.convert(net, "caffe"))
    assert net.dialect is netwright.Dialect.CAFFE
    assert netwright.get(net, "norm1", "lrn_param.k") == 2


@pytest.mark.parametrize(
    ("layer", "path", "value", "read_back"),
    [
        ("pool1", "pooling_param.stride", 3, 3),
        ("pool1", "pooling_param.stride", "3", 3),
        ("pool1", "pooling_param.stride", (3,), 3),
        ("pool1", "pooling_param.stride", np.int64(3), 3),
        ("pool1", "pooling_param.stride", None, 1),
        ("pool1", "pooling_param.global_pooling", True, True),
        ("pool1", "pooling_param.pool", netwright.PoolMethod.AVE, netwright.PoolMethod.AVE),
        ("pool1", "pooling_param.pool", "ave", netwright.PoolMethod.AVE),
        ("norm1", "lrn_param.alpha", 1e-5, 1e-5),
        ("conv1", "convolution_param.pad", [1, 2], (1, 2)),
        ("conv1", "convolution_param.pad", np.array([1, 2]), (1, 2)),
        ("conv1", "convolution_param.pad", "[1, 2]", (1, 2)),
        ("conv1", "top", ["a,b"], ("a,b",)),
        ("norm1", "lrn_param", netwright.LRNParameter(k=3), netwright.LRNParameter(k=3)),
        (None, "name", "Other", "Other"),
    ],
)
def test_python_values_are_set_and_read_back(net, layer, path, value, read_back):
    changed = net.apply(netwright.set_fields(net, layer, {path: value}))
    assert netwright.get(changed, layer, path) == read_back


def test_dicts_set_only_the_fields_that_they_name(net):
    nested = {"convolution_param": {"stride": 2}, "param": [{"lr_mult": 3}, {"lr_mult": 4}]}
    flat = {"convolution_param.stride": 2, "param[0].lr_mult": 3, "param[1].lr_mult": 4}
    changed = net.apply(netwright.set_fields(net, "conv1", nested))
    assert changed.text == net.apply(netwright.set_fields(net, "conv1", flat)).text
    assert netwright.get(changed, "conv1", "param[1].lr_mult") == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda net, at: netwright.set_fields(net, at("pool1"), {"pooling_param.stride": 3}),
        lambda net, at: netwright.rename_layer(net, at("pool1"), "other"),
        lambda net, at: netwright.add_layer(net, "ReLU", after=at("pool1")),
        lambda net, at: netwright.delete_layers(net, at("norm1")),
        lambda net, at: netwright.duplicate_layers(net, [at("norm1"), at("pool1")]),
        lambda net, at: netwright.change_type(net, at("norm1"), "TanH"),
        lambda net, at: netwright.connect_layers(net, at("data"), at("pool1")),
        lambda net, at: netwright.set_in_place(net, at("relu1"), False),
        lambda net, at: netwright.paste_layers(net, netwright.copy_layers(net, at("norm1")), at("pool1")),
        lambda net, at: netwright.cut(net, at("pool2"), start=at("norm1")),
    ],
)
def test_layers_go_by_name_or_by_index(net, change):
    by_name, by_index = change(net, str), change(net, names(net).index)
    assert isinstance(by_name, netwright.Rewrite)
    assert net.apply(by_name).text == net.apply(by_index).text != net.text


def test_fixing_is_a_rewrite_with_notes(net):
    misspelt = netwright.parse(net.text.replace("kernel_size", "kernal_size", 1))
    rewrite = netwright.fix_problems(misspelt)
    assert misspelt.apply(rewrite).text == net.text
    assert "kernal_size" in rewrite.notes[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: netwright.set_fields(net, "pool9", {}), "no layer named pool9"),
        (lambda net: netwright.set_fields(net, 99, {}), "no layer 99"),
        (lambda net: netwright.set_fields(net, "pool1", "pooling_param.stride=3"), "as a dict"),
        (lambda net: netwright.set_fields(net, "pool1", {"stride": 3}), "pooling_param.stride"),
        (lambda net: netwright.set_fields(net, "pool1", {"pooling_param.stride": 2.5}), "2.5"),
        (lambda net: netwright.set_fields(net, "pool1", {"pooling_param.stride": [1, 2]}), "single value"),
        (lambda net: netwright.set_fields(net, "pool1", {"pooling_param": 3}), "PoolingParameter"),
        (lambda net: netwright.get(net, "pool1", "stride"), "pooling_param.stride"),
        (lambda net: netwright.rename_blob(net, "poool1", "x"), "Did you mean pool1"),
        (lambda net: netwright.rename_layer(net, "pool1", 3), "must be a string"),
        (lambda net: netwright.add_layer(net, "Relu"), "Did you mean ReLU"),
        (lambda net: netwright.delete_layers(net, []), "No layer"),
        (lambda net: netwright.convert(net, "onnx"), "mycaffe"),
        (lambda net: netwright.deploy(str(NET)), "netwright.open"),
        (lambda net: netwright.upgrade(NET), "netwright.open"),
        (lambda net: netwright.convert(NET, "caffe"), "netwright.open"),
        (lambda net: netwright.set_fields(NET, "pool1", {}), "netwright.open"),
        (lambda net: netwright.summary(NET), "netwright.open"),
        (lambda net: netwright.run(net, ["a.png", "b.png"]), "dict by blob name"),
        (lambda net: netwright.run(NET), "netwright.open"),
        (lambda net: netwright.run(net, device="cuda"), "'auto', 'cpu' or 'gpu'"),
        (lambda net: netwright.run(net, weights={}), "load_weights"),
        (lambda net: netwright.run(net, mean=np.zeros((3, 2, 2))), "each channel"),
    ],
)
def test_a_wrong_argument_gets_a_clear_error(net, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(net)


def test_run_takes_arrays_by_position_by_name_and_from_files(tmp_path):
    net, data = netwright.parse(DOUBLING), np.arange(12).reshape(1, 3, 2, 2)
    np.save(tmp_path / "data.npy", data)
    for given in (data, data.tolist(), {"data": data}, tmp_path / "data.npy", str(tmp_path / "data.npy")):
        blobs = netwright.run(net, given, device="cpu")
        assert list(blobs) == ["data", "twice", "negated"]
        assert np.array_equal(blobs["negated"], -2 * data)
    assert repr(blobs) == "<Blobs: 3 blobs, ending in negated 1×3×2×2>"
    assert netwright.run(net, data, layer="twice", device="cpu").outputs == ("twice",)
    with pytest.raises(netwright.FileError, match="inputs are data"):
        netwright.run(net, {"image": data}, device="cpu")


def test_run_preprocesses_images_in_memory_and_in_files_alike(tmp_path):
    net, image = netwright.parse(DOUBLING), Image.new("RGB", (4, 4), (10, 20, 30))
    image.save(tmp_path / "image.png")
    for given in (image, tmp_path / "image.png"):
        blobs = netwright.run(net, given, mean=(1, 2, 3), scale=0.5, device="cpu")
        assert blobs["data"][0, :, 0, 0].tolist() == [14.5, 9, 3.5]
        assert netwright.run(net, given, rgb=True, device="cpu")["data"][0, :, 0, 0].tolist() == [10, 20, 30]
