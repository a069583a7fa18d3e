"""A list of problems that stays short enough to read, however faulty the file is."""

from collections import Counter
from collections.abc import Sequence

from params.net.checks.problems import Problem
from params.problem_codes import declare_codes
from params.schema.findings import Severity
from params.wording import counted

declare_codes("Nets", {"problems-left-out": "There are too many problems to list them all."})

MAX_PROBLEMS = 1_000
SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(Severity)}  # errors come first


def limited(problems: Sequence[Problem]) -> list[Problem]:
    """At most `MAX_PROBLEMS` of them, in their order, and then a note that counts the rest.

    Errors are kept before warnings. Among equals the codes take turns, so that a fault which is
    repeated many times does not hide a rare one.
    """
    if len(problems) <= MAX_PROBLEMS:
        return list(problems)
    seen = Counter[tuple[int, str]]()
    priorities = []
    for problem in problems:
        rank = SEVERITY_RANKS[problem.severity]
        seen[rank, problem.code] += 1
        priorities.append((rank, seen[rank, problem.code]))
    by_priority = sorted(range(len(problems)), key=priorities.__getitem__)
    kept = [problems[index] for index in sorted(by_priority[:MAX_PROBLEMS])]
    left_out = [problems[index] for index in by_priority[MAX_PROBLEMS:]]
    end = problems[-1].start
    return [*kept, Problem(Severity.NOTE, "problems-left-out", _left_out_message(left_out), end, end)]


def _left_out_message(problems: list[Problem]) -> str:
    counts = Counter(problem.severity for problem in problems)
    parts = [counted(count, severity.value) for severity, count in counts.items()]
    return f"Only {MAX_PROBLEMS:,} problems are listed. Left out: {', '.join(parts)}."
