"""Hold Netwright's forward pass against real Caffe, PyTorch and OpenCV 4.

    python -m comparisons.compare_forward [NET.prototxt...] [--caffe FOLDER] [--layers 1000] [--seed 1]

Each NET runs with seeded weights and is compared with Caffe at every blob, as are random nets of one
layer. Stacked and bidirectional recurrent layers are compared with PyTorch, and the forks' layers with
OpenCV 4, where this Python has them. An error is a blob's largest difference over its largest value.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from comparisons.forward_cases import fork_layers, one_layer, random_layers, with_inputs
from comparisons.peers import Case, caffe_blobs, opencv_net, relative_error, run_in_caffe
from compute.device import Device
from compute.engine.dependencies import needed_inputs
from compute.errors import ComputeError
from compute.runner import Runner
from compute.weights import StoredBlob, Weights
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect

TOLERANCE = 1e-4
# For single layers, whose inputs are near 1: a top of all zeros has no largest value to go by.
_LEAST_SCALE = 0.1

Finding = tuple[str, float]  # what was compared, and the error


def against_caffe(
    caffe: Path, cases: Sequence[Case], least: float = 1e-30
) -> Iterator[tuple[Case, list[Finding]]]:
    """Each case that Caffe ran, with the error of each of its blobs."""
    with TemporaryDirectory() as scratch:
        folders = [case.write(Path(scratch, str(number))) for number, case in enumerate(cases)]
        run_in_caffe(caffe, folders)
        for case, folder in zip(cases, folders, strict=True):
            if (theirs := caffe_blobs(folder)) is not None:
                ours = case.blobs()
                yield case, [(name, relative_error(ours[name], theirs[name], least)) for name in ours]


def whole_net(caffe: Path, path: Path, seed: int) -> list[Finding]:
    snapshot = Snapshot.open(path)
    shapes = {needed.blob: (2, *(known(needed.shape) or ())[1:]) for needed in needed_inputs(snapshot)}
    case = with_inputs(snapshot.viewed(shapes=shapes), seed)
    return [finding for _, findings in against_caffe(caffe, [case]) for finding in findings]


def single_layers(caffe: Path, count: int, seed: int) -> list[Finding]:
    cases = []
    for number, snapshot in enumerate(random_layers(count, seed)):
        try:
            cases.append(with_inputs(snapshot, number))
        except ComputeError as error:
            print(f"  Netwright refused: {error} In: {snapshot.text!r}")
    findings = [
        (repr(case.snapshot.text), max(error for _, error in errors))
        for case, errors in against_caffe(caffe, cases, _LEAST_SCALE)
    ]
    print(f"  Caffe ran {len(findings)} of {len(cases)} nets.")
    return findings


def recurrent_layers(seed: int) -> Iterator[Finding]:
    import torch

    torch.manual_seed(seed)
    steps, streams, inputs, units = 6, 3, 5, 4
    for kind, layers, both, batch_first in product(("LSTM", "RNN"), (1, 3), (False, True), (False, True)):
        shared = {"num_layers": layers, "bidirectional": both, "batch_first": batch_first}
        peer = (
            torch.nn.LSTM(inputs, units, **shared)
            if kind == "LSTM"
            else torch.nn.RNN(inputs, units, nonlinearity="relu", **shared)
        )
        # cuDNN's order: every matrix, and then every bias.
        parts = sorted(peer.named_parameters(), key=lambda named: named[0].startswith("bias"))
        blob = np.concatenate([values.detach().numpy().ravel() for _, values in parts]).reshape(-1, 1, 1)
        leading = (streams, steps) if batch_first else (steps, streams)
        keys = " ".join(f"{key}: {str(value).lower()}" for key, value in shared.items())
        settings = f"recurrent_param {{ engine: CUDNN num_output: {units} {keys} }}"
        case = with_inputs(
            one_layer(kind, settings, (*leading, inputs), leading, dialect=Dialect.MYCAFFE), seed
        )
        job = replace(case.job, weights=Weights({"it": (StoredBlob(blob),)}), extras=True)
        result = Runner(Device()).run_to(job, 1)
        ours = (
            result.extras["both directions"] if both else np.asarray(result.tops[0]).reshape(*leading, units)
        )
        yield (
            f"{kind} {keys}",
            relative_error(ours, peer(torch.tensor(case.inputs["in0"]))[0].detach().numpy()),
        )


def forks(seed: int) -> Iterator[Finding]:
    for snapshot in fork_layers():
        case = with_inputs(snapshot, seed)
        yield snapshot.layers[-1].type_name, relative_error(case.blobs()["out0"], opencv_net(case).forward())


def report(title: str, findings: Sequence[Finding]) -> bool:
    """Whether there was something to compare, and all of it agreed."""
    failed = [(name, error) for name, error in findings if not error <= TOLERANCE]
    worst = max((error for _, error in findings), default=np.nan)
    print(f"{title}: {len(findings)} compared, largest error {worst:.1e}, {len(failed)} above {TOLERANCE:g}")
    for name, error in failed:
        print(f"  {error:.1e}  {name}")
    return bool(findings) and not failed


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("nets", nargs="*", type=Path, metavar="NET.prototxt")
    parser.add_argument(
        "--caffe", type=Path, help="an installation of BVLC Caffe, whose Python is bin/python"
    )
    parser.add_argument("--layers", type=int, default=1000, help="how many random nets of one layer")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    caffe, seed, agreed = options.caffe, options.seed, []
    if caffe:
        agreed += [report(f"{net.name} against Caffe", whole_net(caffe, net, seed)) for net in options.nets]
        agreed.append(report("Random layers against Caffe", single_layers(caffe, options.layers, seed)))
    else:
        print("Caffe is absent: --caffe was not given.")
    for title, module, findings in (
        ("Recurrent layers against PyTorch", "torch", recurrent_layers(seed)),
        ("The forks' layers against OpenCV", "cv2", forks(seed)),
    ):
        if find_spec(module):
            agreed.append(report(title, list(findings)))
        else:
            print(f"{title}: not compared, as {module} is absent.")
    raise SystemExit(not all(agreed))


if __name__ == "__main__":
    main()
