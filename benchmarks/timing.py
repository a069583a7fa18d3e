"""Timing contenders side by side, and printing how they compare."""

import platform
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from compute.kernels.threads import CORES

# Does the work once and returns the seconds that it took, so that another process can keep its own time.
Timer = Callable[[], float]

OURS = "Netwright"
_BURST_SECONDS = 0.01


def timed(work: Callable[[], object], prepare: Callable[[], object] | None = None) -> Timer:
    """`prepare` runs before each turn, and is not counted."""

    def once() -> float:
        if prepare:
            prepare()
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return once


def race(timers: Mapping[str, Timer], rounds: int = 9) -> dict[str, float]:
    """Each contender's seconds: the median, over the rounds, of its best in a round.

    They take turns, so that a busy machine slows all alike. Quick work is repeated within a turn, so that
    nobody pays for the caches that the one before left behind.
    """
    turns: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            seconds = [timer(), timer()]
            while sum(seconds) < _BURST_SECONDS:
                seconds.append(timer())
            turns[name].append(min(seconds))
    return {name: statistics.median(seconds) for name, seconds in turns.items()}


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {CORES} cores, Python {platform.python_version()}"


@dataclass(frozen=True)
class Table:
    """Prints milliseconds a row at a time. `floors` are shown, but are not peers to be beaten."""

    peers: Sequence[str]
    floors: Sequence[str] = ()
    title_width: int = 46

    def print_head(self) -> None:
        self._print("Milliseconds", [OURS, *self.peers, *self.floors, "Speed-up", "Target"])

    def print_row(
        self,
        title: str,
        seconds: Mapping[str, float],
        target: float,
        remarks: Mapping[str, str] | None = None,
    ) -> float | None:
        """Returns how many times faster we are than the fastest peer. A remark stands in for a time."""
        times = {name: f"{time * 1000:.{3 if time < 0.01 else 1}f}" for name, time in seconds.items()}
        texts = {**(remarks or {}), **times}
        cells = [texts.get(name, "absent") for name in (OURS, *self.peers, *self.floors)]
        rivals = [seconds[name] for name in self.peers if name in seconds]
        ratio = min(rivals) / seconds[OURS] if rivals else None
        verdict = ""
        if ratio is not None:
            verdict = " met" if ratio >= target else " MISSED"
        self._print(title, [*cells, "–" if ratio is None else f"{ratio:.2f}×", f"{target:g}×{verdict}"])
        return ratio

    def _print(self, title: str, cells: Sequence[str]) -> None:
        print(f"{title:<{self.title_width}}" + "".join(f"{cell:>13}" for cell in cells), flush=True)
