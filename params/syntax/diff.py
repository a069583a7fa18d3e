"""A unified diff of two texts, in the format that `patch` reads."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LARGEST_EXACT_MATCH = 250_000
_Change = tuple[int, int, int, int]  # the old lines from, to; the new lines from, to


def unified_diff(old: str, new: str, name: str) -> str:
    before, after = _LINE.findall(old), _LINE.findall(new)
    hunks: list[list[_Change]] = []
    for change in _changes(before, after):
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    lines = [line for hunk in hunks for line in _hunk(hunk, before, after)]
    body = "".join(line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines)
    if not body:
        return ""
    return f"--- {name}\n+++ {name}\n{body}"


def _hunk(changes: list[_Change], before: list[str], after: list[str]) -> Iterator[str]:
    lead, trail = min(_CONTEXT, changes[0][0]), min(_CONTEXT, len(before) - changes[-1][1])
    old_range = _line_range(changes[0][0] - lead, changes[-1][1] + trail)
    new_range = _line_range(changes[0][2] - lead, changes[-1][3] + trail)
    yield f"@@ -{old_range} +{new_range} @@\n"
    position = changes[0][0] - lead
    for old_start, old_end, new_start, new_end in changes:
        yield from (" " + line for line in before[position:old_start])
        yield from ("-" + line for line in before[old_start:old_end])
        yield from ("+" + line for line in after[new_start:new_end])
        position = old_end
    yield from (" " + line for line in before[position : position + trail])


def _line_range(start: int, end: int) -> str:
    first = start + 1 if end > start else start  # an empty range names the line before it
    return f"{first},{end - start}"


def _changes(before: list[str], after: list[str]) -> Iterator[_Change]:
    """The changed ranges. Difflib is quadratic on equal lines, so it runs only between unique ones."""
    old_at = new_at = 0
    for old_anchor, new_anchor in (*_anchors(before, after), (len(before), len(after))):
        old, new = before[old_at:old_anchor], after[new_at:new_anchor]
        if old != new and len(old) * len(new) <= _LARGEST_EXACT_MATCH:
            for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
                if tag != "equal":
                    yield old_at + a, old_at + b, new_at + c, new_at + d
        elif old != new:
            yield old_at, old_anchor, new_at, new_anchor
        old_at, new_at = old_anchor + 1, new_anchor + 1


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """Line numbers, old and new, of the longest common subsequence of unique lines (patience diff)."""
    old_counts, new_counts = Counter(before), Counter(after)
    places = {line: index for index, line in enumerate(after) if new_counts[line] == 1 == old_counts[line]}
    pairs = [(index, places[line]) for index, line in enumerate(before) if line in places]
    ends: list[int] = []  # for each length, the last pair of the best subsequence of that length
    earlier: list[int | None] = []
    for index, (_, new) in enumerate(pairs):
        length = bisect_left(ends, new, key=lambda end: pairs[end][1])
        earlier.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [index]
    run = []
    at = ends[-1] if ends else None
    while at is not None:
        run.append(pairs[at])
        at = earlier[at]
    return run[::-1]
