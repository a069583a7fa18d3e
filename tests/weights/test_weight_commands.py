"""The commands that take weights, and the cases of the topic `weights`."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from compute.weights import load_weights
from editor.cli import netwright
from params.net.snapshot import Snapshot
from params.schema.field_numbers import field_numbers
from tests.shared import DATA, ROOT, SPEC, table
from tests.weights.support import values_of

SHAPES = "shapes_deploy.prototxt --weights shapes.caffemodel"
PAIR = "-o out.prototxt --weights-out out.caffemodel"
# The part of NVIDIA's caffe.proto that the case needs.
NVIDIA_PROTO = """syntax = "proto2"; package caffe;
message NetParameter { repeated LayerParameter layer = 100; }
message LayerParameter { optional string name = 1; optional string type = 2; repeated string bottom = 3;
  repeated string top = 4; optional ConvolutionParameter convolution_param = 106;
  optional BatchNormParameter batch_norm_param = 139; optional InputParameter input_param = 143; }
message InputParameter { repeated BlobShape shape = 1; }
message BlobShape { repeated int64 dim = 1; }
message FillerParameter { optional string type = 1; }
message ConvolutionParameter { optional uint32 num_output = 1; repeated uint32 kernel_size = 4;
  optional FillerParameter weight_filler = 7; }
message BatchNormParameter { optional bool use_global_stats = 1 [default = false];
  optional FillerParameter scale_filler = 5; optional FillerParameter bias_filler = 6;
  optional bool scale_bias = 7; }
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    for source in (ROOT / "resources" / "examples", DATA / "cases", DATA / "weights"):
        for path in filter(Path.is_file, source.iterdir()):
            shutil.copyfile(path, tmp_path / path.name)
    monkeypatch.chdir(tmp_path)


def run(call, status=0):
    result = CliRunner().invoke(netwright, call.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "call",
    [
        f"fold {SHAPES}",
        f"rename {SHAPES} conv2 second",
        f"upgrade {SHAPES}",
        f"convert {SHAPES} --to mycaffe",
        f"cut {SHAPES} scores",
        "deploy shapes_train.prototxt --weights shapes.caffemodel --shape data=1,3,32,32",
    ],
)
def test_the_pair_fits_and_gives_the_same_scores(call):
    source = Path("shapes.caffemodel").read_bytes()
    run(f"run {SHAPES} --layer scores --input shapes_star.png -o scores.npy")
    run(f"{call} {PAIR}")
    assert "weights]" not in run("check out.prototxt --weights out.caffemodel").stdout
    run(f"run {SHAPES} --layer scores --input shapes_star.png -o all.npz")
    run("run out.prototxt --weights out.caffemodel --layer scores --input data=all.npz --compare scores.npy")
    assert Path("shapes.caffemodel").read_bytes() == source


def test_fold_without_an_output_only_reports():
    before, result = folder(), run(f"fold {SHAPES}")
    assert (result.stdout, folder()) == ("", before)
    assert "Folded 8 layers" in result.stderr and "largest difference" in result.stderr


@pytest.mark.parametrize(
    ("call", "status", "cause"),
    [
        ("fold shapes_deploy.prototxt", 2, "--weights"),
        (f"fold {SHAPES} --in-place", 2, "--weights-out"),
        (f"fold {SHAPES} --diff --weights-out out.caffemodel", 2, "--diff"),
        (f"cut shapes_deploy.prototxt conv1 {PAIR}", 2, "requires --weights"),
        (f"fold {SHAPES} -o out.prototxt --weights-out shapes.caffemodel", 1, "being read"),
        (f"fold {SHAPES} -o out --weights-out out", 1, "two different files"),
        (f"fold {SHAPES} -o out.prototxt --weights-out out.h5", 1, "binary .caffemodel"),
        (f"fold {SHAPES} --in-place --weights-out nowhere/out.caffemodel", 1, "folder"),
        (f"fold shapes_deploy.prototxt --weights plain.caffemodel {PAIR}", 1, "holds nothing for conv1"),
        (f"fold shapes_deploy.prototxt --weights shapes_star.png {PAIR}", 2, "not a .caffemodel"),
        ("extract shapes.caffemodel -o shapes.caffemodel", 1, "being read"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(call, status, cause):
    before = folder()
    assert cause in run(call, status).stderr
    assert folder() == before


def test_rename_takes_the_top_along_and_warns_of_lost_weights():
    result = run("rename shapes_deploy.prototxt scores logits")
    assert Snapshot.parse(result.stdout).layers[-1].bottoms == ("logits",)
    assert "--weights-out" in result.stderr
    run(f"rename {SHAPES} scores logits --afresh {PAIR}")
    assert not {"scores", "logits"} & load_weights("out.caffemodel").layers.keys()


def test_old_weights_are_pointed_out_and_upgraded():
    assert "[old-weights]" in run("check v0.prototxt --weights v0.caffemodel").stdout
    run(f"upgrade v0.prototxt --weights v0.caffemodel {PAIR}")
    assert Path("out.caffemodel").read_bytes() == Path("v0_upgraded.caffemodel").read_bytes()
    assert "[old-weights]" not in run("check out.prototxt --weights out.caffemodel").stdout


def test_extract_writes_a_net_that_fits_its_weights():
    run("extract b_iter_4.caffemodel -o out.prototxt")
    assert run("check out.prototxt --weights b_iter_4.caffemodel").stdout == ""


def test_raw_data_has_the_values_of_the_plain_file():
    run("check nv_plain.prototxt --weights nv_raw.caffemodel")
    assert values_of(load_weights("nv_raw.caffemodel")) == values_of(load_weights("plain.caffemodel"))


@pytest.mark.parametrize("command", ["fold", "convert --to caffe"])
def test_nvidias_scale_bias_has_five_blobs_and_ports_to_caffe(command):
    Path("caffe.proto").write_text(NVIDIA_PROTO)
    nvidia = "nv_bn.prototxt --weights nv_five.caffemodel --proto caffe.proto"
    assert "error" not in run(f"check {nvidia}").stdout
    assert "largest difference" in run(f"{command} {nvidia} {PAIR}").stderr
    run("check out.prototxt --weights out.caffemodel --dialect caffe")


def test_caffes_hdf5_snapshot_loads():
    assert run("check tiny.prototxt --weights tiny.caffemodel.h5").stdout == ""


def test_a_solver_state_names_its_weights():
    message = run("check tiny.prototxt --weights b_iter_4.solverstate", 2).stderr
    assert "is a solver state" in message and "b_iter_4.caffemodel" in message


def test_cut_keeps_both_heads():
    assert {"h1", "h2"} <= {
        own.name for own in Snapshot.parse(run("cut two_heads.prototxt h1 h2").stdout).layers
    }


def test_depthwise_becomes_a_grouped_convolution():
    result = Snapshot.parse(run("convert depthwise.prototxt --to caffe").stdout, "caffe")
    assert result.layers[1].type_name == "Convolution"
    assert result.outcomes[1].weights == Snapshot.open("depthwise.prototxt").outcomes[1].weights


def test_field_numbers_are_those_of_the_specification():
    rows = [
        row for row in table(SPEC / "caffe-fields.tsv") if row["number"] and field_numbers(row["message"])
    ]
    assert len(rows) > 500
    assert all(field_numbers(row["message"])[row["field"]] == int(row["number"]) for row in rows)
