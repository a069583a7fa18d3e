"""A fork's file is not taken for MyCaffe's, and no automatic fix breaks it."""

import pytest
from click.testing import CliRunner

from editor.cli import netwright
from params.net.snapshot import Snapshot
from params.rewrites.fixing import with_certain_fixes
from params.schema.dialect import Dialect
from tests.shared import DATA

CASES = DATA / "cases"
LEARNING_BATCH_NORM = """
syntax = "proto2";
package caffe;
message NetParameter { repeated LayerParameter layer = 100; }
message ParamSpec { optional float lr_mult = 3 [default = 1]; }
message FillerParameter { optional float value = 2; }
message BlobShape { repeated int64 dim = 1; }
message InputParameter { repeated BlobShape shape = 1; }
message BatchNormParameter { optional FillerParameter scale_filler = 5; }
message LayerParameter {
  optional string name = 1; optional string type = 2; repeated string bottom = 3; repeated string top = 4;
  repeated ParamSpec param = 6;
  optional BatchNormParameter batch_norm_param = 139; optional InputParameter input_param = 143;
}
"""
INPUT = 'layer { name: "x" type: "Input" top: "x" input_param { shape { dim: 1 dim: 4 } } }\n'


def call(*words):
    return CliRunner().invoke(netwright, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize("name", ["intel_layer_engine", "tan", "nv_bn_learned", "mish", "fork_transpose"])
def test_fix_changes_nothing(name):
    path = CASES / f"{name}.prototxt"
    assert call("check", path, "--fix").stdout_bytes == path.read_bytes()


def test_a_users_proto_may_let_batch_norm_learn(tmp_path):
    (proto := tmp_path / "caffe.proto").write_text(LEARNING_BATCH_NORM, newline="")
    text = INPUT + 'layer { name: "bn" type: "BatchNorm" bottom: "x" top: "bn" param { lr_mult: 1 } }\n'
    (net := tmp_path / "net").write_text(text, newline="")
    result = call("check", net, "--fix", "--proto", proto)
    assert (result.exit_code, result.stdout) == (0, text)


@pytest.mark.parametrize("kind", ["MATH", "TransformerBlock", "LstmAttention", "PositionalEncoder"])
def test_a_type_that_no_fork_has_makes_a_file_mycaffes(kind):
    assert Snapshot.parse(f'layer {{ name: "x" type: "{kind}" }}').dialect is Dialect.MYCAFFE


@pytest.mark.parametrize(("name", "layer"), [("fork_transpose", "n"), ("mish", "norm")])
def test_a_shared_type_leaves_caffes_defaults(name, layer):
    assert call("get", CASES / f"{name}.prototxt", layer, "lrn_param.k").stdout == "1\n"


def test_mycaffe_is_not_blamed_for_a_forks_layer():
    assert "MyCaffe" not in call("check", CASES / "mish_upsample.prototxt").stdout


def test_a_command_says_when_it_reads_a_file_as_mycaffes():
    assert "MyCaffe" in call("summary", CASES / "bidirectional.prototxt").stderr


def test_a_fork_keeps_its_names_but_has_its_syntax_mended():
    fork = INPUT + 'layer { name: "a" type: "Nonesuch" bottom: "x" top: "a" }\n'
    fork += 'layer { name: "b" type: "Relu" bottom: "a" top: "b" }\n'
    assert with_certain_fixes(Snapshot.parse("\ufeff" + fork))[0].text == fork


def test_a_fix_that_would_leave_a_new_error_is_not_applied():
    text = INPUT + 'layer { name: "p" type: "Softmax" bottom: "x" top: "p" axis: 7 }\n'
    net = Snapshot.parse(text)
    assert net.problems[0].fixes[0].certain
    assert with_certain_fixes(net)[0].text == text
