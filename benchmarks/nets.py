"""Whole nets through the Runner, against OpenCV 4.

    python -m benchmarks.nets [--threads N] [--caffe FOLDER] NET.prototxt[,WEIGHTS.caffemodel][,HxW] ...

A net without weights gets seeded ones. The batch is 1, unless the net needs its own. A pass gets a new input
and gives all the net's outputs. An edit changes the text of the first convolution's or dense layer's
settings, but no shape, and is timed up to the outputs; OpenCV reads both files from memory, and runs.
"""

import argparse
import re
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import OURS, Table, machine, race, timed
from comparisons.peers import Case, caffe_timer, opencv_net, relative_error
from compute.arrays import HostArray
from compute.device import Device
from compute.engine.dependencies import needed_inputs
from compute.job import Job
from compute.kernels.cpu import CpuKernels
from compute.kernels.threads import CORES
from compute.runner import Runner
from compute.weights import load_weights
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.schema.findings import Severity
from params.syntax.edits import TextEdit

MEAN_TARGET, LEAST_TARGET, EDIT_TARGET = 1.2, 0.8, 2
TOLERANCE = 1e-3  # as a share of an output's largest value
TABLE = Table(("OpenCV",), ("Caffe",))


def case_of(argument: str) -> Case:
    path, *others = argument.split(",")
    sizes = [tuple(map(int, each.split("x"))) for each in others if re.fullmatch(r"\d+x\d+", each)]
    files = [Path(each) for each in others if each.endswith(".caffemodel")]
    snapshot, random = Snapshot.open(path), np.random.default_rng(0)
    shapes = {needed.blob: known(needed.shape) or () for needed in needed_inputs(snapshot)}
    if sizes:
        shapes = {blob: shape[:2] + sizes[0] if len(shape) == 4 else shape for blob, shape in shapes.items()}
    single = {blob: (1, *shape[1:]) for blob, shape in shapes.items()}
    takes_sequences = any(layer.traits.takes_sequences for layer in snapshot.layers)
    problems = snapshot.viewed(shapes=single).problems
    if not takes_sequences and all(problem.severity is not Severity.ERROR for problem in problems):
        shapes = single
    inputs = {blob: random.random(shape, np.float32) for blob, shape in shapes.items()}
    for layer in snapshot.layers:
        if layer.traits.takes_sequences and (cont := layer.bottoms[1]) in inputs:
            inputs[cont][0], inputs[cont][1:] = 0, 1
    snapshot = snapshot.viewed(shapes=shapes)
    return Case(snapshot, inputs, load_weights(files[0])) if files else Case.seeded(snapshot, inputs)


def output_layers(snapshot: Snapshot) -> list[int]:
    wiring = snapshot.wiring
    return [index for index in wiring.active if index not in wiring.readers and wiring.sources[index]]


def early_edits(snapshot: Snapshot) -> Iterator[TextEdit]:
    """Ever new edits within the settings of the first layer that has filters, so that none is cached."""
    first = next(index for index, layer in enumerate(snapshot.layers) if layer.traits.is_projection)
    settings = next(child for child in snapshot.node(first).children() if child.key.endswith("_param"))
    return (TextEdit(settings.end - 1, settings.end - 1, f"# {number}\n") for number in count())


def compare(argument: str, options: argparse.Namespace) -> tuple[float | None, float | None]:
    """Print the rows of a net, and return its speed-ups for a pass and for an edit."""
    import cv2

    case, device = case_of(argument), Device()
    device.kernels = CpuKernels(options.threads)
    snapshot, runner, caffemodel = case.snapshot, Runner(device), case.caffemodel()
    outputs = output_layers(snapshot)
    names = [snapshot.layers[index].name for index in outputs]
    image = next(iter(case.inputs))
    ours_in, theirs_in = (
        cycle([{**case.inputs, image: case.inputs[image] * f} for f in (1, 0.5)]) for _ in "ab"
    )

    def run(job: Job) -> list[HostArray]:
        return [device.to_host(runner.run_to(job, index).tops[0]) for index in outputs]

    def run_ours() -> list[HostArray]:
        return run(Job(snapshot, next(ours_in), case.weights))

    def run_peer() -> list[HostArray]:
        for blob, values in next(theirs_in).items():
            peer.setInput(values, blob)
        return list(peer.forward(names))

    changes = early_edits(snapshot)

    def edit() -> None:
        run(Job(snapshot.edited([next(changes)]), case.inputs, case.weights))

    passes = {OURS: timed(run_ours)}
    edits, remark = {OURS: timed(edit)}, "differs"
    try:
        peer = opencv_net(case, caffemodel)
        if all(map(agree, run_ours(), run_peer())):
            passes["OpenCV"] = timed(run_peer)
            edits["OpenCV"] = timed(lambda: opencv_net(case, caffemodel).forward(names))
    except cv2.error:
        remark = "refuses"
    path = Path(argument.split(",")[0])
    title = f"{path.parent.name}/{path.stem}"[-TABLE.title_width + 1 :]
    with ExitStack() as stack:
        if options.caffe and "OpenCV" not in passes:
            folder = case.write(Path(stack.enter_context(TemporaryDirectory())))
            passes["Caffe"] = stack.enter_context(caffe_timer(options.caffe, folder, options.threads))
        pass_seconds = race(passes, options.rounds)
    remarks = {"OpenCV": remark, "Caffe": ""}
    return (
        TABLE.print_row(title, pass_seconds, LEAST_TARGET, remarks),
        TABLE.print_row("  an early edit", race(edits, -(-options.rounds // 2)), EDIT_TARGET, remarks),
    )


def agree(ours: HostArray, theirs: HostArray) -> bool:
    if ours.ndim == 4 and ours.shape[3] == 7:  # detections, which OpenCV pads and orders in its own way
        ours, theirs = (np.sort(rows[0, 0, :, 2])[::-1][: min(ours.shape[2], 10)] for rows in (ours, theirs))
    return relative_error(theirs.ravel(), ours.ravel()) < TOLERANCE


def main() -> None:
    import cv2

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("nets", nargs="+")
    parser.add_argument("--caffe", type=Path, help="BVLC Caffe, for the nets that OpenCV cannot run")
    parser.add_argument("--threads", type=int, default=CORES)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    cv2.setNumThreads(options.threads)
    threadpool_limits(options.threads)
    print(f"{machine()}; {options.threads} thread(s) each; OpenCV {cv2.__version__}")
    TABLE.print_head()
    results = [compare(net, options) for net in options.nets]
    for title, column, target in (("A pass", 0, MEAN_TARGET), ("An early edit", 1, EDIT_TARGET)):
        if ratios := [ratio for result in results if (ratio := result[column])]:
            mean = statistics.geometric_mean(ratios)
            print(
                f"{title}: {mean:.2f}× over {len(ratios)} nets (target {target}×), least {min(ratios):.2f}×"
            )


if __name__ == "__main__":
    main()
