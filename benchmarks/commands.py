"""Each command as a whole process, with its time and its peak of memory."""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks import growth
from benchmarks.samples import Sample

_WITH_WEIGHTS = "--weights {s.weights} -o {out}.prototxt --weights-out {out}.caffemodel"
_COMMANDS = {
    "check": "check {s.net}",
    "check --weights": "check {s.net} --weights {s.weights}",
    "check, a training net": "check {s.training}",
    "check, a fork's net": "check {s.fork} --dialect caffe-forks",
    "summary": "summary {s.net}",
    "get": "get {s.net} res50a convolution_param.pad",
    "set": "set {s.net} res50a convolution_param.num_output=16 -o {out}.prototxt",
    "set, every ReLU": "set {s.net} type:ReLU relu_param.negative_slope=0.1 -o {out}.prototxt",
    "run, saving every blob": "run {s.net} --weights {s.weights} -o {out}.npz",
    "draw": "draw {s.net} -o {out}.svg",
    "draw --fold": "draw {s.net} --fold -o {out}.svg",
    "upgrade": "upgrade {s.net} -o {out}.prototxt",
    "deploy": "deploy {s.net} -o {out}.prototxt",
    "cut": "cut {s.net} pool --from res9a -o {out}.prototxt",
    "convert": "convert {s.net} --to mycaffe -o {out}.prototxt",
    "diff": "diff {s.net} {s.changed}",
    "rename --weights": "rename {s.net} res50a renamed " + _WITH_WEIGHTS,
    "fold --weights": "fold {s.net} " + _WITH_WEIGHTS,
    "export": "export {s.net} --weights {s.weights} -o {out}.onnx",
}
_REPEATED_BELOW_SECONDS = 0.5


def _run_once(words: list[str]) -> tuple[float, float]:
    """The seconds and the peak megabytes of one process."""
    start, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(
        [sys.executable, "-m", "editor", *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = peak_megabytes(process.pid) or peak
        time.sleep(0.004)
    # The nets that are compared differ, and the fork's net has a field that nothing declares.
    assert process.returncode == (1 if words[0] == "diff" or "caffe-forks" in words else 0), words
    return time.perf_counter() - start, peak


def _measure(command: str, sample: Sample, *, again: bool) -> tuple[float, float]:
    words = [word.format(s=sample, out=sample.net.with_name("out")) for word in command.split()]
    first = _run_once(words)
    return min(first, _run_once(words)) if again or first[0] < _REPEATED_BELOW_SECONDS else first


def peak_megabytes(pid: int) -> float:
    """0 where the system does not tell. A child's rusage would count its parent's memory too."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), 0)


def run(small: Sample, large: Sample) -> None:
    growth.print_head("Command, as a whole process", "1,000, MB", "10,000, MB")
    for title, command in _COMMANDS.items():
        # A command's first run may have modules and kernels to compile.
        seconds, peaks = zip(
            _measure(command, small, again=True), _measure(command, large, again=False), strict=True
        )
        growth.print_row(title, seconds[0], seconds[1], *(f"{peak:.0f}" for peak in peaks))
