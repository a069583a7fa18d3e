"""A fork changes Caffe's keys and rules, so a fix that is sure for stock Caffe can break a fork's file."""

from collections.abc import Iterable

from msgspec.structs import replace

from params.net.checks.problems import Problem
from params.net.parsed_net import ParsedNet
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix
from params.schema.forks import FORK_OF_TYPE

# The codes of faults that follow from the declared fields alone, which a user's caffe.proto replaces.
_FIELD_CODES = frozenset(("unknown-field", "unknown-choice", "given-twice", "bad-value", "unquoted-text"))
_FORK_SIGN_CODES = _FIELD_CODES | {"unknown-type", "unknown-filler", "bottom-count", "top-count"}


def with_safe_fixes(problems: list[Problem], findings: Iterable[Finding], net: ParsedNet) -> list[Problem]:
    """The problems, with no fix marked certain that rests on rules which the file's fork may not have."""
    schema = net.schema
    if schema.dialect is Dialect.MYCAFFE:
        return problems
    if any(map(_is_sign_of_fork, findings)) or not FORK_OF_TYPE.keys().isdisjoint(net.layer_index.of_type):
        trusted = {"unknown-bottom"}  # every fork wires its layers alike
    elif schema.proto:
        trusted = {"unknown-bottom", *_FIELD_CODES}
    else:
        return problems
    return [problem if problem.code in trusted else _without_certainty(problem) for problem in problems]


def _is_sign_of_fork(finding: Finding) -> bool:
    """Whether it is about something that a fork could have added, and is not an obvious typo."""
    if finding.code == "needs-fork":
        return finding.path[0][0] == "batch_norm_param"  # NVIDIA's, which changes much else
    return finding.code in _FORK_SIGN_CODES and not any(fix.certain for fix in finding.fixes)


def _without_certainty(problem: Problem) -> Problem:
    for fix in problem.fixes:
        if fix.certain:
            return replace(problem, fixes=tuple(map(_withheld, problem.fixes)))
    return problem


def _withheld(fix: Fix) -> Fix:
    return replace(fix, certain=False, withheld=True) if fix.certain and not fix.fixes_syntax else fix
