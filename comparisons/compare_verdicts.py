"""Give generated and mutated nets to real Caffe and to Netwright, and list where they disagree.

    python -m comparisons.compare_verdicts CAFFE_FOLDER [--nets 2000] [--seed 1] [--keep FOLDER]

CAFFE_FOLDER is an installation of BVLC Caffe 1.0 with pycaffe, whose Python is bin/python.
"""

import argparse
import json
import os
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from comparisons.random_layers import Dice
from comparisons.random_nets import mutated, random_net
from params.files import encode
from params.net.checks.problems import Problem, fix_edits
from params.net.shapes import known, shapes_conflict
from params.net.snapshot import Snapshot
from params.schema.findings import Severity

_LOADERS = {"Data", "ImageData", "WindowData", "HDF5Data"}
_BAD_FILE = re.compile("datum_channels|Failed to open HDF5")
_NO_MEMORY = re.compile("bad_alloc|MemoryError|allocation of size")


class Answer(msgspec.Struct):
    """What Caffe made of a net."""

    accepted: bool
    signal: int
    log: str
    layers: list[tuple[str, list[tuple[int, ...]], list[tuple[int, ...]]]] | None  # name, tops and weights

    @property
    def complaint(self) -> str:
        found = re.search(r"(?:Error parsing|^F\d{4} .*?\]|^Exception:).*", self.log, re.MULTILINE)
        return found[0] if found else f"signal {self.signal}"

    @property
    def parse_line(self) -> int | None:
        found = re.search(r"Error parsing text-format \S+ (\d+):", self.log)
        return int(found[1]) if found else None

    def stopped_in(self, net: Snapshot) -> set[int]:
        """The layers that Caffe may have stopped in; none where its log does not tell."""
        if re.search("propagate_down param|data_transformer", self.complaint):
            return set()  # the one is checked before a layer is named, the other on another thread
        names = re.findall(r"(?:Creating layer |Running Layer |\(layer ')([^\n']*)", self.log)
        for name in reversed(names):  # past the layers that Caffe adds
            if found := {index for index, layer in enumerate(net.layers) if layer.name == name}:
                return found
        return set()


@contextmanager
def real_caffe(folder: Path) -> Iterator[Callable[[str], Answer]]:
    command = [folder.resolve() / "bin" / "python", Path(__file__).resolve().with_name("caffe_oracle.py")]
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # a pool does not survive a fork
    with (
        TemporaryDirectory() as scratch,
        subprocess.Popen(
            command, cwd=scratch, env=os.environ | threads, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as oracle,
    ):

        def ask(text: str) -> Answer:
            assert oracle.stdin and oracle.stdout
            oracle.stdin.write(json.dumps(text).encode() + b"\n")
            oracle.stdin.flush()
            return msgspec.json.decode(oracle.stdout.readline(), type=Answer)

        yield ask


def as_caffe_builds(text: str) -> Snapshot:
    """In phase TEST, even if the net has data only in TRAIN."""
    return Snapshot.parse(text, phase="TEST")


def errors_of(net: Snapshot) -> list[Problem]:
    return [problem for problem in net.problems if problem.severity is Severity.ERROR]


def stated_limit(net: Snapshot, answer: Answer) -> str:
    """Why Caffe's answer is no guide for this net, if it is not."""
    if answer.parse_line:
        return ""
    errors, codes = errors_of(net), {problem.code for problem in net.problems}
    types = {layer.type_name for layer in net.layers}
    limits: dict[str, object] = {
        "fewer than four input_dim values": any("random size" in problem.message for problem in net.problems),
        "a layer changes its blob's shape in place": any(
            outcome and layer.in_place and outcome.bottoms[0] != outcome.tops[0]
            for layer, outcome in zip(net.layers, net.outcomes, strict=True)
        ),
        "a size overflows in Caffe": re.search("2147483648|4294967296", net.text),
        "a blob without values": "empty-blob" in codes,
        "Caffe drops a layer's loss weights when a weighted top is also read": any(
            any(layer.parameter.loss_weight) and index in net.wiring.readers
            for index, layer in enumerate(net.layers)
        )
        and ("num_loss_weights" in answer.complaint or any("loss_weight" in e.message for e in errors)),
    }
    if answer.accepted:
        limits |= {
            "a net with MemoryData is built but not run": errors and "MemoryData" in types,
            "a batch size of 0 that no layer uses": any("hdf5_data_param.batch" in e.message for e in errors),
        }
    else:
        stopped = [outcome for index in answer.stopped_in(net) if (outcome := net.outcomes[index])]
        loaders = {net.layers[index].type_name for index in answer.stopped_in(net)} & _LOADERS
        limits |= {
            "STOCHASTIC pooling needs a GPU": "gpu-only" in codes and "Not Implemented" in answer.complaint,
            "out of time or memory": answer.signal == signal.SIGALRM or _NO_MEMORY.search(answer.log),
            "a data file is missing or does not fit": loaders or _BAD_FILE.search(answer.complaint),
            "a size is known only from a data file": any(
                known(s) is None for o in stopped for s in o.bottoms
            ),
            "Filter's output depends on the data": answer.layers and "Filter" in types,
            "Caffe 1.0's fillers take at most 4 axes": "legacy accessors" in answer.complaint
            and any(
                re.search("xavier|msra|unitball", net.node(index).text) for index in answer.stopped_in(net)
            ),
        }
    return next((name for name, applies in limits.items() if applies), "")


def disagreement(net: Snapshot, answer: Answer, slip: int | None) -> str:
    errors = errors_of(net)
    if answer.accepted == bool(errors):
        return "verdict"
    if line := answer.parse_line:
        # Caffe counts line feeds only, and can notice a slip no earlier than it is made.
        found = net.text.count("\n", 0, errors[0].start) + 1
        near = slip is None or errors[0].start >= net.document.starts[max(net.document.item_at(slip) - 1, 0)]
        return "" if found <= line and near else "line"
    if errors:
        stopped = answer.stopped_in(net)
        return "layer" if stopped and not stopped & {error.layer for error in errors} else ""
    return "" if _same_shapes(net, answer) else "shapes"


def _same_shapes(net: Snapshot, answer: Answer) -> bool:
    theirs = [layer for layer in answer.layers or () if not layer[0].endswith("_split")]
    ours = [(layer, outcome) for layer, outcome in zip(net.layers, net.outcomes, strict=True) if outcome]
    # Caffe has one blob for a name, so it shows only the last shape written in place.
    last = {
        top: shape for layer, outcome in ours for top, shape in zip(layer.tops, outcome.tops, strict=True)
    }
    return len(ours) == len(theirs) and all(
        not any(map(shapes_conflict, map(last.get, layer.tops), tops))
        and outcome.weights is not None
        and len(outcome.weights) == len(weights)
        and not any(map(shapes_conflict, outcome.weights, weights))
        for (layer, outcome), (_, tops, weights) in zip(ours, theirs, strict=True)
    )


def echoes(net: Snapshot) -> bool:
    """Whether one slip gave several errors, other than in layers that do not feed each other."""
    layers = [error.layer for error in errors_of(net)]
    if len(layers) < 2:
        return False
    wired = {layer for layer in layers if layer is not None}
    return len(wired) < len(layers) or any(net.wiring.ancestors(layer) & wired != {layer} for layer in wired)


def a_fix_fails(net: Snapshot) -> bool:
    def alike(snapshot: Snapshot, problem: Problem) -> int:
        return sum(other.message == problem.message for other in snapshot.problems)

    return any(
        alike(net.edited(fix_edits(net, problem, fix)), problem) >= alike(net, problem)
        for problem in net.problems
        for fix in problem.fixes
        if fix.certain
    )


def trials(ask: Callable[[str], Answer], dice: Dice) -> Iterator[tuple[str, Answer, int | None]]:
    """Nets with Caffe's answer. One that it accepts is followed by copies with one slip each."""
    while True:
        text = random_net(dice)
        yield text, (answer := ask(text)), None
        if not (answer.accepted and text) or errors_of(as_caffe_builds(text)):
            continue
        for _ in range(2):
            changed, slip = mutated(dice, text)
            yield changed, ask(changed), slip


def report(label: str, net: Snapshot, answer: Answer) -> None:
    ours = " | ".join(f"{net.document.line_of(error.start)}: {error.message}" for error in errors_of(net))
    print(
        f"{label}: Caffe: {'accepts' if answer.accepted else answer.complaint}; Netwright: "
        f"{ours or 'accepts'}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("caffe", type=Path)
    parser.add_argument("--nets", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="write each net that is listed into this folder")
    parser.add_argument("--echoes", action="store_true", help="also list the slips that give several errors")
    options = parser.parse_args()
    tally: Counter[str] = Counter()
    with real_caffe(options.caffe) as ask:
        for number, (text, answer, slip) in enumerate(islice(trials(ask, Dice(options.seed)), options.nets)):
            net = as_caffe_builds(text)
            fault = disagreement(net, answer, slip)
            if fault and (limit := stated_limit(net, answer)):
                tally[f"stated limit: {limit}"] += 1
                continue
            if not fault and a_fix_fails(net):
                fault = "fix"
            agreement = "both accept" if answer.accepted else "both reject"
            tally[f"FAILED: {fault}" if fault else agreement] += 1
            echo = slip is not None and echoes(net)
            if slip is not None and not answer.accepted:
                tally[f"of the slips that Caffe rejects: {'several errors' if echo else 'one error'}"] += 1
            if fault or (echo and options.echoes):
                report(f"{number} {fault or 'echo'}", net, answer)
                if options.keep:
                    options.keep.mkdir(parents=True, exist_ok=True)
                    (options.keep / f"{options.seed}-{number}.prototxt").write_bytes(encode(text))
    for outcome, nets in sorted(tally.items()):
        print(f"{nets:6} {outcome}")
    return any(outcome.startswith("FAILED") for outcome in tally)


if __name__ == "__main__":
    raise SystemExit(main())
