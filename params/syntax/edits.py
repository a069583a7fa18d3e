"""Text edits, which every change to a file is made of: applying, inverting and composing them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from msgspec import Struct


class TextEdit(Struct, frozen=True, order=True):
    """Replace the characters from `start` up to, but not including, `end` with `text`."""

    start: int
    end: int
    text: str = ""

    @property
    def growth(self) -> int:
        return len(self.text) - (self.end - self.start)

    def shifted(self, offset: int) -> "TextEdit":
        return TextEdit(self.start + offset, self.end + offset, self.text)


def in_order(edits: Iterable[TextEdit]) -> list[TextEdit]:
    """Sort edits, which must not overlap. Insertions at one place keep their order."""
    ordered = sorted(edits, key=lambda edit: (edit.start, edit.end))
    for earlier, later in pairwise(ordered):
        if later.start < earlier.end:
            raise ValueError(f"edits overlap: {earlier} and {later}")
    return ordered


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    pieces: list[str] = []
    position = 0
    for edit in in_order(edits):
        pieces += text[position : edit.start], edit.text
        position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)


def inverse(text: str, edits: Sequence[TextEdit]) -> list[TextEdit]:
    """The edits that turn the result of applying `edits` back into `text`."""
    undoing = []
    shift = 0
    for edit in in_order(edits):
        start = edit.start + shift
        undoing.append(TextEdit(start, start + len(edit.text), text[edit.start : edit.end]))
        shift += edit.growth
    return undoing


def composed(first: Sequence[TextEdit], between: str, second: Sequence[TextEdit]) -> list[TextEdit]:
    """Edits with the effect of `first` followed by `second`. `between` is the text after `first`."""
    spans: list[tuple[int, int, int, TextEdit | None]] = [(e.start, e.end, 0, e) for e in in_order(second)]
    shift = 0
    for edit in in_order(first):
        spans.append((edit.start + shift, edit.end + shift + edit.growth, edit.growth, None))
        shift += edit.growth
    spans.sort(key=lambda span: span[:2])
    edits: list[TextEdit] = []
    done = shift = 0
    while done < len(spans):
        start = end = spans[done][0]
        original_start, later = start - shift, []
        while done < len(spans) and spans[done][0] <= end:
            _, span_end, growth, second_edit = spans[done]
            end, shift, done = max(end, span_end), shift + growth, done + 1
            if second_edit:
                later.append(second_edit.shifted(-start))
        edits.append(TextEdit(original_start, end - shift, apply_edits(between[start:end], later)))
    return edits


def difference(old: str, new: str) -> list[TextEdit]:
    """At most one edit, as short as can be, that turns `old` into `new`."""
    if old == new:
        return []
    head = common_prefix_length(old, new)
    tail = _common_suffix_length(old, new, min(len(old), len(new)) - head)
    return [TextEdit(head, len(old) - tail, new[head : len(new) - tail])]


def common_prefix_length(first: str, second: str) -> int:
    return _longest_match(
        lambda start, end: first[start:end] == second[start:end], min(len(first), len(second))
    )


def _common_suffix_length(first: str, second: str, limit: int) -> int:
    def matches(start: int, end: int) -> bool:
        return first[len(first) - end : len(first) - start] == second[len(second) - end : len(second) - start]

    return _longest_match(matches, limit)


def _longest_match(matches: Callable[[int, int], bool], limit: int) -> int:
    """How far from 0 two texts agree, given whether they agree in a range.

    Bisecting on slices compares in C, which matters for megabytes.
    """
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        if matches(low, middle):
            low = middle
        else:
            high = middle - 1
    return low
