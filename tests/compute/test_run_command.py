import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from editor.cli import netwright
from tests.compute.nets import CASES, assert_close, input_layer, layer
from tests.shared import DATA, ROOT

LENET = DATA / "forward" / "net_lenet_like"
FED = ["--input", "inputs.npz", "--weights", "weights.caffemodel"]


def run(*arguments, net="net.prototxt"):
    words = ["run", net, "--device", "cpu", *arguments]
    return CliRunner().invoke(netwright, list(map(str, words)), catch_exceptions=False)


def loaded(path):
    with np.load(path) as arrays:
        return dict(arrays)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(LENET, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    tmp_path.chmod(0o700)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_case_is_as_in_caffe(case):
    weights = ["--weights", path] if (path := case / "weights.caffemodel").exists() else []
    result = run(
        "--input",
        case / "inputs.npz",
        *weights,
        "-o",
        "out.npz",
        "--compare",
        case / "expected.npz",
        net=case / "net.prototxt",
    )
    assert (result.exit_code, result.stderr) == (0, "")
    blobs = loaded("out.npz")
    for name, wanted in loaded(case / "expected.npz").items():
        assert_close(blobs[name], wanted, name)


def test_a_layer_limits_the_run_and_an_npy_holds_its_top(folder):
    (folder / "net.prototxt").write_text(
        input_layer("x", 2) + layer("AbsVal", "file", "x") + layer("Python", "own", "file")
    )
    np.save("x.npy", np.int8([-1, 2]))
    assert run("--input", "x=x.npy", "--layer", "file", "-o", "out.npz").exit_code == 0
    assert list(loaded("out.npz")) == ["x", "file"]
    run("--input", "x.npy", "--layer", "file", "-o", "out.npy")
    assert np.load("out.npy").tolist() == [1, 2]
    result = run("--input", "x.npy", "-o", "whole.npz")
    assert result.exit_code == 1
    assert "Layer own cannot run" in result.stderr
    assert not (folder / "whole.npz").exists()


def test_made_up_weights_and_inputs_are_told_and_seeded():
    def output(seed):
        result = run("--seed", seed, "-o", "out.npy")
        assert "random" in result.stderr
        assert "input was given" in result.stderr
        return np.load("out.npy").tolist()

    assert output(1) == output(1) != output(2)


def test_an_image_is_fed_and_a_shape_is_obeyed(folder):
    (folder / "net.prototxt").write_text(input_layer("x", 10, 3, 2, 2) + layer("ReLU", "y", "x"))
    Image.new("RGB", (8, 8), (10, 20, 30)).save("a=b.png")
    assert run("--input", "a=b.png", "-o", "out.npy").exit_code == 0
    assert np.load("out.npy")[:, :, 0, 0].tolist() == [[30, 20, 10]]
    run("--shape", "x=2,3,5,4", "-o", "out.npy")
    assert np.load("out.npy").shape == (2, 3, 5, 4)


def test_compare_names_the_first_blob_that_differs_and_by_how_much():
    run(*FED, "-o", "out.npz")
    blobs = loaded("out.npz")
    _, first, second, third, *_ = blobs
    blobs[third] += 1
    blobs[second].flat[0] += 0.5
    np.savez("other.npz", **dict(reversed(blobs.items())))
    result = run(*FED, "--compare", "other.npz")
    assert result.exit_code == 1
    assert result.stdout.startswith(f"{second} is the first blob that differs: 1 of")
    assert "by up to 0.5 at [0, 0, 0, 0]" in result.stdout
    np.savez("other.npz", **{first: blobs[first][..., 1:]})
    assert "in the reference" in run(*FED, "--compare", "other.npz").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--mean", "absent.binaryproto"], 2, "neither a file nor numbers"),
        (["--scale", "1/0"], 2, "not a number"),
        (["-o", "out.txt"], 2, "must end in"),
        (["-o", "out.npz", "--weights", "net.prototxt"], 2, "is text"),
        (["-o", "out.npz", "--input", "absent.npy"], 2, "cannot be read"),
        (["-o", "out.npz", "--layer", "absent"], 1, "no layer named absent"),
        (["-o", "absent/out.npz"], 1, "cannot be written"),
        (["--compare", DATA / "forward" / "relu" / "expected.npz"], 1, "no such blob"),
    ],
)
def test_a_failure_has_a_status_and_a_cause(arguments, status, message):
    result = run(*arguments)
    assert result.exit_code == status
    assert message in result.stderr


def test_the_gpu_is_never_swapped_for_the_cpu(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    result = run("--device", "gpu", "-o", "out.npz")
    assert result.exit_code == 1
    assert "No GPU can be used" in result.stderr


@pytest.mark.parametrize(("output", "needs_qt"), [("out.npz", False), ("out.png", True)])
def test_only_a_picture_needs_qt(folder, output, needs_qt):
    if needs_qt:
        pytest.importorskip("PySide6")
    words = ["run", str(folder / "net.prototxt"), "--device", "cpu", "-o", str(folder / output)]
    code = (
        f"import sys; from editor.cli import netwright; netwright({words}, standalone_mode=False);"
        "print('PySide6' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == str(needs_qt)
    assert (folder / output).read_bytes().startswith(b"\x89PNG" if needs_qt else b"PK")


def write_net(folder, *layers):
    (folder / "net.prototxt").write_bytes("".join(layers).encode(errors="surrogateescape"))


def data_layer(settings, source='source: "db"'):
    return layer("Data", "d", "", f"data_param {{ {source} batch_size: 1 }} {settings}", "x label")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input", "x=a.npy", "--input", "x=b.bin"], "x is given twice: by a.npy and by b.bin"),
        (["--input", "x.npz", "--input", "x=a.npy"], "x is given twice"),
        (["--input", "y.npz"], "holds y, but nothing named like an input"),
        (["--input", "n" * 300 + "=a.npy"], "which is no input"),
        (["--input", "a.npy", "--shape", "x=1,3"], "--shape makes x 1×3, but a.npy makes it 1×2"),
    ],
)
def test_inputs_that_contradict_are_refused(folder, arguments, message):
    write_net(folder, input_layer("x", 1, 2), layer("ReLU", "y", "x"))
    np.save("a.npy", [1, 2])
    shutil.copyfile("a.npy", "b.bin")
    np.savez("x.npz", x=[1, 2])
    np.savez("y.npz", y=[1, 2])
    result = run(*arguments, "-o", "out.npy")
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_array_of_any_suffix_takes_the_input_that_an_npz_leaves(folder):
    write_net(
        folder,
        input_layer("a", 1),
        input_layer("b", 1),
        layer("Concat", "y", "a b", "concat_param { axis: 0 }"),
    )
    np.save("b.npy", [2])
    np.savez("a.npz", a=[1])
    run("--input", shutil.copyfile("b.npy", "b.bin"), "--input", "a.npz", "-o", "out.npy")
    assert np.load("out.npy").tolist() == [1, 2]


@pytest.mark.parametrize(
    ("first", "cause", "shape_helps"),
    [
        (data_layer("transform_param { scael: 0.5 mean_value: 10 }"), "scael", False),
        (data_layer("transform_parm { scale: 0.5 }"), "transform_parm", False),
        (data_layer('transform_param { mean_file: "m" mean_value: 10 }'), "not both", False),
        (input_layer("x", 1, -5), "cannot be -5", True),
        (input_layer("x", *[1] * 33), "33 axes", True),
        ('input: "x" input_shape { dim: 1 dim: -5 }', "cannot be -5", True),
    ],
)
def test_an_error_that_spoils_an_input_stops_the_run(folder, first, cause, shape_helps):
    write_net(folder, first, layer("ReLU", "y", "x"))
    result = run("-o", "out.npy")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert (run("--shape", "x=1,3,2,2", "-o", "out.npy").exit_code == 0) == shape_helps
    np.save("x.npy", np.ones((1, 3, 2, 2)))
    assert "has an error that does not affect" in run("--input", "x.npy", "-o", "out.npy").stderr
    assert np.array_equal(np.load("out.npy"), np.load("x.npy"))


def test_a_missing_source_does_not_stop_the_run(folder):
    write_net(folder, data_layer("transform_param { scale: 0.5 }", source=""), layer("ReLU", "y", "x"))
    Image.new("L", (2, 2), 8).save("a.png")
    assert run("--input", "a.png", "-o", "out.npy").exit_code == 0
    assert np.unique(np.load("out.npy")).tolist() == [4]


def test_names_that_are_not_utf8_stay_apart(folder):
    first, second = "c\udce9", "c\udce8"
    write_net(folder, input_layer(first, 1), layer("AbsVal", second, first), layer("ReLU", "c%E9", first))
    np.save("x.npy", [-2])
    run("--input", "c%E9=x.npy", "-o", "out.npz")
    blobs = loaded("out.npz")
    assert {name: values.item() for name, values in blobs.items()} == {"c%E9": -2, "c%E8": 2, "c%25E9": 0}
    assert "(3 compared" in run("--input", "out.npz", "--compare", "out.npz").stdout
    np.savez("other.npz", **blobs | {"c%E8": [3]})
    assert run("--input", "out.npz", "--compare", "other.npz").stdout.startswith("c%E8 is the first")


def test_a_name_too_long_for_an_npz_is_refused(folder):
    write_net(folder, input_layer("x", 1), layer("ReLU", "y" * 70_000, "x"))
    assert "too long a name" in run("-o", "out.npz").stderr
    assert not (folder / "out.npz").exists()


def test_a_suggestion_is_punctuated_once(folder):
    write_net(folder, input_layer("x", 1), layer("Swsh", "y", "x"))
    assert run("-o", "out.npz").stderr.endswith(" (did you mean Swish?).\n")


def test_half_of_a_bidirectional_result_is_announced():
    result = run("--layer", "lstm", "-o", "x.npy", net=DATA / "cases" / "bidirectional.prototxt")
    assert (result.exit_code, "only half" in result.stderr) == (0, True)


def test_an_equals_sign_in_front_names_no_blob(folder):
    write_net(folder, input_layer("x", 1), layer("AbsVal", "y", "x"))
    assert "=x.npy cannot be read" in run("--input", "=x.npy").stderr
    np.save("=x.npy", [-2])
    assert run("--input", "=x.npy").stdout == "y: 2\n"
