"""Problems that say the same thing in several places, merged into one whose fixes mend them all."""

from collections.abc import Callable, Hashable, Iterable

from msgspec.structs import replace

from params.net.checks.problems import Problem

_NAME_CODES = frozenset(
    ("unknown-field", "unknown-type", "unknown-choice", "unknown-filler", "needs-fork", "placeholder")
)


def one_for_each_name(problems: Iterable[Problem]) -> list[Problem]:
    """One problem for each name that the dialect or stock Caffe lacks, at its first use, with a count."""
    return _merged(problems, lambda problem: problem.code in _NAME_CODES, "It is used {:,} times.")


def grouped(problems: Iterable[Problem]) -> list[Problem]:
    """One problem for each message, for a list that people read."""
    return _merged(problems, lambda problem: not problem.repeats, "It occurs {:,} times.")


def _merged(problems: Iterable[Problem], can_merge: Callable[[Problem], bool], count: str) -> list[Problem]:
    groups: dict[Hashable, list[Problem]] = {}
    for number, problem in enumerate(problems):
        key = (problem.severity, problem.message) if can_merge(problem) else number
        groups.setdefault(key, []).append(problem)
    return [group[0] if len(group) == 1 else _for_all(group, count) for group in groups.values()]


def _for_all(group: list[Problem], count: str) -> Problem:
    first = group[0]
    unsure = {fix.title for problem in group for fix in problem.fixes if not fix.certain}
    fixes = tuple(replace(fix, certain=fix.title not in unsure) for fix in first.fixes)
    message = f"{first.message} {count.format(len(group))}"
    return replace(first, message=message, fixes=fixes, repeats=tuple(group))
