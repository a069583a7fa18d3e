"""Reading each kind of weights file, writing one, and extracting its net."""

import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

import netwright
from compute.errors import Cancelled
from compute.weights import apply_operations, load_weights, reading, save_pair, save_weights, weight_problems
from params.files import FileError
from params.net.weight_operations import KeepLayers, RenameLayer, UpgradeFormat
from tests.compute.nets import layer
from tests.compute.test_weights import BLOB, VALUES, counted, modern, shape
from tests.shared import DATA, ROOT
from tests.weights.support import net_of, values_of

OLD = DATA / "weights"
EXAMPLES = ROOT / "resources" / "examples"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(data):
    Path("in.caffemodel").write_bytes(data)
    return load_weights("in.caffemodel")


def written(weights, *operations):
    save_weights(apply_operations(weights, operations), "out.caffemodel")
    return Path("out.caffemodel").read_bytes()


@pytest.mark.parametrize(
    "path", [EXAMPLES / "shapes.caffemodel", OLD / "v0.caffemodel", OLD / "v1.caffemodel"]
)
def test_what_caffe_wrote_is_written_back_byte_for_byte(path):
    assert written(load_weights(path)) == path.read_bytes()


def test_a_rename_keeps_unknown_fields_and_doubles():
    def model(name):
        blob = shape(2) + counted(8, struct.pack("<2d", 0.1, 1e-60)) + counted(77, b"blob")
        return counted(100, counted(1, name), counted(7, blob), counted(9999, b"layer")) + counted(
            555, b"net"
        )

    assert written(loaded(model(b"fc")), RenameLayer("fc", "caf\udce9")) == model(b"caf\xe9")


@pytest.mark.parametrize("version", ["v0", "v1"])
def test_an_upgrade_gives_the_bytes_of_caffes_own(version):
    weights = load_weights(OLD / f"{version}.caffemodel")
    assert written(weights, UpgradeFormat()) == (OLD / f"{version}_upgraded.caffemodel").read_bytes()
    modern_weights = load_weights(OLD / f"{version}_upgraded.caffemodel")
    assert apply_operations(modern_weights, [UpgradeFormat()]) is modern_weights


@pytest.mark.parametrize(("number", "dtype"), [(0, "<f8"), (1, "<f4"), (2, "<f2")])
def test_nvidias_raw_data_loads_and_is_written_as_caffe_reads_it(number, dtype):
    weights = loaded(
        modern(shape(2, 3) + bytes([10 << 3, number]) + counted(12, np.array(VALUES, dtype).tobytes()))
    )
    assert values_of(weights) == {"fc": [[VALUES[:3], VALUES[3:]]]}
    doubles, floats = counted(8, struct.pack("<6d", *VALUES)), counted(5, struct.pack("<6f", *VALUES))
    assert written(weights) == modern(floats + shape(2, 3) if number else shape(2, 3) + doubles)


@pytest.mark.parametrize("raw", [b"\x50\x03" + counted(12, bytes(24)), b"\x50\x01" + counted(12, bytes(23))])
def test_unreadable_raw_data_is_an_error(raw):
    with pytest.raises(FileError, match="is damaged"):
        loaded(modern(shape(2, 3) + raw))


def test_a_mycaffemodel_loads():
    body = counted(1) + modern(BLOB) + bytes(256)
    trailer = b"mycaffe.ai" + b"1.0.1".ljust(32, b"\0") + struct.pack("<q", len(body)) + b"mycaffe.ai"
    assert values_of(loaded(body + trailer)) == {"fc": [[VALUES[:3], VALUES[3:]]]}


def test_hdf5_names_with_slashes_and_shared_blobs_load():
    with h5py.File("w.caffemodel.h5", "w") as file:
        file["data/a/0"], file["data/a/1"], file["data/a/b/1"] = [[2.0]], [3.0], [4.0]
        file.create_group("data/x")
    settings = 'param { name: "w" } inner_product_param { num_output: 1 }'
    net = net_of(*(layer("InnerProduct", name, "x", settings) for name in ("a", "a/b")), shape=(1, 1))
    weights = load_weights("w.caffemodel.h5")
    assert not weight_problems(net, weights)
    assert netwright.run(net, np.ones((1, 1)), weights=weights)["a/b"].tolist() == [[6]]
    netwright.rewrite_model(net, netwright.upgrade(net), weights).save("n.prototxt", "n.caffemodel")
    assert values_of(load_weights("n.caffemodel")) == {"a": [[[2]], [3]], "a/b": [[[2]], [4]]}


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("learned_net", np.bytes_("s.caffemodel.h5"), "solver state.* names s.caffemodel.h5"),
        ("data", [1], "no weights"),
    ],
)
def test_other_hdf5_files_are_named(key, value, cause):
    with h5py.File("other.h5", "w") as file:
        file[key] = value
    with pytest.raises(FileError, match=cause):
        load_weights("other.h5")


def test_the_loaded_file_is_never_written():
    weights = loaded(modern(BLOB))
    Path("link.caffemodel").hardlink_to("in.caffemodel")
    with pytest.raises(FileError, match="being read"):
        save_weights(weights, "link.caffemodel")


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("has_net", [True, False])
@pytest.mark.parametrize("failing", ["net.prototxt", "out.caffemodel", "cancelled"])
def test_if_one_of_a_pair_fails_neither_is_replaced(failing, has_net, monkeypatch):
    weights, replace = loaded(modern(BLOB)), Path.replace
    Path("out.caffemodel").write_bytes(modern(BLOB, b"earlier"))
    if has_net:
        Path("net.prototxt").write_text("# earlier")
    before = folder()

    def replace_or_fail(path, target):
        if target.name == failing:
            raise OSError(5, "Input/output error")
        return replace(path, target)

    def progress(done, total):
        if failing == "cancelled":
            raise Cancelled

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises((FileError, Cancelled)):
        save_pair(net_of(), "net.prototxt", weights, "out.caffemodel", progress)
    assert folder() == before


def test_the_extracted_net_deploys_to_the_same_outputs():
    weights, published = (
        load_weights(EXAMPLES / "shapes.caffemodel"),
        netwright.open(EXAMPLES / "shapes_deploy.prototxt"),
    )
    data = np.random.default_rng(0).standard_normal(published.outcomes[0].tops[0], np.float32)
    net = netwright.extract(weights).net.viewed(shapes={"data": data.shape})
    deployed = net.apply(netwright.deploy(net))
    expected = netwright.run(published, data, weights=weights)["scores"]
    np.testing.assert_array_equal(netwright.run(deployed, data, weights=weights)["scores"], expected)
    # Folded weights describe the folded net.
    folded = netwright.rewrite_model(net, netwright.fold(net), weights)
    net = netwright.extract(folded.weights).net.viewed(shapes={"data": data.shape})
    assert [(own.name, own.bottoms) for own in net.layers] == [
        (own.name, own.bottoms) for own in folded.net.layers
    ]
    assert not weight_problems(net, folded.weights)


def test_extract_removes_caffes_splits_and_marks_unknown_fields():
    def stored(name, kind, bottoms, tops, extra=b""):
        wiring = [counted(3, blob) for blob in bottoms] + [counted(4, blob) for blob in tops]
        return counted(100, counted(1, name), counted(2, kind), *wiring, extra)

    copies = [b"x_x_0_split_0", b"x_x_0_split_1"]
    extracted = netwright.extract(
        loaded(
            stored(b"x", b"Input", [], [b"x"])
            + stored(b"x_x_0_split", b"Split", [b"x"], copies)
            + stored(b"sum", b"Eltwise", copies, [b"sum"], counted(4321, b"?"))
        )
    )
    assert [own.bottoms for own in extracted.net.layers] == [(), ("x", "x")]
    assert "# Not known: field 4321" in extracted.net.text and "4321" in extracted.notes[0]


def test_weights_without_a_net_say_so():
    with pytest.raises(FileError, match="holds only weights"):
        netwright.extract(DATA / "cases" / "tiny.caffemodel.h5")


@pytest.mark.parametrize("number", [138, 166])
def test_extract_finds_a_forks_block_under_any_number(number):
    wiring = counted(1, b"up") + counted(2, b"Interp") + counted(3, b"x") + counted(4, b"y")
    net = netwright.extract(loaded(counted(100, wiring, counted(number, b"\x08\x07")))).net
    assert netwright.get(net, "up", "interp_param.height") == 7


@pytest.mark.parametrize(
    "path", [EXAMPLES / "shapes.caffemodel", OLD / "v0.caffemodel", OLD / "v1.caffemodel"]
)
def test_a_layer_that_is_read_as_a_large_one_is_the_same(path, monkeypatch):
    monkeypatch.setattr(reading, "_LARGE_LAYER_BYTES", 0)
    assert written(load_weights(path)) == path.read_bytes()


@pytest.mark.parametrize(
    "data",
    [
        counted(5, struct.pack("<2f", 1, 2)) + counted(5, struct.pack("<4f", 3, 4, 5, 6)),
        counted(5, struct.pack("<5f", 1, 2, 3, 4, 5)) + b"\x2d" + struct.pack("<f", 6),
        b"".join(b"\x2d" + struct.pack("<f", value) for value in VALUES),
        counted(8, struct.pack("<6d", *VALUES)),
    ],
    ids=["two runs", "partly packed", "unpacked", "doubles"],
)
def test_a_large_layers_values_may_be_encoded_in_any_way(data, monkeypatch):
    monkeypatch.setattr(reading, "_LARGE_LAYER_BYTES", 0)
    assert values_of(loaded(modern(shape(2, 3) + data))) == {"fc": [[VALUES[:3], VALUES[3:]]]}


@pytest.mark.parametrize("data", [counted(5, bytes(23)), b"\x2a\x7f" + bytes(24)], ids=["odd", "too long"])
def test_a_large_layer_with_a_wrong_length_is_damaged(data, monkeypatch):
    monkeypatch.setattr(reading, "_LARGE_LAYER_BYTES", 0)
    with pytest.raises(FileError, match="damaged"):
        loaded(modern(shape(2, 3) + data))


def test_weights_of_which_no_layer_is_left_can_be_read_again():
    save_weights(
        apply_operations(load_weights(EXAMPLES / "shapes.caffemodel"), [KeepLayers(())]), "none.caffemodel"
    )
    assert load_weights("none.caffemodel").layers == {}
