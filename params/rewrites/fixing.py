"""Applying every fix that is the one right answer."""

from collections import Counter
from collections.abc import Container

from params.net.checks.problems import Problem, fix_edits
from params.net.shape_context import counted
from params.net.snapshot import Snapshot
from params.schema.findings import Severity
from params.syntax.edits import TextEdit

_MOST_ROUNDS = 50
_MOST_ATTEMPTS = 5
LayerName = str | None  # None is the top level. A fix can add a layer, so an index would not do


def with_certain_fixes(snapshot: Snapshot) -> tuple[Snapshot, list[Problem]]:
    """The fixed net, and what was fixed. A layer whose fixes would leave a new error is left as it is."""
    # Broken syntax hides faults, so errors count as new only once it is mended.
    readable, mended = _in_rounds(snapshot, syntax_only=True)
    known = _errors(readable)
    spared: set[LayerName] = set()
    for _ in range(_MOST_ATTEMPTS):
        result, fixed = _in_rounds(readable, spared)
        faulty = {layer for layer, _ in _errors(result) - known}
        if not faulty:
            return result, [problem for _, problem in mended + fixed]
        changed = {layer for layer, _ in fixed}
        # An error in another layer comes from one whose tops had no known size before its fix.
        unsized = {layer.name for layer in readable.layers if layer.has_bad_values}
        spared |= (changed & faulty) or (changed & unsized) or changed
    return readable, [problem for _, problem in mended]


def unapplied_notes(fixed: Snapshot) -> list[str]:
    """Why a net that `with_certain_fixes` gave still has problems whose fix looks sure."""
    fixes = [fix for problem in fixed.problems for fix in problem.fixes]
    notes = []
    if count := sum(fix.withheld for fix in fixes):
        notes.append(
            f"Left {counted(count, 'problem')} unfixed: the file seems to be for a fork, "
            "whose rules may not be stock Caffe's."
        )
    if count := sum(fix.certain for fix in fixes):
        notes.append(f"Left {counted(count, 'problem')} unfixed: fixing would leave a new error.")
    return notes


def _in_rounds(
    snapshot: Snapshot, spared: Container[LayerName] = (), *, syntax_only: bool = False
) -> tuple[Snapshot, list[tuple[LayerName, Problem]]]:
    """Apply certain fixes outside the spared layers until none is left, since one can uncover the next."""
    fixed = []
    for _ in range(_MOST_ROUNDS):
        edits: list[TextEdit] = []
        reached = -1
        for problem in snapshot.problems:
            layer = _layer_name(snapshot, problem)
            fix = next((fix for fix in problem.fixes if fix.certain), None)
            if fix is None or layer in spared or (syntax_only and not fix.mends_syntax):
                continue
            own = fix_edits(snapshot, problem, fix)
            # One that overlaps waits for the next round.
            if own and min(edit.start for edit in own) > reached:
                edits += own
                reached = max(edit.end for edit in own)
                fixed.append((layer, problem))
        if not edits:
            break
        snapshot = snapshot.edited(edits)
    return snapshot, fixed


def _layer_name(snapshot: Snapshot, problem: Problem) -> LayerName:
    return None if problem.layer is None else snapshot.layers[problem.layer].name


def _errors(snapshot: Snapshot) -> Counter[tuple[LayerName, str]]:
    errors = (problem for problem in snapshot.problems if problem.severity is Severity.ERROR)
    return Counter((_layer_name(snapshot, problem), problem.code) for problem in errors)
