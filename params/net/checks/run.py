"""Running every registered check, and gathering the findings into one list of problems."""

from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import attrgetter, itemgetter

from msgspec.structs import replace

from params.net.analysis import Analysis
from params.net.checks import (  # noqa: F401 (importing them registers their checks and codes)
    codes,
    detectors,
    file,
    layer,
    mistakes,
    mycaffe,
    paths,
    schedule,
    shared_weights,
    solver,
    wiring,
)
from params.net.checks.cascades import without_cascades
from params.net.checks.fork_signs import with_safe_fixes
from params.net.checks.problems import Problem, at_span, place
from params.net.checks.registry import FILE_CHECKS, NET_CHECKS, TEXT_CHECKS, TOP_LEVEL_CHECKS, LayerFinding
from params.net.checks.remedies import with_remedy
from params.net.checks.repeats import one_for_each_name
from params.net.parsed_net import ParsedNet
from params.net.shape_context import MAX_FINDINGS
from params.schema.declarations.state import Phase
from params.schema.dialect_hints import ROUNDING_SPELLINGS
from params.schema.findings import Finding, Severity

_MAX_REMEDIES = 10  # each is tried out on the shapes, after every edit


def find_problems(analysis: Analysis, other_phase: Analysis | None) -> list[Problem]:
    """All problems of a file, in the order of the text."""
    net = analysis.contents
    top_level = list(islice(_top_level_findings(net), MAX_FINDINGS))
    in_layers = list(_layer_findings(analysis, other_phase))

    problems = [place(net, None, finding, net.document.starts[item]) for item, finding in net.findings]
    problems += [place(net, None, finding) for finding in top_level]
    problems += _reading_problems(analysis)
    problems += [place(net, index, finding) for index, finding in in_layers]
    problems.sort(key=attrgetter("start"))

    from_reading = (each for index in net.layer_index.with_findings for each in net.layers[index].findings)
    findings = chain(top_level, from_reading, (finding for _, finding in chain(net.findings, in_layers)))
    return one_for_each_name(with_safe_fixes(without_cascades(problems, net), findings, net))


def _top_level_findings(net: ParsedNet) -> Iterator[Finding]:
    for text_check in TEXT_CHECKS:
        yield from text_check(net)
    if any(finding.damaging for _, finding in net.findings):
        return
    for cls, check in TOP_LEVEL_CHECKS:
        if isinstance(net.top_level, cls):
            yield from check(net.top_level, net.schema)


def _reading_problems(analysis: Analysis) -> Iterator[Problem]:
    """A fork's net can have one in every other layer, so their offsets are found without making nodes."""
    net = analysis.contents
    layers, items, starts = net.layers, net.item_indices, net.document.starts
    for index in net.layer_index.with_findings:
        for finding in layers[index].findings:
            if finding.path and finding.path[-1][0] in ROUNDING_SPELLINGS:
                finding = _with_rounding(analysis, index, finding)
            if finding.span is None:
                yield place(net, index, finding)
            else:
                yield at_span(index, finding, finding.span, starts[items[index]])


def _layer_findings(analysis: Analysis, other_phase: Analysis | None) -> Iterator[LayerFinding]:
    net = analysis.contents
    for check in FILE_CHECKS:
        yield from check(net)
    in_this_phase = list(_phase_findings(analysis))
    yield from in_this_phase
    if other_phase is not None and _is_meant_to_run(other_phase, analysis):
        yield from _other_phase_findings(other_phase, in_this_phase)


def _phase_findings(analysis: Analysis) -> Iterator[LayerFinding]:
    mismatches = 0
    for index in analysis.layers_with_findings:
        outcome = analysis.outcomes[index]
        for finding in outcome.findings if outcome else ():
            if finding.code == "shape-mismatch" and mismatches < _MAX_REMEDIES:
                mismatches += 1
                yield index, with_remedy(analysis, index, finding)
            else:
                yield index, finding
    between_layers = chain.from_iterable(check(analysis) for check in NET_CHECKS)
    for _, of_one_layer in groupby(between_layers, itemgetter(0)):
        yield from islice(of_one_layer, MAX_FINDINGS)


def _other_phase_findings(other: Analysis, reported: list[LayerFinding]) -> Iterator[LayerFinding]:
    """What is wrong only in the phase that is not chosen, as warnings."""
    known = {(index, finding.code, finding.path) for index, finding in reported}
    for index, finding in _phase_findings(other):
        if (index, finding.code, finding.path) not in known and finding.code != "needs-stage":
            message = f"In phase {other.state.phase.name}: {finding.message}"
            yield index, replace(finding, severity=Severity.WARNING, message=message)


def _is_meant_to_run(other: Analysis, chosen: Analysis) -> bool:
    """Whether the other phase has a layer of its own, or else has data and, if it is TRAIN, a loss."""
    if any(other.outcomes[index] and not chosen.outcomes[index] for index in other.layer_index.with_rules):
        return True
    layers = [other.layers[index] for index in other.wiring.active]
    has_data = not all(each.bottoms for each in layers)
    return has_data and (other.state.phase is not Phase.TRAIN or any(each.traits.is_loss for each in layers))


def _with_rounding(analysis: Analysis, index: int, finding: Finding) -> Finding:
    """Add the sizes at stake to a finding about a rounding key, if only other dialects read that key."""
    outcome = analysis.outcomes[index]
    if finding.evidence_for and outcome and outcome.rounding:
        message = f"{finding.message} Without it, this layer {outcome.rounding.describe()}."
        return replace(finding, message=message)
    return finding
