"""Opening, editing and previewing in the window, against protobuf, Netron and OpenCV."""

import subprocess
import sys
import time
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractScrollArea

from benchmarks.netron_peer import netron_timers
from benchmarks.protobuf_peer import protobuf_parse
from benchmarks.stage import Stage
from benchmarks.timing import OURS, Table, Timer, race, timed
from comparisons.peers import Case, opencv_net
from params.files import read_text
from params.net.snapshot import Snapshot
from params.rewrites.values import set_fields
from params.syntax.document import Document
from params.syntax.edits import TextEdit

TABLE = Table(("protobuf", "Netron", "OpenCV"), floors=("Qt alone",), title_width=58)
_UNUSED = dict.fromkeys((*TABLE.peers, *TABLE.floors), "")
_Key = Qt.Key

# The real entry point, with a filter that reports the graph's first paint.
_COLD_START = """
import os
from editor.cli import main
from editor.collector import tune_collector
from editor.qt_loading import load_qt
tune_collector()
load_qt()  # as main() does, before the imports below load Qt
from PySide6.QtCore import QTimer
from editor.graph.view import GraphView
paint = GraphView.paintEvent
def painting(view, event):
    paint(view, event)
    QTimer.singleShot(0, lambda: (print(len(view.graph.node_of), flush=True), os._exit(0)))
GraphView.paintEvent = painting
main()
"""
# The floor for any PySide program: a window of the same size with one word in it, and no layers.
_EMPTY_START = """
import os
from editor.qt_loading import load_qt
load_qt()
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLabel
class Word(QLabel):
    def paintEvent(self, event):
        super().paintEvent(event)
        QTimer.singleShot(0, lambda: (print(0, flush=True), os._exit(0)))
app, window = QApplication([]), Word("Netwright")
window.resize(1440, 900)
window.show()
app.exec()
"""


def _row(title: str, timers: dict[str, Timer], target: float, peer: str, rounds: int) -> None:
    TABLE.print_row(title, race(timers, rounds), target, _UNUSED | {peer: "absent"})


def _cold_start(program: str, path: Path, layers: int) -> float:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", program, path], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        drawn = process.stdout.readline()
        seconds = time.perf_counter() - start
    assert int(drawn) == layers
    return seconds


def time_parsing(large: Path, rounds: int) -> None:
    text = read_text(large)
    theirs, ours = protobuf_parse(text), Snapshot.parse(text)
    assert [(each.name, tuple(each.bottom)) for each in theirs.layer] == [
        (each.name, each.bottoms) for each in ours.layers
    ]
    timers = {OURS: timed(lambda: Document(text)), "protobuf": timed(lambda: protobuf_parse(text))}
    _row(f"Parse {len(ours.layers):,} layers", timers, 5, "protobuf", rounds)


def time_opening(stage: Stage, path: Path, title: str, rounds: int, cold: bool = False) -> None:
    with netron_timers(path) as netron:
        _row(
            f"Open {title} until painted",
            {OURS: timed(lambda: stage.open(path), stage.clear), **netron},
            4,
            "Netron",
            rounds,
        )
        if cold:
            layers = len(stage.session.snapshot.wiring.active)
            _row(
                f"Cold start until {title} is painted",
                {
                    OURS: partial(_cold_start, _COLD_START, path, layers),
                    "Qt alone": partial(_cold_start, _EMPTY_START, path, 0),
                    **netron,
                },
                2,
                "Netron",
                rounds,
            )


def time_editing(stage: Stage, large: Path, rounds: int) -> None:
    """In the Structure layout, where the preview stays on show beside the source."""
    stage.panes.switch_layout("Structure")
    stage.clear()
    stage.open(large)
    session, panes, text = stage.session, stage.panes, read_text(large)
    protobuf = {"protobuf": timed(lambda: protobuf_parse(text))}

    def measure(title: str, view: QAbstractScrollArea, *keys: Qt.Key | str) -> None:
        """The slower of two keys that undo each other. Neither leads back to a text that was analysed."""
        before = session.snapshot.text
        stage.press(keys[0])
        assert session.snapshot.text != before
        turns = [
            timed(partial(stage.repainted, view, partial(stage.press, key)), stage.settle) for key in keys
        ]

        def timer() -> float:
            return max(turn() for turn in turns)

        _row(title, {OURS: timer, **protobuf}, 20, "protobuf", rounds)
        stage.clear()
        stage.open(large)

    for title, layer, field in (
        ("a value", "res500a", "num_output"),
        ("a value that changes every later shape", "conv0", "stride"),
    ):
        stage.select(layer)
        stage.edit_field(field)
        measure(f"Grid: {title}", panes.graph.view, _Key.Key_Up, _Key.Key_Down)
    for title, path in (
        ("a value", "convolution_param.num_output"),
        ("a layer's name", "name"),
        ("a top, which rewires the net", "top"),
    ):
        stage.select("res500a")
        panes.show_pane(panes.source)
        node = session.snapshot.node(session.current).find(path)
        assert node is not None
        session.apply("Mark", [TextEdit(node.end - 1, node.end - 1, "0")])
        stage.window.session.history.undo()  # which leaves the cursor there
        measure(f"Source: a key in {title}", panes.source.text, "1", _Key.Key_Backspace)


def time_preview(stage: Stage, googlenet: Path, rounds: int) -> None:
    stage.panes.switch_layout("Preview")
    snapshot = Snapshot.parse(read_text(googlenet).replace("dim: 10 ", "dim: 1 ", 1))
    case = Case.seeded(
        snapshot, {"data": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}
    )
    weights = count(1)
    for kind, field in (("Pooling", "stride"), ("LRN", "alpha")):
        name = next(layer.name for layer in snapshot.layers if layer.type_name == kind)
        stage.clear()
        stage.open(googlenet)
        stage.previewed(partial(stage.select, name))

        def prepare(field: str = field) -> None:
            """A setting that is new each time, so that no result comes from the cache."""
            stage.panes.properties.view.delegate.cancel()
            change = set_fields(
                stage.session.committed, stage.session.current, {"loss_weight": str(next(weights))}
            )
            stage.previewed(partial(stage.session.apply, "Vary", change.edits))
            stage.edit_field(field)
            stage.settle()

        timers = {OURS: timed(partial(stage.previewed, partial(stage.press, _Key.Key_Up)), prepare)}
        if find_spec("cv2"):
            stored = case.caffemodel()
            timers["OpenCV"] = timed(lambda name=name, stored=stored: opencv_net(case, stored).forward(name))
        _row(f"Step {field} on {name} until previewed", timers, 2, "OpenCV", rounds)


def run(large: Path, googlenet: Path | None, rounds: int) -> None:
    TABLE.print_head()
    time_parsing(large, rounds)
    stage = Stage()
    stage.panes.switch_layout("Preview")
    if googlenet:
        time_opening(stage, googlenet, "GoogLeNet", rounds, cold=True)
    time_opening(stage, large, "10,000 layers", rounds)
    time_editing(stage, large, rounds)
    if googlenet:
        time_preview(stage, googlenet, rounds)
    stage.close()
