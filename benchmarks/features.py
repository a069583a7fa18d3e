"""Every feature at 1,000 and at 10,000 layers, to show how its cost grows."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF

from benchmarks.stage import Stage
from benchmarks.timing import Timer, race, timed
from params.net.snapshot import Snapshot
from params.rewrites import adding, connecting, copying, naming
from scripts.peers import Case

_ALLOWED_GROWTH = 12
_COMMANDS = (
    "check {net}",
    "check {net} --weights {weights}",
    "summary {net}",
    "get {net} res50a convolution_param.pad",
    "set {net} res50a convolution_param.num_output=8 -o {out}.prototxt",
    "run {net} --weights {weights} -o {out}.npz",
    "draw {net} -o {out}.svg",
    "upgrade {net} -o {out}.prototxt",
    "deploy {net} -o {out}.prototxt",
    "cut {net} pool --from res9a -o {out}.prototxt",
    "convert {net} --to mycaffe -o {out}.prototxt",
)


def _print(title: str, *cells: str) -> None:
    print(f"{title:<40}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def _growth(small: float, large: float) -> str:
    return f"{large / small:.1f}×" + " !" * (large / small > _ALLOWED_GROWTH)


def _process(words: list[str], peaks: list[float]) -> float:
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "editor", *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peak = 0.0
    while process.poll() is None:
        peak = peak_megabytes(process.pid) or peak
        time.sleep(0.004)
    assert process.returncode == 0, words
    peaks.append(peak)
    return time.perf_counter() - start


def peak_megabytes(pid: int) -> float:
    """0 where the system does not tell. A child's rusage would count its parent's memory too."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), 0)


def _weights_for(net: Path) -> Path:
    path = net.with_suffix(".weights")
    path.write_bytes(
        Case.seeded(Snapshot.open(net), {"data": np.zeros((1, 3, 32, 32), np.float32)}).caffemodel()
    )
    return path


def time_commands(nets: dict[str, Path], rounds: int) -> None:
    _print("Whole process", *(f"{size} ms" for size in nets), "Growth", *(f"{size} MB" for size in nets))
    places = {
        size: {"net": net, "weights": _weights_for(net), "out": net.with_name("out")}
        for size, net in nets.items()
    }
    for command in _COMMANDS:
        peaks: dict[str, list[float]] = {size: [] for size in nets}
        timers: dict[str, Timer] = {
            size: partial(_process, [word.format(**places[size]) for word in command.split()], peaks[size])
            for size in nets
        }
        seconds = race(timers, rounds).values()
        title = command.split()[0] + " --weights" * command.startswith("check {net} --w")
        _print(
            title,
            *(f"{s * 1000:.0f}" for s in seconds),
            _growth(*seconds),
            *(f"{max(p):.0f}" for p in peaks.values()),
        )


def _gestures(stage: Stage) -> dict[str, tuple[Any, Callable[[], object], Callable[[], object]]]:
    """Each with the view that shows it, and what takes it back."""
    session, panes, window = stage.session, stage.panes, stage.window
    graph, kinds = panes.graph.view, session.snapshot.schema.layer_types

    def rewriting(make: Callable[[Snapshot, int], Any]) -> Callable[[], None]:
        return lambda: session.rewrite(make(session.committed, session.committed.find_layer("res50a")))

    def shown(pane: Any) -> tuple[Callable[[], object], Callable[[], object]]:
        def back() -> None:
            panes.show_pane(panes.graph)
            rename()
            window.session.history.undo()

        return partial(panes.show_pane, pane), back

    rename = rewriting(lambda net, at: naming.rename_layer(net, at, "renamed", with_top=True))
    search = panes.graph.search
    return {
        "Select a layer": (graph, partial(stage.select, "res90b"), partial(stage.select, "res50a")),
        "Select all": (graph, window.layer_commands.select_all, partial(stage.select, "res50a")),
        "Rename a layer and its top": (graph, rename, window.session.history.undo),
        "Add a layer": (
            graph,
            rewriting(lambda net, at: adding.add_after(net, kinds["LRN"], at)),
            window.session.history.undo,
        ),
        "Delete a layer": (
            graph,
            rewriting(lambda net, at: connecting.delete(net, [at + 1])),
            window.session.history.undo,
        ),
        "Paste nine layers": (
            graph,
            rewriting(
                lambda net, at: copying.paste_layers(net, copying.copy_layers(net, range(at, at + 9)), at + 8)
            ),
            window.session.history.undo,
        ),
        "Undo a paste": (graph, window.session.history.undo, window.session.history.redo),
        "Filter the layer list": (
            panes.layers.view,
            partial(panes.layers.filter.setText, "0b_"),
            panes.layers.filter.clear,
        ),
        "Find in the graph": (
            graph,
            lambda: (search.setText("res77b"), panes.graph.find_next()),
            partial(stage.select, "res50a"),
        ),
        "Pan": (graph, partial(graph.pan, QPointF(0, -300)), lambda: None),
        "Fit the whole graph": (graph, graph.fit, graph.actual_size),
        "Show the summary after an edit": (panes.summary.view, *shown(panes.summary)),
        "Show the source after an edit": (panes.source.text, *shown(panes.source)),
    }


def _time_gestures(stage: Stage, net: Path, rounds: int) -> dict[str, float]:
    seconds = race({"Open": timed(partial(stage.open, net), stage.clear)}, rounds)
    stage.select("res50a")
    for title, (view, act, back) in _gestures(stage).items():
        if title.startswith("Undo"):
            stage.window.session.history.redo()

        def once(view: Any = view, act: Any = act, back: Any = back) -> float:
            stage.settle(0.02)
            spent = timed(partial(stage.repainted, view, act))()
            back()
            return spent

        seconds |= race({title: once}, rounds)
    stage.session.history.setIndex(0)
    return seconds | race({"Save": timed(stage.window.commands["file.save"].trigger)}, rounds)


def time_window(nets: dict[str, Path], rounds: int) -> None:
    stage = Stage()
    small, large = (_time_gestures(stage, net, rounds) for net in nets.values())
    _print("In the window, until painted", *(f"{size} ms" for size in nets), "Growth")
    for title in small:
        _print(
            title,
            f"{small[title] * 1000:.1f}",
            f"{large[title] * 1000:.1f}",
            _growth(small[title], large[title]),
        )
    stage.close()


def run(small: Path, large: Path, rounds: int) -> None:
    nets = {"1,000": small, "10,000": large}
    time_commands(nets, max(rounds // 3, 1))
    print()
    time_window(nets, rounds)
