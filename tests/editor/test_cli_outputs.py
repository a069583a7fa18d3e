"""Where -o writes, and what it refuses to destroy."""

import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from editor.cli import netwright
from tests.editor.test_grid import NET
from tests.params.test_outputs import WEIGHTS
from tests.shared import ROOT

SET = ["set", "net", "pool", "pooling_param.stride=3"]
COMMANDS = [
    SET,
    ["upgrade", "net"],
    ["deploy", "net"],
    ["cut", "net", "pool"],
    ["convert", "net", "--to", "mycaffe"],
    ["check", "net", "--fix"],
    ["draw", "net"],
]
every_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and links")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net").write_text(NET)
    return tmp_path


def call(*args):
    return CliRunner().invoke(netwright, args, catch_exceptions=False)


def call_in_process(*args, **streams):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run(
        [sys.executable, "-m", "editor", *args], env=environment, check=True, timeout=60, **streams
    )


@every_command
@pytest.mark.parametrize("data", [WEIGHTS, b"\x89PNG\r\n", b"\x93NUMPY\x01\0"], ids=["weights", "png", "npy"])
def test_text_is_never_written_over_data(folder, command, data):
    (folder / "out.svg").write_bytes(data)
    result = call(*command, "-o", "out.svg")
    assert (result.exit_code, "it holds" in result.stderr) == (1, True)
    assert (folder / "out.svg").read_bytes() == data


@every_command
def test_the_proto_is_not_replaced(folder, command):
    (folder / "caffe.proto").write_text("message NetParameter {}")
    (folder / "out.svg").hardlink_to(folder / "caffe.proto")
    assert "being read" in call(*command, "--proto", "caffe.proto", "-o", "out.svg").stderr


@pytest.mark.parametrize("command", [["upgrade", "net"], ["check", "net", "--fix"]])
def test_the_weights_are_not_replaced(folder, command):
    (folder / "w").write_bytes(WEIGHTS)
    assert "being read" in call(*command, "--weights", "w", "-o", "w").stderr
    assert (folder / "w").read_bytes() == WEIGHTS


def test_only_net_text_replaces_the_net(folder):
    (folder / "net.svg").hardlink_to(folder / "net")
    assert "being read" in call("draw", "net", "-o", "net.svg").stderr
    assert call(*SET, "-o", "net.svg").exit_code == 0
    assert "stride: 3" in (folder / "net").read_text()


@every_command
@pytest.mark.parametrize("name", ["new.svg/", "new/.", "."])
def test_a_folder_is_refused(folder, command, name):
    result = call(*command, "-o", name)
    assert (result.exit_code, "names a folder" in result.stderr) == (2, True)
    assert [path.name for path in folder.iterdir()] == ["net"]


def test_a_drawing_is_printed_as_svg(capfd):
    assert call("draw", "net", "-o", "-").exit_code == 0
    assert "<svg" in capfd.readouterr().out


def test_a_dash_is_standard_output(folder):
    assert call(*SET, "-o", "-").stdout == call(*SET).stdout
    assert not (folder / "-").exists()
    call(*SET, "-o", "./-")
    assert (folder / "-").read_text() == call(*SET).stdout


@linux_only
@pytest.mark.parametrize("name", ["/dev/fd/1", "/dev/stderr", "/proc/self/fd/2", "link"])
def test_a_descriptor_is_appended_to(folder, name):
    (folder / "link").symlink_to("/dev/stdout")
    (folder / "log").write_text("earlier\n")
    with (folder / "log").open("a") as log:
        call_in_process(*SET, "-o", name, stdout=log, stderr=log)
    assert (folder / "log").read_text() == "earlier\n" + call(*SET).stdout


def test_a_closed_standard_output_is_a_plain_failure(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    with pytest.raises(click.ClickException, match="Standard output is closed"):
        netwright(["summary", "net", "--csv"], standalone_mode=False)
