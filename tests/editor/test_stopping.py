"""A computation stops when nobody wants its result, and a closed pane keeps no tensors."""

import signal
import subprocess
import sys
import weakref
from threading import Event

import pytest

from compute.errors import Cancelled
from compute.forward_context import FORWARDS
from compute.preview.cards import Role
from compute.preview.previewer import SHARED_BUDGET
from editor.preview import jobs
from tests.editor.test_preview import PATIENCE, viewer  # noqa: F401 (a fixture)
from tests.shared import DATA, ROOT

# Runs the command line, and says when the slow layer has begun.
ANNOUNCING = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
import compute.layers
from compute.forward_context import FORWARDS
from editor.cli import main

deconvolution = FORWARDS["Deconvolution"]
FORWARDS["Deconvolution"] = lambda step: print("begun", flush=True) or deconvolution(step)
"""
SELECTING = """
from editor.app import Editor

show = Editor.show
Editor.show = lambda *arguments: show(*arguments).session.select([1])
"""


class SlowPooling:
    """The first pooling lasts until it is cancelled or let go."""

    def __init__(self, monkeypatch):
        self.begun, self.let_go, self.cancelled = Event(), Event(), Event()
        self._pooling = FORWARDS["Pooling"]
        monkeypatch.setitem(FORWARDS, "Pooling", self)
        monkeypatch.setattr(jobs, "_FRAME_SECONDS", -1)

    def __call__(self, step):
        if not self.begun.is_set():
            self.begun.set()
            try:
                while not self.let_go.wait(0.001):
                    step.check_cancelled()
                step.check_cancelled()
            except Cancelled:
                self.cancelled.set()
                raise
        return self._pooling(step)


@pytest.fixture
def slow(viewer, monkeypatch, qtbot):  # noqa: F811
    slow = SlowPooling(monkeypatch)
    viewer.choose("pool1")
    qtbot.waitUntil(slow.begun.is_set, timeout=PATIENCE)
    yield slow
    slow.let_go.set()


def test_a_newer_edit_stops_the_run(viewer, slow):  # noqa: F811
    viewer.preview_edits("stride: 2", "stride: 3")
    assert viewer.settled().card(Role.OUTPUT).detail.startswith("1×3×16×16")
    assert slow.cancelled.is_set()


def test_another_look_lets_the_run_go_on(viewer, slow):  # noqa: F811
    viewer.pane.controls.set_view_options(cell=(0.1, 0.1))
    slow.let_go.set()
    assert viewer.settled().cards and not slow.cancelled.is_set()


def test_closing_frees_the_cache_and_the_tensors(viewer):  # noqa: F811
    before = SHARED_BUDGET.size
    top = weakref.ref(viewer.select("pool1").kept.tensor)
    viewer.pane.controls.compare.set_pinned(True)
    viewer.settled()
    assert SHARED_BUDGET.size > before
    viewer.pane.shutdown()
    assert SHARED_BUDGET.size == before and top() is None


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process there")
@pytest.mark.parametrize("command", ["run", "edit"])
def test_ctrl_c_ends_a_long_run_cleanly(tmp_path, command):
    net, output = DATA / "cases" / "deconv_k4444.prototxt", tmp_path / "out"
    output.mkdir()
    script = ANNOUNCING + (SELECTING if command == "edit" else "") + "main()"
    options = ["--device", "cpu", "-o", output / "x.npy"] if command == "run" else []
    call = [sys.executable, "-c", script, command, net, *options]
    with subprocess.Popen(
        call, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "begun\n"
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=PATIENCE / 1000)
        finally:
            process.kill()
    assert process.returncode == 130 and "Traceback" not in errors
    assert not list(output.iterdir())
