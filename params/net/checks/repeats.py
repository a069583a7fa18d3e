"""Problems that say the same thing in several places, merged into one whose fixes mend them all."""

from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter

from msgspec.structs import replace

from params.net.checks.problems import Problem

_NAME_CODES = frozenset(
    ("unknown-field", "unknown-type", "unknown-choice", "unknown-filler", "needs-fork", "placeholder")
)


def one_for_each_name(problems: Iterable[Problem]) -> list[Problem]:
    """One problem for each name that the dialect or stock Caffe lacks, at its first use, with a count."""
    return _merged(problems, lambda problem: problem.code in _NAME_CODES)


def grouped(problems: Iterable[Problem]) -> list[Problem]:
    """One problem for each message, for a list that people read."""
    return _merged(problems, lambda problem: not problem.repeats)


def each_occurrence(problems: Iterable[Problem]) -> list[Problem]:
    """The problems in file order, with a merged one once for each of its places."""
    return sorted((place for problem in problems for place in problem.occurrences), key=attrgetter("start"))


def _merged(problems: Iterable[Problem], can_merge: Callable[[Problem], bool]) -> list[Problem]:
    groups: dict[Hashable, list[Problem]] = {}
    for number, problem in enumerate(problems):
        # The severity goes by its id, since an enum hashes slowly.
        key = (id(problem.severity), problem.message) if can_merge(problem) else number
        groups.setdefault(key, []).append(problem)
    return [group[0] if len(group) == 1 else _for_all(group) for group in groups.values()]


def _for_all(group: list[Problem]) -> Problem:
    first = group[0]
    unsure = {fix.title for problem in group for fix in problem.fixes if not fix.certain}
    fixes = tuple(replace(fix, certain=fix.title not in unsure) for fix in first.fixes)
    verb = "is used" if first.code in _NAME_CODES else "occurs"
    message = f"{first.message} It {verb} {len(group):,} times."
    return replace(first, message=message, fixes=fixes, repeats=tuple(group))
