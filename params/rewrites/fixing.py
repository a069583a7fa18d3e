"""Applying all automatic fixes: those marked `certain`."""

from collections import Counter
from collections.abc import Container

from params.net.change import Rewrite
from params.net.checks.limit import MAX_PROBLEMS
from params.net.checks.problems import Problem, fix_edits
from params.net.checks.repeats import each_occurrence
from params.net.snapshot import Snapshot
from params.rewrites.arguments import takes_net
from params.schema.findings import Severity
from params.syntax.edits import TextEdit, difference
from params.wording import counted

_MAX_ROUNDS = 50
_MAX_ATTEMPTS = 5
LayerName = str | None  # None is the top level. A fix can add a layer, so an index would not do


@takes_net
def fix_problems(snapshot: Snapshot) -> Rewrite:
    """Apply every automatic fix. The notes say what was fixed, and what was left and why."""
    fixed, problems = with_certain_fixes(snapshot)
    notes = [f"fixed: {problem.message}" for problem in problems[:MAX_PROBLEMS]]
    if len(problems) > MAX_PROBLEMS:
        notes.append(f"fixed {len(problems) - MAX_PROBLEMS:,} more.")
    notes += unapplied_notes(fixed)
    return Rewrite("Fix problems", difference(snapshot.text, fixed.text), notes=tuple(notes))


def with_certain_fixes(snapshot: Snapshot) -> tuple[Snapshot, list[Problem]]:
    """The fixed net, and what was fixed. A layer whose fixes would leave a new error is left as it is."""
    # Broken syntax hides faults, so errors count as new only once it is fixed.
    readable, syntax_fixes = _fix_repeatedly(snapshot, syntax_only=True)
    known = _errors(readable)
    skipped: set[LayerName] = set()
    for _ in range(_MAX_ATTEMPTS):
        result, fixed = _fix_repeatedly(readable, skipped)
        faulty = {layer for layer, _ in _errors(result) - known}
        if not faulty:
            return result, [problem for _, problem in syntax_fixes + fixed]
        changed = {layer for layer, _ in fixed}
        # An error in another layer comes from one whose tops had no known size before its fix.
        unsized = {layer.name for layer in readable.layers if layer.has_bad_values}
        skipped |= (changed & faulty) or (changed & unsized) or changed
    return readable, [problem for _, problem in syntax_fixes]


def unapplied_notes(fixed: Snapshot) -> list[str]:
    """Explain each automatic fix that `with_certain_fixes` did not apply to its result."""
    fixes = [fix for problem in each_occurrence(fixed.problems) for fix in problem.fixes]
    notes = []
    if count := sum(fix.withheld for fix in fixes):
        notes.append(
            f"Left {counted(count, 'problem')} unfixed: the file seems to be for a fork, "
            "whose rules may not be stock Caffe's."
        )
    if count := sum(fix.certain for fix in fixes):
        notes.append(f"Left {counted(count, 'problem')} unfixed: fixing would leave a new error.")
    return notes


def _fix_repeatedly(
    snapshot: Snapshot, skipped: Container[LayerName] = (), *, syntax_only: bool = False
) -> tuple[Snapshot, list[tuple[LayerName, Problem]]]:
    """Apply certain fixes outside the skipped layers until none is left, since one can uncover the next."""
    fixed = []
    for _ in range(_MAX_ROUNDS):
        edits: list[TextEdit] = []
        reached = -1
        for problem in each_occurrence(snapshot.problems):
            layer = _layer_name(snapshot, problem)
            fix = next((fix for fix in problem.fixes if fix.certain), None)
            if fix is None or layer in skipped or (syntax_only and not fix.fixes_syntax):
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
    errors = (problem for problem in each_occurrence(snapshot.problems) if problem.severity is Severity.ERROR)
    return Counter((_layer_name(snapshot, problem), problem.code) for problem in errors)
