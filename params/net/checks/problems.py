"""Findings from every check, each told once and placed in the text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from params.net.analysis import Analysis
from params.net.checks.cascades import unread_words, without_echoes
from params.net.checks.file import layer_findings, top_level_findings
from params.net.checks.fork_signs import with_safe_fixes
from params.net.checks.wiring import Found, missing_bottoms, net_findings
from params.net.layer import Format, Layer
from params.net.shape_context import MOST_PLACED
from params.schema.declarations.net import NetParameter
from params.schema.declarations.state import Phase
from params.schema.findings import Finding, Fix, Severity
from params.schema.layer_type import Family
from params.schema.read_errors import ROUNDING_SPELLINGS
from params.syntax.edits import TextEdit
from params.syntax.nodes import Node
from params.syntax.patch import Patch
from params.syntax.paths import FieldPath

if TYPE_CHECKING:
    from params.net.snapshot import Snapshot


class Problem(Struct, frozen=True):
    severity: Severity
    code: str
    message: str
    start: int
    end: int
    layer: int | None = None  # an index into the snapshot's layers
    path: FieldPath = ()  # within the layer or, without one, from the top level
    fixes: tuple[Fix, ...] = ()
    base: int = 0  # where the offsets in its fixes count from


def find_problems(snapshot: Snapshot) -> list[Problem]:
    contents = snapshot.contents
    problems = [
        place(snapshot, None, finding, snapshot.document.starts[item]) for item, finding in contents.findings
    ]
    top_level = list(islice(top_level_findings(contents), MOST_PLACED))
    problems += [place(snapshot, None, finding) for finding in top_level]
    found = [
        (index, finding)
        for index in contents.layer_index.needs_checks
        for finding in contents.layers[index].findings
    ]
    found += layer_findings(contents)
    here = list(_state_findings(snapshot, snapshot.analysis))
    found += here + list(_other_phase_findings(snapshot, here))
    problems += [place(snapshot, index, _with_sizes(snapshot, index, finding)) for index, finding in found]
    problems.sort(key=lambda problem: problem.start)
    findings = chain(top_level, (finding for _, finding in chain(contents.findings, found)))
    return with_safe_fixes(without_echoes(problems, snapshot.document, contents), findings, contents.schema)


def _state_findings(snapshot: Snapshot, analysis: Analysis) -> Iterator[Found]:
    for index in analysis.faulty:
        outcome = analysis.outcomes[index]
        yield from ((index, finding) for finding in (outcome.findings if outcome else ()))
    between = net_findings(analysis)
    if analysis.wiring.missing:
        net = snapshot.contents.top_level
        shapeless = (
            net.input if isinstance(net, NetParameter) and not (net.input_shape or net.input_dim) else ()
        )
        unread = unread_words(snapshot.document, snapshot.contents)
        between = chain(missing_bottoms(analysis, set(shapeless), unread), between)
    for _, of_one_layer in groupby(between, itemgetter(0)):
        yield from islice(of_one_layer, MOST_PLACED)


def _other_phase_findings(snapshot: Snapshot, here: list[Found]) -> Iterator[Found]:
    other = snapshot.other_phase
    if other is None or not _is_meant_for(other, snapshot.analysis):
        return
    told = {(index, finding.code, finding.path) for index, finding in here}
    for index, finding in _state_findings(snapshot, other):
        if (index, finding.code, finding.path) not in told and finding.code != "needs-stage":
            yield (
                index,
                replace(
                    finding,
                    severity=Severity.WARNING,
                    message=f"In phase {other.state.phase.name}: {finding.message}",
                ),
            )


def _is_meant_for(other: Analysis, chosen: Analysis) -> bool:
    """A net that has no layer of its own for a phase, and lacks data or a loss there, is never run in it."""
    if any(other.outcomes[index] and not chosen.outcomes[index] for index in other.layer_index.needs_checks):
        return True
    layers = [other.layers[index] for index in other.wiring.active]
    learns = any(layer.type and layer.type.family is Family.LOSS for layer in layers)
    return not all(layer.bottoms for layer in layers) and (learns or other.state.phase is not Phase.TRAIN)


def _with_sizes(snapshot: Snapshot, index: int, finding: Finding) -> Finding:
    """Show what hangs on a rounding key that this dialect does not read."""
    outcome = snapshot.analysis.outcomes[index]
    if (
        outcome
        and outcome.remark
        and finding.evidence_for
        and finding.path
        and finding.path[-1][0] in ROUNDING_SPELLINGS
    ):
        return replace(finding, message=f"{finding.message} Without it, this layer {outcome.remark}.")
    return finding


def place(snapshot: Snapshot, layer: int | None, finding: Finding, base: int = 0) -> Problem:
    """Give a finding its offsets in the whole text."""
    path, fixes = finding.path, finding.fixes
    if layer is not None and snapshot.layers[layer].format is Format.TOP_LEVEL_INPUT:
        path, fixes = _as_top_level_path(snapshot, path), ()
    elif layer is not None and finding.span is None and not _is_written_as_read(snapshot.layers[layer], path):
        fixes = ()
    if finding.span is not None:
        base = base if layer is None else snapshot.node(layer).base
        start, end = base + finding.span[0], base + finding.span[1]
    else:
        start, end = _span(snapshot.node(layer).trace(path)[0])
    return Problem(finding.severity, finding.code, finding.message, start, end, layer, path, fixes, base)


def _is_written_as_read(layer: Layer, path: FieldPath) -> bool:
    """Whether a fix that is phrased in modern, rightly spelt keys would find them in the text."""
    if layer.format is Format.V0 and path and path[0][0] not in ("bottom", "top"):
        return False
    return not any(
        finding.code == "unknown-field" and any(fix.certain and fix.edits for fix in finding.fixes)
        for finding in layer.findings
    )


def _as_top_level_path(snapshot: Snapshot, path: FieldPath) -> FieldPath:
    """The top-level field that stands for one of the Input layer that Caffe makes of them."""
    if len(path) < 3:
        return (("input", path[-1][1] if path else None),)
    blob, dim = path[1][1] or 0, path[2][1] or 0
    return (
        (("input_shape", blob), ("dim", dim))
        if snapshot.node(None).find("input_shape")
        else (("input_dim", 4 * blob + dim),)
    )


def _span(node: Node) -> tuple[int, int]:
    """A value with its key, or the head of a block."""
    if node.parent is None:
        return 0, 0
    if node.literal is not None:
        return node.start, node.end
    return node.start, node.start + (1 if node.in_list else len(node.key))


def fix_edits(snapshot: Snapshot, problem: Problem, fix: Fix) -> list[TextEdit]:
    if not fix.changes:
        return [edit.shifted(problem.base) for edit in fix.edits]
    patch = Patch(snapshot.node(problem.layer))
    for path, literal in fix.changes:
        patch.remove(path) if literal is None else patch.set(path, literal)
    return patch.edits()
