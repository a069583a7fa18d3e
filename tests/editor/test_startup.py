"""What the window leaves undone until it has painted the first net."""

import json
import subprocess
import sys

from editor.storage.settings import Settings
from tests.shared import ROOT

NET = 'layer { name: "data" type: "Input" top: "data" input_param { shape { dim: 1 dim: 3 } } }\n'
NOT_NEEDED_YET = {
    *("numpy", "numba", "cupy", "PIL", "onnx", "onnxruntime", "h5py", "google.protobuf"),
    *(() if sys.platform == "win32" else ("ctypes",)),  # click needs it for Windows' console
    *("editor.source", "editor.window.palette", "editor.panes.layers", "editor.panes.summary"),
    "editor.panes.changes",
    *("compute.runner", "compute.layers", "compute.weights", "compute.export.report"),
    *("subprocess", "hashlib"),
    *(
        f"params.rewrites.{name}"
        for name in ("deploy", "fixing", "fold", "freezing", "repeating", "reverting")
    ),
}

# It runs the real command, and hooks into the graph only once that has loaded Qt in its own way.
PROGRAM = """
import builtins, json, sys
from editor import qt_loading
from editor.cli import main

plain_import, load_qt = builtins.__import__, qt_loading.load_qt

def load_and_watch():
    load_qt()
    from PySide6.QtCore import QCoreApplication, QTimer
    from editor.graph.view import GraphView

    def painted(view, event):
        GraphView.paintEvent = lambda view, event: None
        hooked, widgets = builtins.__import__ is not plain_import, vars(sys.modules["PySide6.QtWidgets"])
        print(json.dumps({"modules": list(sys.modules), "hooked": hooked, "widgets": list(widgets)}))
        QTimer.singleShot(400, QCoreApplication.quit)

    GraphView.paintEvent = painted

qt_loading.load_qt = load_and_watch
main()
"""


def test_the_first_paint_waits_for_nothing_heavy(tmp_path):
    (path := tmp_path / "net.prototxt").write_text(NET)
    command = [sys.executable, "-c", PROGRAM, path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    at_first_paint = json.loads(done.stdout.splitlines()[0])
    assert not NOT_NEEDED_YET.intersection(at_first_paint["modules"])
    assert not at_first_paint["hooked"]
    assert {"QLabel", "QMessageBox", "QFileDialog", "QWizard"} & set(at_first_paint["widgets"]) == {"QLabel"}
    assert Settings().recent_files == [path]
