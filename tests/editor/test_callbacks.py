"""An exception in a method that Qt calls is shown and logged, and loses nothing."""

import inspect
import subprocess
import sys

import pytest

import editor.app
import editor.panes.changes
import editor.panes.layers
import editor.panes.summary
import editor.source.pane  # noqa: F401 (these bring in every widget)
from editor.callbacks import editor_classes, guard_callbacks, overrides_qt
from editor.storage.settings import home
from tests.shared import ROOT

# A process of its own, since the fault that this looks for ends the process.
PROGRAM = """
import pkgutil, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from editor import app
from editor.storage.opening import FIRST_EXAMPLE, read_example
from editor.storage.settings import home

def fail(*arguments, **options):
    raise ValueError("planted")

def use(editor):
    window = editor.windows[0]
    window.session.select([1])
    if "layers" in sys.argv[1]:
        window.panes.show_pane(window.panes.layers)
    window.grab()
    if sys.argv[2] == "confirm_close":
        window.close()
    QTimer.singleShot(0, lambda: finish(editor))

def finish(editor):
    print(len(editor.windows), any("exception" in window.notices.bars for window in editor.windows))
    QApplication.exit()

setattr(pkgutil.resolve_name(sys.argv[1]), sys.argv[2], fail)
app.Editor.offer_recovery = use
sys.exit(app.run([(read_example(FIRST_EXAMPLE), home() / name) for name in "ab"]))
"""


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        ("editor.graph.canvas", "Drawing"),
        ("editor.graph.view:GraphView", "resizeEvent"),
        ("editor.grid.tree", "RowState"),
        ("editor.grid.delegate:GridDelegate", "sizeHint"),
        ("editor.grid.model:GridModel", "rowCount"),
        ("editor.panes.layers:_LayersModel", "flags"),
        ("editor.window.commands.files:FileCommands", "confirm_close"),
    ],
)
def test_every_window_outlives_an_exception(owner, name):
    command = [sys.executable, "-c", PROGRAM, owner, name]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stdout) == (0, "2 True\n"), done.stderr
    assert "ValueError: planted" in (home() / "errors.log").read_text()


def test_every_override_is_guarded():
    guard_callbacks()
    unguarded = {
        name
        for cls in editor_classes()
        for name, method in vars(cls).items()
        if inspect.isfunction(method) and overrides_qt(cls, name) and not hasattr(method, "__wrapped__")
    }
    assert unguarded <= {"__init__", "cut", "undo", "redo", "find"}  # not virtual, so Qt never calls ours
