"""What a weights file changes about a net's problems: it adds its own, and it takes the place of fillers."""

from collections.abc import Iterator
from operator import attrgetter
from weakref import WeakKeyDictionary

import numpy as np

from compute.weights.layer_filter import LayerFilter
from compute.weights.matching import matched_blobs
from compute.weights.problems import weight_problems
from compute.weights.stored import StoredBlob, Weights
from params.net.checks.initial_weights import initial_weight_findings
from params.net.checks.problems import Problem, place
from params.net.checks.registry import LayerFinding, warning
from params.net.checks.statistics import statistics_findings, uses_stored_statistics
from params.net.layer import Layer
from params.net.roles import role_of, roles_of
from params.net.rules.normalization import holds_averages
from params.net.shape_context import LayerInference
from params.net.snapshot import Snapshot
from params.net.training import Training
from params.schema.declarations.normalization import BatchNormParameter
from params.schema.dialect import Dialect
from params.schema.schema import FileKind
from params.wording import listed

_FROM_SCRATCH_CODES = ("zero-weights", "equal-channels", "unset-statistics")
_FAULTS: WeakKeyDictionary[StoredBlob, dict[tuple[int, int, bool], str]] = WeakKeyDictionary()


def with_weights(problems: list[Problem], snapshot: Snapshot, weights: Weights) -> list[Problem]:
    """A net's problems once these weights are loaded, given those that it has by itself."""
    if snapshot.kind is not FileKind.NET:
        return problems
    kept = [problem for problem in problems if not _is_about_unused_fillers(problem, snapshot, weights)]
    findings = [*_from_scratch(snapshot, weights), *_stored_statistics(snapshot, weights)]
    kept += [place(snapshot, index, finding) for index, finding in findings]
    return sorted([*kept, *weight_problems(snapshot, weights)], key=attrgetter("start"))


def _is_about_unused_fillers(problem: Problem, snapshot: Snapshot, weights: Weights) -> bool:
    if problem.code == "mixed-channels" and problem.layer is not None:
        return snapshot.layers[problem.layer].name in weights.layers
    return problem.code in _FROM_SCRATCH_CODES  # `_from_scratch` finds those that still hold


@LayerFilter
def _layers_left_to_fillers(layer: Layer, _: LayerInference | None, weights: Weights) -> bool:
    return layer.traits.has_weights and layer.name not in weights.layers


class _LoadedLayers:
    """The indices of the layers, of any phase, that have stored blobs under their name."""

    def __init__(self, snapshot: Snapshot, weights: Weights) -> None:
        self._layers, self._stored = snapshot.layers, weights.layers

    def __contains__(self, index: object) -> bool:
        return isinstance(index, int) and self._layers[index].name in self._stored


def _from_scratch(snapshot: Snapshot, weights: Weights) -> Iterator[LayerFinding]:
    """What is wrong with the start of the layers that get no weights. It matters in TRAIN, chosen or not."""
    if not _layers_left_to_fillers(snapshot.analysis, weights):
        return
    loaded, findings = _LoadedLayers(snapshot, weights), {}
    for analysis in filter(None, (snapshot.analysis, snapshot.other_phase)):
        net = Training(analysis, roles_of(analysis))
        for index, finding in (*initial_weight_findings(net, loaded), *statistics_findings(net, loaded)):
            if finding.code in _FROM_SCRATCH_CODES:
                findings[index, finding.code] = index, finding
    yield from findings.values()


@LayerFilter
def _layers_with_bad_statistics(layer: Layer, _: LayerInference | None, weights: Weights) -> bool:
    return layer.traits.holds_statistics and bool(
        _statistics_fault(layer, weights.layers.get(layer.name, ()))
    )


def _stored_statistics(snapshot: Snapshot, weights: Weights) -> Iterator[LayerFinding]:
    matched = matched_blobs(snapshot, weights)
    by_fault: dict[str, list[int]] = {}
    for index in _layers_with_bad_statistics(snapshot.analysis, weights):
        layer = snapshot.layers[index]
        role = role_of(layer, snapshot.outcomes[index])
        is_used = role.holds_statistics and uses_stored_statistics(role, snapshot.state.phase)
        if is_used and (fault := _statistics_fault(layer, matched.get(index, ()))):
            by_fault.setdefault(fault, []).append(index)
    for fault, indices in by_fault.items():
        names = listed((snapshot.layers[index].name for index in indices), 3)
        yield indices[0], warning("bad-statistics", f"For {names}, {weights.source} holds {fault}.", "name")


def _statistics_fault(layer: Layer, blobs: tuple[StoredBlob, ...]) -> str:
    """The values are read once, and not again when an edit changes the layer's shapes."""
    if len(blobs) < 3:
        return ""
    settings, dialect = layer.settings(BatchNormParameter), layer.schema.dialect
    has_factor = dialect is not Dialect.MYCAFFE and not holds_averages(settings, dialect)
    mean, variance, factor = blobs[:3]
    faults, key = _FAULTS.setdefault(mean, {}), (variance.serial, factor.serial, has_factor)
    if key not in faults:
        faults[key] = _fault(mean, variance, factor, has_factor)
    return faults[key]


def _fault(mean: StoredBlob, variance: StoredBlob, factor: StoredBlob, has_factor: bool) -> str:
    if not all(np.isfinite(blob.values).all() for blob in (mean, variance, factor)):
        return "statistics that are NaN or infinite, and so will the output be"
    if not (mean.values.any() or variance.values.any()):
        return "statistics that were never measured: they are all 0, so the input is only divided by √eps"
    scale = float(factor.values.flat[0]) if has_factor and factor.values.size == 1 else 1
    if scale == 0:
        return (
            "a factor of 0 in the third blob, so Caffe ignores the stored statistics and only divides the "
            "input by √eps. If the mean and variance are averages already, the factor must be 1"
        )
    # Rounding can leave a variance a little below 0, which eps makes up for.
    if (variance.values / scale < -1e-5).any():
        return (
            "a negative variance, whose square root makes the output NaN. The blobs may be in another order"
        )
    if not variance.values.any():
        return "variances that are all 0, so the input is divided by √eps instead of its spread"
    return ""
