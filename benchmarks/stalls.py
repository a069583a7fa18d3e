"""The longest gap in the event loop while libraries load and a net computes, and the peak of memory.

Each case is a fresh process: python -m benchmarks.stalls NET LAYER [whole]
"""

import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory


def _measure(net: Path, layer: str, whole_net: bool) -> None:
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtWidgets import QComboBox

    from benchmarks.stage import Stage
    from compute.kernels.warming import warm_up
    from editor.collector import tune_collector

    tune_collector()
    stage = Stage()
    stage.open(net)
    warming = warm_up()  # as the editor does when it starts
    stage.settle()
    ticks = [time.perf_counter()]
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    if whole_net:
        route = next(box for box in stage.window.findChildren(QComboBox) if box.accessibleName() == "Route")
        route.setCurrentIndex(1)
        route.activated.emit(1)
    stage.previewed(lambda: stage.select(layer))
    ticks.append(time.perf_counter())
    assert not stage.panes.preview.preview.fault, stage.panes.preview.preview.fault
    timer.stop()
    for pane in (stage.panes.source, stage.panes.summary):
        stage.panes.show_pane(pane)
        stage.settle()
    from benchmarks.commands import peak_megabytes

    gap = max(later - earlier for earlier, later in pairwise(ticks))
    print(
        f"{(ticks[-1] - ticks[0]) * 1000:>16.0f}{gap * 1000:>16.0f}{peak_megabytes(os.getpid()):>16.0f}",
        flush=True,
    )
    stage.close()
    warming.join()  # so that the next process finds every kernel on disk


def run(large: Path, googlenet: Path | None) -> None:
    cases = [("10,000 layers, first preview", [large, "pool"])]
    if googlenet:
        cases += [
            ("GoogLeNet, first preview", [googlenet, "pool1/norm1"]),
            ("GoogLeNet, through the net", [googlenet, "prob", "whole"]),
        ]
    print(f"{'Fresh process':<52}{'Until drawn, ms':>16}{'Longest gap, ms':>16}{'Peak MB':>16}")
    for title, words in cases:
        # With settings of its own, or it would load the weights that another benchmark gave the net.
        with TemporaryDirectory() as kernels, TemporaryDirectory() as home:
            for cache in ("cold", "warm"):
                print(f"{f'{title}, {cache} kernel cache':<52}", end="", flush=True)
                subprocess.run(
                    [sys.executable, "-m", "benchmarks.stalls", *words],
                    env=os.environ | {"NUMBA_CACHE_DIR": kernels, "NETWRIGHT_HOME": home},
                    check=True,
                )


if __name__ == "__main__":
    _measure(Path(sys.argv[1]), sys.argv[2], len(sys.argv) > 3)
