"""Hold upgrade, deploy and convert against real Caffe.

    python -m comparisons.compare_rewrites CAFFE_FOLDER CORPUS_FOLDER

The nets go through the command line, as files, so that each step has to detect the dialect afresh.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from click.testing import CliRunner

from comparisons.compare_onnx import random_weights
from comparisons.compare_verdicts import Answer, errors_of, real_caffe
from compute.device import Device
from compute.engine.dependencies import needed_inputs
from compute.errors import ComputeError
from compute.job import Job
from compute.porting import carry_weights
from compute.runner import Runner
from compute.weights import Weights
from editor.cli import netwright
from params.files import decode
from params.net.layer import Format
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.rewrites.convert import convert
from params.schema.dialect import Dialect
from params.schema.schema import FileKind

Ask = Callable[[str], Answer]
Blobs = dict[str, np.ndarray]
Results = Iterator[tuple[str, Path]]  # what came of a file; a failure starts with FAILED

PUBLISHED = {
    "bvlc_alexnet__train_val": ("bvlc_alexnet__deploy", "1,3,227,227"),
    "bvlc_reference_caffenet__train_val": ("bvlc_reference_caffenet__deploy", "1,3,227,227"),
    "bvlc_googlenet__train_val": ("bvlc_googlenet__deploy", "1,3,224,224"),
    "mnist__lenet_train_test": ("mnist__lenet", "1,1,28,28"),
    "cifar10__cifar10_quick_train_test": ("cifar10__cifar10_quick", "1,3,32,32"),
}
FROM_MYCAFFE = {
    "app__lenet_train_test": "1,1,28,28",
    "app__alexnet_cifar_train_val": "1,3,32,32",
    "app__resnet56_cifar_train_val": "1,3,32,32",
}
MOST_MULTIPLY_ADDS = 10**11
IMAGE = (1, 3, 224, 224)  # for the sizes that only a data set could tell


def rewritten(command: str, source: Path, output: Path, *options: str) -> Path | None:
    """None where the command refuses."""
    call = [command, str(source), "-o", str(output), *options]
    return output if CliRunner().invoke(netwright, call, catch_exceptions=False).exit_code == 0 else None


def text_of(path: Path) -> str:
    return decode(path.read_bytes())


def comments(path: Path) -> Counter[str]:
    return Counter(re.findall(r"#[^\r\n]*", text_of(path)))


def upgraded_by_caffe(caffe: Path, source: Path, scratch: Path) -> tuple[bytes, bool]:
    """The NetParameter in protobuf's own layout, and whether it needed no upgrade."""
    output = scratch / "by_caffe.prototxt"
    output.write_bytes(b"")
    done = subprocess.run([caffe / "bin" / "upgrade_net_proto_text", source, output], capture_output=True)
    return output.read_bytes(), b"already in latest" in done.stderr


def upgrades(caffe: Path, files: list[Path], scratch: Path) -> Results:
    for path in files:
        if not any(layer.format in (Format.V0, Format.V1) for layer in Snapshot.open(path).layers):
            continue
        expected, _ = upgraded_by_caffe(caffe, path, scratch)
        ours = rewritten("upgrade", path, scratch / "once.prototxt")
        if not expected:
            yield "Caffe's tool cannot read it", path
        elif not ours or upgraded_by_caffe(caffe, ours, scratch) != (expected, True):
            yield "FAILED: not Caffe's NetParameter", path
        elif comments(ours) != comments(path):
            yield "FAILED: a comment is lost", path
        elif not (twice := rewritten("upgrade", ours, scratch / "twice")) or text_of(twice) != text_of(ours):
            yield "FAILED: a second run changes it", path
        else:
            yield "same NetParameter, all comments, second run idle", path


def weights_and_output(answer: Answer) -> object:
    layers = answer.layers or []
    return [(name, weights) for name, _, weights in layers if weights], [top[1:] for top in layers[-1][1]]


def deployments(ask: Ask, by_name: dict[str, Path], scratch: Path) -> Results:
    for name, (published, shape) in PUBLISHED.items():
        ours = rewritten("deploy", by_name[name], scratch / "deploy.prototxt", "--shape", f"data={shape}")
        if not ours or not (answer := ask(text_of(ours))).accepted:
            yield "FAILED: Caffe does not build it", by_name[name]
        elif weights_and_output(answer) != weights_and_output(ask(text_of(by_name[published]))):
            yield "FAILED: unlike the published net", by_name[name]
        else:
            yield "builds, with the published learned layers and output", by_name[name]


def ports_to_caffe(ask: Ask, by_name: dict[str, Path], scratch: Path) -> Results:
    for name, shape in FROM_MYCAFFE.items():
        deployed = rewritten("deploy", by_name[name], scratch / "deploy.prototxt", "--shape", f"data={shape}")
        ours = deployed and rewritten("convert", deployed, scratch / "caffe.prototxt", "--to", "caffe")
        builds = ours and ask(text_of(ours)).accepted
        yield "builds and runs" if builds else "FAILED: Caffe does not build it", by_name[name]


def blobs_when_run(net: Snapshot, weights: Weights, inputs: Blobs) -> Blobs:
    return {
        blob: np.array(top)
        for result in Runner(Device()).run_each(Job(net, inputs, weights))
        for blob, top in zip(result.layer.tops, result.tops, strict=False)
        if top is not None
    }


def random_inputs(net: Snapshot) -> Blobs:
    """Values from 0 to 1 also serve as labels, of class 0."""
    shapes: dict[str, tuple[int, ...]] = {}
    for needed in needed_inputs(net):
        sizes = needed.shape or ((None,) if shapes else IMAGE)  # a second input is taken for labels
        stated = known(sizes)
        if stated is None or len(stated) in (1, 4):  # one item of a batch is enough
            stated = (1, *(size or usual for size, usual in zip(sizes[1:], IMAGE[1:], strict=False)))
        shapes[needed.blob] = stated
    return {blob: np.random.default_rng(0).random(shape, np.float32) for blob, shape in shapes.items()}


def compared_numbers(before: Snapshot, after: Snapshot) -> str:
    inputs = random_inputs(before)
    sized = before.viewed(shapes={blob: values.shape for blob, values in inputs.items()})
    if errors_of(sized) or sum(o.multiply_adds or 0 for o in sized.outcomes if o) > MOST_MULTIPLY_ADDS:
        return "passes check; not run (too large, or needs other inputs)"
    weights = random_weights(sized)
    try:
        expected = blobs_when_run(before, weights, inputs)
    except ComputeError:
        return "passes check; not run (a layer cannot run here)"
    try:
        actual = blobs_when_run(after, carry_weights(before, convert(before, after.dialect), weights), inputs)
    except ComputeError as error:
        return f"FAILED: {error}"
    same = actual.keys() == expected.keys() and all(
        actual[blob].shape == values.shape and np.allclose(actual[blob], values, 1e-5, 1e-6, equal_nan=True)
        for blob, values in expected.items()
    )
    return "passes check; same shapes and numbers" if same else "FAILED: other numbers"


def conversions(files: list[Path], scratch: Path) -> Results:
    for path in files:
        source = Snapshot.open(path)
        if source.kind is not FileKind.NET or errors_of(source):
            continue
        target = Dialect.FORKS if source.dialect is Dialect.MYCAFFE else Dialect.MYCAFFE
        if not (ours := rewritten("convert", path, scratch / "converted.prototxt", "--to", target.id)):
            yield "refused, with reasons", path
        elif errors_of(Snapshot.open(ours, target)) or errors_of(Snapshot.open(ours)):
            yield "FAILED: check finds errors", path
        else:
            yield compared_numbers(source, Snapshot.open(ours)), path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("caffe", type=Path, help="the folder that holds bin/python and Caffe's tools")
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    files = sorted(arguments.corpus.glob("*/*.prototxt"))
    by_name = {path.stem: path for path in files if path.parent.name in ("BVLC__caffe", "MyCaffe__MyCaffe")}
    failed = False
    with TemporaryDirectory() as folder, real_caffe(arguments.caffe) as ask:
        scratch = Path(folder)
        for title, results in (
            ("upgrade", upgrades(arguments.caffe, files, scratch)),
            ("deploy", deployments(ask, by_name, scratch)),
            ("MyCaffe, deployed and converted", ports_to_caffe(ask, by_name, scratch)),
            ("convert", conversions(files, scratch)),
        ):
            counts: Counter[str] = Counter()
            for outcome, path in results:
                counts[outcome] += 1
                if outcome.startswith("FAILED"):
                    failed = True
                    print(f"{path.name}: {outcome}")
            for outcome, count in counts.most_common():
                print(f"{title}: {count} {outcome}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
