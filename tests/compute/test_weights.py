"""Reading weights, holding them against a net, and generating those that are missing."""

import struct

import numpy as np
import pytest

from compute.device import Device
from compute.errors import Cancelled, ComputeError
from compute.job import Job
from compute.runner import Runner
from compute.weights import load_blob, load_weights, weight_problems
from params.files import FileError
from params.net.checks.problems import fix_edits
from params.net.snapshot import Snapshot
from params.schema.findings import Severity
from params.syntax.edits import TextEdit
from tests.compute.nets import CASES, input_layer, layer, noise, replaced, stored
from tests.shared import CORPUS, needs_shared


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def counted(field, *parts):
    return varint(field << 3 | 2) + varint(sum(map(len, parts))) + b"".join(parts)


def shape(*dims):
    return counted(7, counted(1, *map(varint, dims)))


def legacy_shape(*dims):
    return b"".join(varint(field << 3) + varint(size) for field, size in enumerate(dims, 1))


VALUES = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
FLOATS = counted(5, struct.pack("<6f", *VALUES))
BLOB, LEGACY_BLOB = shape(2, 3) + FLOATS, legacy_shape(1, 1, 2, 3) + FLOATS


def modern(blob, name=b"fc"):
    return counted(100, counted(1, name), counted(2, b"InnerProduct"), counted(7, blob))


def dense(name, bottom="x", outputs=2, settings=""):
    return layer(
        "InnerProduct",
        name,
        bottom,
        f"inner_product_param {{ num_output: {outputs} bias_term: false }} {settings}",
    )


def net(*layers):
    return Snapshot.parse(input_layer("x", 1, 3) + "".join(layers))


def run(snapshot, index=-1, **options):
    return Runner(Device()).run_to(Job(snapshot, {"x": [[1, 0, 0]]}, **options), index % len(snapshot.layers))


@pytest.fixture
def file_of(tmp_path):
    def write(data):
        (tmp_path / "net.caffemodel").write_bytes(data)
        return tmp_path / "net.caffemodel"

    return write


@pytest.mark.parametrize(
    ("data", "is_v1"),
    [
        (counted(1, b"net") + b"\x28\x01" + modern(BLOB) + counted(999, b"a fork's"), False),
        (modern(shape(2, 3) + counted(8, struct.pack("<6d", *VALUES))), False),
        (modern(shape(2, 3) + b"".join(b"\x2d" + struct.pack("<f", value) for value in VALUES)), False),
        (counted(2, counted(4, b"fc"), b"\x28\x0e", counted(6, LEGACY_BLOB)), True),
        (counted(2, counted(1, counted(1, b"fc"), counted(50, LEGACY_BLOB))), True),
    ],
    ids=["modern", "doubles", "unpacked", "V1", "V0"],
)
def test_every_form_of_file_loads_and_runs(file_of, data, is_v1):
    weights, snapshot = load_weights(file_of(data)), net(dense("fc"))
    assert weights.is_v1 is is_v1
    assert [problem.code for problem in weight_problems(snapshot, weights)] == (
        ["old-weights"] if is_v1 else []
    )
    assert run(snapshot, weights=weights).tops[0].tolist() == [[1, 4]]


def test_a_name_need_not_be_utf8(file_of):
    assert list(load_weights(file_of(modern(BLOB, b"\xb5"))).layers) == ["\udcb5"]


def test_a_binaryproto_loads(file_of):
    assert load_blob(file_of(LEGACY_BLOB)).tolist() == [[[VALUES[:3], VALUES[3:]]]]
    with pytest.raises(FileError, match=r"is not a \.binaryproto"):
        load_blob(file_of(modern(BLOB)))


def test_progress_is_told_and_can_cancel(file_of):
    path, told = file_of(modern(BLOB) * 2), []
    load_weights(path, lambda *progress: told.append(progress))
    size = path.stat().st_size
    assert told == [(size // 2, size), (size, size)]

    def cancel(done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        load_weights(path, cancel)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (modern(BLOB)[:-3], "is cut short"),
        (modern(shape(2, 4) + FLOATS), "a blob of 2×4 holds 6 values"),
        (b'name: "net"\nlayer { name: "fc" }\n', "is text"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"PK\x03\x04....", "zip archive"),
        (b"\x08\x07\x12\x07pytorch", r"is not a \.caffemodel"),
        (LEGACY_BLOB, r"is not a \.caffemodel"),
        (bytes(100), r"is not a \.caffemodel"),
    ],
    ids=range(11),
)
def test_a_bad_file_gets_its_cause(file_of, data, cause):
    with pytest.raises(FileError, match=cause):
        load_weights(file_of(data))


def test_a_missing_file_a_folder_and_a_huge_file_are_refused(file_of, tmp_path, monkeypatch):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(FileError, match="cannot be read"):
            load_weights(path)
    monkeypatch.setattr("compute.weights.reading.MAX_WEIGHT_BYTES", 10)
    with pytest.raises(FileError, match="limit of 2 GB"):
        load_weights(file_of(modern(BLOB)))


def test_damage_anywhere_gives_weights_or_a_file_error(file_of):
    whole = (
        next(case for case in CASES if case.name == "ip_plain").joinpath("weights.caffemodel").read_bytes()
    )
    random, refused = np.random.default_rng(0), 0
    for at in random.integers(len(whole), size=150):
        for data in (whole[:at], whole[:at] + random.bytes(2) + whole[at + 2 :]):
            try:
                load_weights(file_of(data))
            except FileError:
                refused += 1
    assert refused > 140


def test_mismatches_are_problems():
    snapshot = net(dense("wide", outputs=5), dense("fresh", outputs=7), dense("fine"))
    weights = stored(wide=[noise(2, 3)], fine=[noise(2, 3)], gone=[noise(9, 9)])
    problems = weight_problems(snapshot, weights)
    assert [(p.code, p.severity, p.layer) for p in problems] == [
        ("unused-weights", Severity.WARNING, None),
        ("weight-shape", Severity.ERROR, 1),
        ("no-weights", Severity.WARNING, 2),
    ]
    assert "is 5×3, but the stored one is 2×3" in problems[1].message
    assert problems[1].path == (("inner_product_param", None), ("num_output", None))
    renamed = snapshot.edited(fix_edits(snapshot, problems[1], problems[1].fixes[0]))
    assert renamed.layers[1].name == "wide_new"
    assert not problems[2].fixes


def test_a_rename_has_a_fix():
    snapshot, weights = net(dense("head")), stored(fc8=[noise(2, 3)])
    [problem] = weight_problems(snapshot, weights)
    assert not weight_problems(snapshot.edited(fix_edits(snapshot, problem, problem.fixes[0])), weights)


def test_unknown_sizes_and_other_phases_are_no_mismatch():
    data = layer("Data", "x", "", "data_param { batch_size: 1 }")
    snapshot = Snapshot.parse(data + dense("fc") + dense("aid", settings="include { phase: TRAIN }"))
    assert not weight_problems(snapshot, stored(fc=[noise(2, 99)], aid=[noise(2, 99)]))


def test_weights_that_do_not_fit_are_refused_or_said_to_be_generated():
    snapshot, weights = net(dense("fc", outputs=5)), stored(fc=[noise(2, 3)])
    with pytest.raises(ComputeError, match=r"Layer fc cannot run: .* 5×3, but the stored one is 2×3"):
        run(snapshot, weights=weights)
    assert run(snapshot, weights=weights, generate_misfits=True).generated


def test_a_result_names_the_generated_layers_that_it_rests_on():
    snapshot = net(dense("a", outputs=3), dense("aside"), dense("b", "a"))
    result = run(snapshot, weights=stored(b=[noise(2, 3)]))
    assert (result.generated, result.generated_layers()) == (False, [1])


def test_generated_weights_follow_the_files_fillers_and_hold_still_through_edits():
    first = run(net(dense("fc"))).weights[0]
    assert np.array_equal(first, run(net(dense("other"), dense("fc"))).weights[0])
    assert not np.array_equal(first, run(net(dense("fc")), seed=1).weights[0])
    filled = dense("fc").replace("bias_term", "weight_filler { value: 2 } bias_term")
    assert run(net(filled)).tops[0].tolist() == [[2, 2]]


def test_shared_weights_are_one_blob():
    snapshot = net(*(dense(name, settings='param { name: "w" }') for name in "ab"))
    assert np.array_equal(run(snapshot, 1).tops[0], run(snapshot, 2).tops[0])
    weights = stored(b=[np.ones((2, 3))])
    result = run(snapshot, 1, weights=weights)
    assert (result.tops[0].tolist(), result.generated) == ([[1, 1]], False)
    assert not weight_problems(snapshot, weights)


def test_blobs_are_shared_after_an_edit_only_while_they_have_one_name():
    runner, inputs = Runner(Device()), {"x": np.ones((1, 3))}
    weights = stored(a=[np.ones((2, 3))], b=[np.full((2, 3), 2)])
    snapshot = net(*(dense(name, settings=f'param {{ name: "w_{name}" }}') for name in "ab"))
    at = snapshot.text.index("w_b")
    for name, wanted in (("w_b", 3), ("w_a", 6), ("w_c", 3)):
        snapshot = snapshot.edited([TextEdit(at, at + len(name), name)])
        assert runner.run_to(Job(snapshot, inputs, weights), "a").tops[0].tolist() == [[wanted, wanted]]


def edited_run(text, old, new, **options):
    """The result of the last layer after an edit, from a runner that ran it before the edit."""
    runner, snapshot, inputs = Runner(Device()), net(text), {"x": np.ones((1, 3))}
    runner.run_to(Job(snapshot, inputs, **options), "fc")
    return runner.run_to(Job(replaced(snapshot, old, new), inputs, **options), "fc")


def test_an_edited_layer_keeps_its_stored_blobs_only_while_they_fit():
    weights = stored(fc=[np.full((2, 3), 2)])
    assert edited_run(dense("fc"), "bias_term", "axis: 1 bias_term", weights=weights).tops[0][0, 0] == 6
    with pytest.raises(ComputeError, match="5×3, but the stored one is 2×3"):
        edited_run(dense("fc"), "num_output: 2", "num_output: 5", weights=weights)


@pytest.mark.parametrize("weights", [None, stored(other=[[1]])])
def test_an_edit_of_a_filler_or_of_written_blobs_gives_new_weights(weights):
    filled = dense("fc", outputs=1).replace("bias_term", "weight_filler { value: 7 } bias_term")
    assert edited_run(filled, "7", "4", weights=weights).tops[0].tolist() == [[12]]
    written = dense("fc", outputs=1, settings="blobs { shape { dim: 1 dim: 3 } data: [7, 8, 9] }")
    assert edited_run(written, "7", "4", weights=weights).tops[0].tolist() == [[21]]


def test_blobs_written_in_the_net_are_its_weights():
    result = run(net(dense("fc", outputs=1, settings="blobs { shape { dim: 1 dim: 3 } data: [7, 8, 9] }")))
    assert (result.tops[0].tolist(), result.generated) == ([[7]], False)


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "KaimingHe__deep-residual-networks/ResNet-152-deploy.prototxt",
        "shicai__MobileNet-Caffe/mobilenet_deploy.prototxt",
    ],
)
def test_random_weights_keep_the_signals_scale(name):
    job = Job(Snapshot.open(CORPUS / name), {"data": noise(1, 3, 224, 224)})
    spreads = [
        result.tops[0].std() for result in Runner(Device()).run_each(job) if result.layer.type_name == "ReLU"
    ]
    assert min(spreads) > 0.01
    assert max(spreads) < 100
