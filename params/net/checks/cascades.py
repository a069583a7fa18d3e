"""One typo can make many checks fail. These functions keep only the problem that names the cause."""

import re
from collections.abc import Iterator
from operator import attrgetter

from msgspec.structs import replace

from params.net.checks.problems import Problem
from params.net.parsed_net import ParsedNet
from params.schema.findings import Severity
from params.syntax.document import LINE_END

_WORD_OUTSIDE_BOTTOMS = re.compile(r"""\bbottom\s*:\s*"[^"\r\n]*"|([^\s"'“”‘’{}:]+)""")
_MISPLACED_KEY_CODES = ("unknown-field", "given-twice")
_BROKEN_SYNTAX_CODES = ("unexpected-text", "no-value", "wrong-bracket", "unclosed-list")
_BAD_LITERAL_CODES = ("bad-value", "unknown-choice", "unquoted-text")
_CONSEQUENCE_CODES = ("unknown-bottom", "empty-blob", "shape-mismatch", "wrong-rank")


def unread_words(net: ParsedNet) -> set[str]:
    """The words in text that could not be read. Any of them may be a top that seems to be missing."""
    items = {item for item, finding in net.findings if finding.severity is Severity.ERROR}
    faulty = (index for index in net.layer_index.with_findings if net.layers[index].has_bad_values)
    items.update(net.item_indices[index] for index in faulty)
    texts = (net.document.items[item].text for item in items)
    return {word for text in texts for word in _WORD_OUTSIDE_BOTTOMS.findall(text)}


def without_cascades(problems: list[Problem], net: ParsedNet) -> list[Problem]:
    """Drop the problems that only follow from an earlier one. `problems` must be in file order."""
    codes = set(map(attrgetter("code"), problems))
    if "unusual-value" in codes:  # a value that is merely unusual needs no warning where it is also an error
        errors = {(p.layer, p.path[-1][0]) for p in problems if p.severity is Severity.ERROR and p.path}
        problems = [
            p for p in problems if p.code != "unusual-value" or (p.layer, p.path[-1][0]) not in errors
        ]
    if "stray-brace" in codes:
        problems = list(_one_for_each_stray_brace(problems, net))
    if not codes.isdisjoint(_BROKEN_SYNTAX_CODES):
        problems = list(_one_for_each_broken_line(problems, net.document.text))
    return problems


def _one_for_each_broken_line(problems: list[Problem], text: str) -> Iterator[Problem]:
    last = None
    for problem in problems:
        if problem.severity is Severity.ERROR:
            follows_last = (
                last is not None
                and (last.layer == problem.layer or problem.layer is None)
                and (last.code in _BROKEN_SYNTAX_CODES or problem.code in _BROKEN_SYNTAX_CODES)
                and not LINE_END.search(text, last.start, problem.start)
            )
            last = problem
            if follows_last:
                continue
        yield problem


def _one_for_each_stray_brace(problems: list[Problem], net: ParsedNet) -> Iterator[Problem]:
    """Merge a '}' that closes nothing with the problems that have the same cause.

    A missing '{' or an early '}' puts the keys that follow in the wrong blocks, up to the stray '}'.
    """
    document, in_layers = net.document, set(net.item_indices)
    waiting: list[Problem] = []
    floor, has_merged = 0, False  # `floor` is the item of the previous stray brace
    for problem in problems:
        if problem.code != "stray-brace":
            if not (has_merged and problem.code in _CONSEQUENCE_CODES):
                waiting.append(problem)
            continue
        item = document.item_at(problem.start)
        first = next((index for index in range(item - 1, floor, -1) if index in in_layers), floor)
        cause = next(
            (p for p in waiting if p.start >= document.starts[first] and _suggests_brace_fault(p)), None
        )
        if cause is None:
            yield from (*waiting, problem)
        else:
            for earlier in waiting:
                if earlier.start < (
                    cause.start if earlier.code in _BAD_LITERAL_CODES else document.starts[first]
                ):
                    yield earlier
            has_merged = True
            yield _as_brace_problem(cause, document.position(problem.start)[0])
        waiting, floor = [], item
    yield from waiting


def _suggests_brace_fault(problem: Problem) -> bool:
    if problem.code in _BROKEN_SYNTAX_CODES:
        return True
    misspelt = any(fix.certain and fix.edits for fix in problem.fixes)
    return problem.code in _MISPLACED_KEY_CODES and not misspelt


def _as_brace_problem(cause: Problem, stray_line: int) -> Problem:
    if cause.code not in _MISPLACED_KEY_CODES:
        return cause
    message = (
        f"{cause.path[-1][0]} is in the wrong block, and the '}}' on line {stray_line} closes nothing: "
        "above it, a block's opening is missing or a block is closed too early."
    )
    return replace(cause, severity=Severity.ERROR, code="stray-brace", message=message, fixes=())
