"""Export seeded random nets to ONNX, and hold each file against our own forward pass.

python -m comparisons.compare_onnx [COUNT [FIRST_SEED]]
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from comparisons.random_layers import Dice
from comparisons.random_nets import random_net
from compute.errors import ComputeError
from compute.export.exporting import export_net
from compute.export.options import NEWEST_OPSET, OLDEST_OPSET, ExportOptions
from compute.export.report import ProofFailure
from compute.weights import StoredBlob, Weights
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect


def random_weights(net: Snapshot, seed: int = 0) -> Weights:
    """No blob is left at 0 or 1, which would hide a mistake. Filters keep values at about their size."""
    random, layers = np.random.default_rng(seed), {}
    for layer, outcome in zip(net.layers, net.outcomes, strict=True):
        blobs = []
        for shape in map(known, (outcome and outcome.weights) or ()):
            if shape is None:
                break
            if layer.traits.is_projection and len(shape) > 1:
                values = random.standard_normal(shape, np.float32)
                values /= np.sqrt(max(np.prod(shape[1:]), 1))
            else:
                values = np.asarray(random.uniform(0.5, 1.2, shape), np.float32)
            blobs.append(StoredBlob(values))
        if blobs:
            layers[layer.name] = tuple(blobs)
    return Weights(layers)


def try_random_net(seed: int, path: Path) -> str:
    """`exported`, or `refused` or `wrong` with the reason."""
    dice = Dice(seed)
    net = Snapshot.parse(random_net(dice), Dialect.CAFFE)
    options = ExportOptions(opset=dice.randint(OLDEST_OPSET, NEWEST_OPSET), dynamic_batch=dice.chance(0.3))
    try:
        export_net(net, path, random_weights(net, seed), options)
    except ProofFailure as error:
        return f"wrong with seed {seed} and {options}: {error}"
    except ComputeError as error:
        return f"refused: {error}"
    onnx.checker.check_model(path, full_check=True)
    onnxruntime.InferenceSession(path)
    return "exported"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("count", type=int, nargs="?", default=2000)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    options = parser.parse_args()
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first_seed, options.first_seed + options.count):
            verdict = try_random_net(seed, Path(folder) / "net.onnx")
            verdicts[verdict.split()[0].rstrip(":")] += 1
            if verdict.startswith("wrong"):
                print(verdict)
    print(dict(verdicts))
    return int("wrong" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
