import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from editor.cli import netwright
from params.net.snapshot import Snapshot
from tests.shared import ROOT

CALLS = [
    "upgrade old_format.prototxt",
    "deploy digits_train.prototxt --shape data=1,1,28,28",
    "cut pooling_and_lrn.prototxt pool1 --from norm1",
    "convert pooling_and_lrn.prototxt --to mycaffe",
]
# A NetParameter with one empty layer, in the field of `layers` and in that of `layer`.
V1_WEIGHTS, MODERN_WEIGHTS = b"\x12\x00", b"\xa2\x06\x00"


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "resources" / "examples", tmp_path / "examples"))


def run(call):
    return CliRunner().invoke(netwright, call.split(), catch_exceptions=False)


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("call", CALLS)
def test_the_result_is_printed_or_written_and_passes_check(call):
    before, name = folder(), call.split()[1]
    printed = run(call)
    assert (printed.exit_code, folder()) == (0, before)
    assert run(f"{call} --diff").stdout.startswith(f"--- {name}")
    assert run(f"{call} --in-place").stdout == ""
    assert Path(name).read_bytes() == printed.stdout_bytes != before[name]
    assert run(f"check {name}").exit_code == 0


@pytest.mark.parametrize("call", [*CALLS, "set pooling_and_lrn.prototxt pool1 pooling_param.stride=3"])
def test_a_failed_write_leaves_the_file_whole(call, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = folder()
    monkeypatch.setattr(os, "fsync", full_disk)
    result = run(f"{call} --in-place")
    assert (result.exit_code, folder()) == (1, before)
    assert "No space left" in result.stderr


def test_notes_stay_out_of_the_net():
    result = run(CALLS[1])
    assert "preprocessing of data: scale: 0.00392" in result.stderr
    assert not Snapshot.parse(result.stdout).problems


def test_an_unknown_size_names_the_option():
    result = run("deploy digits_train.prototxt -o out.prototxt")
    assert (result.exit_code, Path("out.prototxt").exists()) == (1, False)
    assert "--shape data=1,?,?,?" in result.stderr


def test_a_refusal_gives_its_reason():
    result = run("convert sequence_mycaffe.prototxt --to caffe")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "cuDNN" in result.stderr


def test_v1_weights_are_pointed_out():
    Path("old.caffemodel").write_bytes(V1_WEIGHTS)
    Path("new.caffemodel").write_bytes(MODERN_WEIGHTS)
    Path("broken.caffemodel").write_bytes(b"")
    assert run(CALLS[0]).stderr.startswith("old.caffemodel is also in the V1 format")
    assert run(f"{CALLS[0]} --weights new.caffemodel").stderr == ""
    assert run(f"{CALLS[0]} --weights broken.caffemodel").exit_code == 2


def test_deploy_judges_the_batch_that_it_wrote():
    Path("net").write_text(
        'layer { name: "d" type: "Data" top: "data" data_param { batch_size: 4 } }\n'
        'layer { name: "r" type: "Reshape" bottom: "data" top: "r" reshape_param { shape { dim: [4, 7] } } }'
    )
    assert "An error remains" in run("deploy net --shape data=4,7").stderr
