"""One step of dragging a value in the default layout, with a photo as the input."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.stage import Stage
from params.rewrites.values import set_fields

_FRAME_MS = 16
_PHOTO = Path(__file__).parents[1] / "resources" / "examples" / "shapes_star.png"
_KERNEL_SIZES = range(2, 12)
_ALPHAS = [step / 10_000 for step in range(2, 22)]


def _time_drag(stage: Stage, layer: str, field: str, values: Sequence[float]) -> tuple[float, float]:
    """The median step's seconds until the preview is painted, and those that the window's thread works."""
    session = stage.session
    stage.previewed(partial(stage.select, layer))
    stage.wait_until(lambda: stage.window.thumbnails.is_current)
    elapsed, busy = [], []
    for value in values:
        start, start_busy = time.perf_counter(), time.thread_time()
        edits = set_fields(session.committed, layer, {field: value}).edits
        stage.previewed(partial(session.preview_edits, edits))
        elapsed.append(time.perf_counter() - start)
        busy.append(time.thread_time() - start_busy)
    session.preview_edits(())
    return median(elapsed), median(busy)


def run(nets: dict[str, Path], photo: Path | None) -> None:
    stage = Stage()
    stage.panes.switch_layout("Preview")
    print(f"{'A step of a drag, ms':<52}{'Until painted':>16}{'Window busy':>16}{'Target':>12}")
    for name, path in nets.items():
        stage.clear()
        stage.open(path)
        stage.panes.preview.open_input(photo or _PHOTO)
        for kind, field, values in (
            ("Pooling", "pooling_param.kernel_size", _KERNEL_SIZES),
            ("LRN", "lrn_param.alpha", _ALPHAS),
        ):
            layer = next(layer.name for layer in stage.session.snapshot.layers if layer.type_name == kind)
            elapsed, busy = (1000 * seconds for seconds in _time_drag(stage, layer, field, values))
            title = f"{name}: {field.partition('.')[2]} of {layer}"
            verdict = "met" if busy <= _FRAME_MS else "MISSED"
            print(f"{title:<52}{elapsed:>16.1f}{busy:>16.1f}{f'{_FRAME_MS} {verdict}':>12}", flush=True)
    stage.close()
