"""Running a net before and after a rewrite that changes its weights' values, and comparing the results."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from compute.arrays import HostArray
from compute.device import Device
from compute.errors import Cancelled, ComputeError
from compute.inputs.feeding import feed_net
from compute.inputs.sizes import with_input_sizes
from compute.job import Job
from compute.results.comparing import difference
from compute.runner import Runner
from compute.weights import Weights, weight_problems
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.net.weight_operations import FoldInto, FoldToScale
from params.syntax.literals import shown
from params.syntax.patch import EditError

_TOLERANCE = 1e-3  # far above the rounding of a deep net, and far below any mistake
_Cancel = Callable[[], bool] | None


class Version(NamedTuple):
    """A net with its weights."""

    net: Snapshot
    weights: Weights


class Measurement(NamedTuple):
    """The largest difference between two versions of one blob."""

    difference: float
    blob: str
    magnitude: float  # the blob's largest
    disagreement: str  # how it differs, if by more than rounding


def measure(
    before: Version, after: Version, folds: list[FoldInto | FoldToScale], cancelled: _Cancel
) -> tuple[float | None, str]:
    """The largest difference, or None if nothing could be run, and a sentence about it.

    Raises EditError if the versions disagree.
    """
    sized = with_input_sizes(before.net, misfits=lambda net: len(weight_problems(net, before.weights)))[0]
    before = before._replace(net=sized)
    after = after._replace(net=after.net.viewed(shapes=sized.shapes))
    worst, failure, scope = None, "", "in the outputs"
    try:
        inputs = feed_net(sized).tensors
        expected = _outputs(before, inputs, cancelled)
        worst = _worst(_compared(expected, _outputs(after, inputs, cancelled, expected)))
    except Cancelled:
        raise
    except ComputeError as error:
        failure = str(error).rstrip(".")
    # Rounding can tip a threshold or the order of detections, and then only each fold by itself can tell.
    if folds and (worst is None or worst.disagreement):
        each = (found for fold in folds for found in _one_fold(before, after, fold, cancelled))
        worst, scope = _worst(each) or worst, "after any one folded layer"
    if worst is None:
        return None, f"The two versions were not compared, because the net cannot be run here: {failure}."
    if worst.disagreement:
        raise EditError(f"The result would compute another {shown(worst.blob)}: {worst.disagreement}.")
    sentence = f"The largest difference {scope}, measured on a test input, is {worst.difference:.2g}"
    if worst.difference:
        sentence += f": in {shown(worst.blob)}, whose values reach {worst.magnitude:.3g}"
    return worst.difference, f"{sentence}."


def _outputs(
    version: Version, inputs: Mapping[str, HostArray], cancelled: _Cancel, also: Iterable[str] = ()
) -> dict[str, HostArray]:
    """The net's outputs, and the scores behind its probabilities and losses, which can hide a change."""
    layers, wanted = version.net.layers, set(also)
    wiring = version.net.wiring
    for index in wiring.active:
        layer = layers[index]
        if layer.traits.is_loss or layer.traits.is_metric or layer.traits.gives_probabilities:
            wanted.update(layer.bottoms[:1])
        if not layer.traits.is_metric:
            wanted.update(top for slot, top in enumerate(layer.tops) if not wiring.readers_of((index, slot)))
    blobs = {}
    for result in Runner(Device()).run_each(Job(version.net, inputs, version.weights, cancelled=cancelled)):
        for name, top in zip(result.layer.tops, result.tops, strict=True):
            if name in wanted and top is not None:
                blobs[name] = np.asarray(top)
    return blobs


def _one_fold(
    before: Version, after: Version, fold: FoldInto | FoldToScale, cancelled: _Cancel
) -> list[Measurement]:
    """Run a chain and the layer that replaces it on the same noise. Empty if they cannot be run."""
    source = (before.net.wiring.sources[before.net.find_layer(fold.layer)] or (None,))[0]
    outcome = before.net.outcomes[source[0]] if source else None
    if not (source and outcome and (shape := known(outcome.tops[source[1]]))):
        return []
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)

    def run(version: Version, names: Iterable[str]) -> dict[str, HostArray]:
        values, job = noise, Job(version.net, weights=version.weights, cancelled=cancelled)
        for name in names:
            values = np.asarray(Runner(Device()).run_layer(job, name, [values]).tops[0])
        return {fold.layer: values}

    chain = dict.fromkeys([fold.layer, *(step.layer for step in fold.steps)])
    try:
        return _compared(run(before, chain), run(after, [fold.layer]))
    except Cancelled:
        raise
    except ComputeError:
        return []


def _compared(expected: Mapping[str, HostArray], got: Mapping[str, HostArray]) -> list[Measurement]:
    found = []
    for name, old in expected.items():
        if (new := got.get(name)) is None or new.size != old.size:
            found.append(Measurement(np.inf, name, 0, "it is missing or has another size"))
            continue
        with np.errstate(all="ignore"):
            gaps = np.abs(new.reshape(-1) - old.reshape(-1))
        largest, magnitude = (float(part[np.isfinite(part)].max(initial=0)) for part in (gaps, np.abs(old)))
        found.append(Measurement(largest, name, magnitude, difference(new, old, _TOLERANCE)))
    return found


def _worst(measurements: Iterable[Measurement]) -> Measurement | None:
    return max(measurements, key=lambda found: (bool(found.disagreement), found.difference), default=None)
