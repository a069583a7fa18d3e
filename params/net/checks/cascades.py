"""One slip in the text can upset many checks. These functions keep the problem that names the slip."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from params.net.parsed_net import ParsedNet
from params.schema.findings import Severity
from params.syntax.document import LINE_END, Document

if TYPE_CHECKING:
    from params.net.checks.problems import Problem

_WORD_BUT_A_BOTTOM = re.compile(r"""\bbottom\s*:\s*"[^"\r\n]*"|([^\s"'“”‘’{}:]+)""")
_MISPLACED = ("unknown-field", "given-twice")
_BROKEN = ("unexpected-text", "no-value", "wrong-bracket", "unclosed-list")
_BAD_LITERALS = ("bad-value", "unknown-choice", "unquoted-text")
_CONSEQUENCES = ("unknown-bottom", "empty-blob", "shape-mismatch", "wrong-rank")


def unread_words(document: Document, contents: ParsedNet) -> set[str]:
    """The words of text that could not be read, any of which may be a top that seems to be missing."""
    items = {item for item, finding in contents.findings if finding.severity is Severity.ERROR}
    items.update(
        i for i, layer in zip(contents.item_indices, contents.layers, strict=True) if layer.has_bad_values
    )
    return {word for item in items - {-1} for word in _WORD_BUT_A_BOTTOM.findall(document.items[item].text)}


def without_echoes(problems: list[Problem], document: Document, contents: ParsedNet) -> list[Problem]:
    """`problems` are in file order."""
    # A value that is merely unusual needs no warning where it is also an error.
    errors = {(p.layer, p.path[-1][0]) for p in problems if p.severity is Severity.ERROR and p.path}
    problems = [p for p in problems if p.code != "unusual-value" or (p.layer, p.path[-1][0]) not in errors]
    if any(problem.code == "stray-brace" for problem in problems):
        problems = list(_with_spills_merged(problems, document, contents))
    return list(_one_for_each_broken_line(problems, document.text))


def _one_for_each_broken_line(problems: list[Problem], text: str) -> Iterator[Problem]:
    last = None
    for problem in problems:
        if problem.severity is Severity.ERROR:
            echo = (
                last is not None
                and (last.layer == problem.layer or problem.layer is None)
                and (last.code in _BROKEN or problem.code in _BROKEN)
                and not LINE_END.search(text, last.start, problem.start)
            )
            last = problem
            if echo:
                continue
        yield problem


def _with_spills_merged(
    problems: list[Problem], document: Document, contents: ParsedNet
) -> Iterator[Problem]:
    """A lost opening or an early '}' puts keys in the wrong blocks, up to the '}' that closes nothing."""
    in_layers = set(contents.item_indices)
    waiting: list[Problem] = []
    floor, spilled = 0, False
    for problem in problems:
        if problem.code != "stray-brace":
            waiting += [] if spilled and problem.code in _CONSEQUENCES else [problem]
            continue
        item = document.item_at(problem.start)
        first = next((index for index in range(item - 1, floor, -1) if index in in_layers), floor)
        cause = next((p for p in waiting if p.start >= document.starts[first] and _shows_spill(p)), None)
        if cause is None:
            yield from (*waiting, problem)
        else:
            for earlier in waiting:
                if earlier.start < (cause.start if earlier.code in _BAD_LITERALS else document.starts[first]):
                    yield earlier
            spilled = True
            yield _explained(cause, document.position(problem.start)[0])
        waiting, floor = [], item
    yield from waiting


def _shows_spill(problem: Problem) -> bool:
    if problem.code in _BROKEN:
        return True
    misspelt = any(fix.certain and fix.edits for fix in problem.fixes)
    return problem.code in _MISPLACED and not misspelt


def _explained(cause: Problem, stray_line: int) -> Problem:
    if cause.code not in _MISPLACED:
        return cause
    message = (
        f"{cause.path[-1][0]} is in the wrong block, and the '}}' on line {stray_line} closes nothing: "
        "above it, a block's opening is missing or a block is closed too early."
    )
    return replace(cause, severity=Severity.ERROR, code="stray-brace", message=message, fixes=())
