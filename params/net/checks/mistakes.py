"""Runs the checks of training that look at the whole net, again only if an edit can change their result."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from msgspec import Struct

from params.net.analysis import Analysis
from params.net.checks.initial_weights import initial_weight_findings
from params.net.checks.overwriting import overwriting_findings
from params.net.checks.registry import LayerFinding, net_check
from params.net.checks.statistics import statistics_findings
from params.net.layer import Layer
from params.net.layer_index import changed_indices
from params.net.roles import Role, role_of, roles_of
from params.net.shape_context import LayerInference
from params.net.training import Training
from params.net.wiring import Wiring

_MAX_COMPARED_LAYERS = 300  # beyond this many, finding all roles afresh is quicker


class _Result(Struct, frozen=True):
    """The findings for one wiring, and what else they were worked out from."""

    top_level: object
    layers: list[Layer]
    outcomes: list[LayerInference | None]
    roles: list[Role]
    findings: list[LayerFinding]


# Snapshots share a wiring until an edit changes it.
_RESULTS: WeakKeyDictionary[Wiring, _Result] = WeakKeyDictionary()


@net_check
def training_mistakes(analysis: Analysis) -> Iterator[LayerFinding]:
    last = _RESULTS.get(analysis.wiring)
    if last and _still_holds(last, analysis):
        roles, findings = last.roles, last.findings
    else:
        roles = roles_of(analysis)
        net = Training(analysis, roles)
        findings = [*initial_weight_findings(net), *overwriting_findings(net), *statistics_findings(net)]
    top_level = analysis.contents.top_level
    _RESULTS[analysis.wiring] = _Result(top_level, analysis.layers, analysis.outcomes, roles, findings)
    return iter(findings)


def _still_holds(last: _Result, analysis: Analysis) -> bool:
    layers, outcomes = analysis.layers, analysis.outcomes
    changed = changed_indices(last.layers, layers) or []
    if last.top_level != analysis.contents.top_level or len(changed) > _MAX_COMPARED_LAYERS:
        return False
    if any(
        (last.layers[i].name, last.layers[i].format) != (layers[i].name, layers[i].format) for i in changed
    ):
        return False
    changed += changed_indices(last.outcomes, outcomes) or ()
    return len(changed) <= _MAX_COMPARED_LAYERS and all(
        last.roles[i] == role_of(layers[i], outcomes[i]) for i in changed
    )
