"""What a weights file changes about a net's problems: it adds its own, and it takes the place of fillers."""

from collections.abc import Iterator
from operator import attrgetter
from weakref import WeakKeyDictionary

import numpy as np

from compute.weights.matching import matched_blobs, weight_problems
from compute.weights.stored import StoredBlob, Weights
from params.net.checks.initial_weights import initial_weight_findings
from params.net.checks.problems import Problem, place
from params.net.checks.registry import LayerFinding, warning
from params.net.checks.statistics import statistics_findings, uses_stored_statistics
from params.net.roles import roles_of
from params.net.rules.normalization import holds_averages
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
    matched = matched_blobs(snapshot, weights)
    # Fillers matter in phase TRAIN, which need not be the chosen one, so layers are found by name.
    loaded = {index for index, layer in enumerate(snapshot.layers) if layer.name in weights.layers}
    kept = [
        problem
        for problem in problems
        if problem.code not in _FROM_SCRATCH_CODES
        and not (problem.code == "mixed-channels" and problem.layer in loaded)
    ]
    nets = [Training(each, roles_of(each)) for each in (snapshot.analysis, snapshot.other_phase) if each]
    findings = {
        (index, finding.code): finding
        for net in nets
        for check in (initial_weight_findings, statistics_findings)
        for index, finding in check(net, loaded)
        if finding.code in _FROM_SCRATCH_CODES
    }
    kept += [place(snapshot, index, finding) for (index, _), finding in findings.items()]
    kept += [place(snapshot, *found) for found in _stored_statistics(nets[0], matched, weights.source)]
    return sorted([*kept, *weight_problems(snapshot, weights)], key=attrgetter("start"))


def _stored_statistics(
    net: Training, matched: dict[int, tuple[StoredBlob, ...]], source: str
) -> Iterator[LayerFinding]:
    dialect = net.analysis.contents.schema.dialect
    by_fault: dict[str, list[int]] = {}
    for index, blobs in matched.items():
        role = net.roles[index]
        is_used = role.holds_statistics and uses_stored_statistics(role, net.analysis.state.phase)
        if not is_used or len(blobs) < 3:
            continue
        settings = net.layers[index].settings(BatchNormParameter)
        has_factor = dialect is not Dialect.MYCAFFE and not holds_averages(settings, dialect)
        if fault := _known_fault(blobs, has_factor):
            by_fault.setdefault(fault, []).append(index)
    for fault, indices in by_fault.items():
        names = listed((net.layers[index].name for index in indices), 3)
        yield indices[0], warning("bad-statistics", f"For {names}, {source} holds {fault}.", "name")


def _known_fault(blobs: tuple[StoredBlob, ...], has_factor: bool) -> str:
    """The fault of a layer's statistics, which are read once rather than after every edit."""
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
