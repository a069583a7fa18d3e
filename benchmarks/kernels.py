"""Pooling, LRN and GoogLeNet on the CPU, against Caffe, OpenCV 4, onnxruntime and PyTorch.

    python -m benchmarks.kernels [--caffe FOLDER] [--googlenet deploy.prototxt] [--threads 1] [--only TEXT]

The other peers are used where this Python can import them. A peer whose result differs is not timed.
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.kernel_cases import TOLERANCE, forward_pass, lrn, pool
from benchmarks.timing import OURS, Table, Timer, machine, race, timed
from benchmarks.translation import in_onnx, in_pytorch
from comparisons.peers import Case, caffe_blobs, caffe_timer, opencv_net, relative_error
from compute.device import Device
from compute.job import Job
from compute.kernels.cpu import CpuKernels
from compute.runner import Runner
from params.net.snapshot import Snapshot

WORK = (
    pool("MAX", (1, 96, 55, 55), 3, 2),
    pool("MAX", (1, 64, 112, 112), 2, 2),
    pool("MAX", (1, 512, 14, 14), 3, 1, 1),
    pool("MAX", (1, 832, 7, 7), 3, 1, 1),
    pool("MAX", (1, 48, 75, 101), 4, 3),
    pool("MAX", (1, 256, 19, 19), 5, 1, 2),
    pool("MAX", (1, 32, 97, 131), 7, 2, 3),
    pool("MAX", (1, 512, 13, 13)),
    pool("MAX", (10, 64, 112, 112), 3, 2),
    pool("AVE", (1, 192, 28, 28), 3, 1, 1),
    pool("AVE", (1, 128, 56, 56), 2, 2),
    pool("AVE", (1, 512, 14, 14), 5, 3),
    pool("AVE", (1, 48, 75, 101), 6, 1, 2),
    pool("AVE", (1, 32, 97, 131), 7, 2, 3),
    pool("AVE", (1, 2048, 7, 7)),
    pool("AVE", (8, 256, 56, 56), 3, 1, 1),
    lrn("across", (1, 96, 55, 55), 5, 0.75),
    lrn("across", (1, 256, 13, 13), 3, 1.3),
    lrn("across", (1, 64, 97, 131), 7, 0.5),
    lrn("across", (10, 192, 56, 56), 5, 0.6),
    lrn("within", (1, 32, 128, 128), 3, 0.75),
    lrn("within", (1, 96, 27, 27), 5, 0.6),
    lrn("within", (4, 32, 97, 131), 7, 0.9),
)
GOOGLENET_TARGET = 1.2
TABLE = Table(("Caffe", "OpenCV", "onnxruntime", "PyTorch"), ("Copy",))


def _opencv(case: Case, threads: int) -> Callable[[], Any]:
    import cv2

    cv2.setNumThreads(threads)
    return opencv_net(case).forward  # type: ignore[no-any-return]


def _onnxruntime(case: Case, threads: int) -> Callable[[], Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its idle threads would otherwise spin through the next contender's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(in_onnx(case), options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, case.inputs)[0]


def _pytorch(case: Case, threads: int) -> Callable[[], Any]:
    import torch

    torch.set_num_threads(threads)
    return in_pytorch(case)


_IMPORTED = {
    "OpenCV": (("cv2",), _opencv),
    "onnxruntime": (("onnx", "onnxruntime"), _onnxruntime),
    "PyTorch": (("torch",), _pytorch),
}


def compare(
    title: str, case: Case, ours: dict[str, Timer], target: float, options: argparse.Namespace
) -> None:
    top = case.snapshot.layers[-1].tops[0]
    wanted = case.blobs()[top]
    with ExitStack() as stack:
        entrants: dict[str, tuple[Any, Timer]] = {}
        if options.caffe:
            folder = case.write(Path(stack.enter_context(TemporaryDirectory())))
            timer = stack.enter_context(caffe_timer(options.caffe, folder, options.threads))
            entrants["Caffe"] = (caffe_blobs(folder) or {})[top], timer
        for name, (modules, prepare) in _IMPORTED.items():
            if all(map(find_spec, modules)):
                run = prepare(case, options.threads)
                entrants[name] = run(), timed(run)
        agreeing = {
            n: timer
            for n, (got, timer) in entrants.items()
            if relative_error(np.asarray(got), wanted) < TOLERANCE
        }
        seconds = race(ours | agreeing, options.rounds)
    TABLE.print_row(title, seconds, target, dict.fromkeys(entrants, "differs") | {"Copy": ""})


def time_googlenet(path: Path, device: Device, options: argparse.Namespace) -> None:
    """Through the runner, which also keeps its results, on a new input each time."""
    text = path.read_text().replace("dim: 10 ", "dim: 1 ", 1)
    image = np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)
    case, runner = Case.seeded(Snapshot.parse(text), {"data": image}), Runner(device)
    jobs = cycle([Job(case.snapshot, {"data": values}, case.weights) for values in (image, -image)])
    ours = timed(lambda: runner.run_to(next(jobs), len(case.snapshot.layers) - 1))
    compare("GoogLeNet, batch 1", case, {OURS: ours}, GOOGLENET_TARGET, options)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--caffe", type=Path, help="an installation of BVLC Caffe, whose Python is bin/python"
    )
    parser.add_argument("--googlenet", type=Path, help="BVLC's deploy.prototxt of GoogLeNet")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default="", help="only the rows whose title holds this")
    options = parser.parse_args()
    device = Device()
    device.kernels = CpuKernels(options.threads)
    threadpool_limits(options.threads)
    print(f"{machine()}; {options.threads} thread(s) each")
    TABLE.print_head()
    for work in (work for work in WORK if options.only in work.title):
        case = work.case()
        ours = {OURS: timed(forward_pass(case, device)), "Copy": timed(case.inputs["x"].copy)}
        compare(work.title, case, ours, work.target, options)
    if not options.googlenet:
        print("GoogLeNet was not timed: --googlenet was not given.")
    elif options.only in "GoogLeNet":
        time_googlenet(options.googlenet, device, options)


if __name__ == "__main__":
    main()
