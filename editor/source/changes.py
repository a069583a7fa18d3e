"""The edits between two versions of a document, and how they move an offset."""

from collections.abc import Iterator, Sequence

from params.net.layer_index import differing_span
from params.syntax.document import Document
from params.syntax.edits import TextEdit, difference
from params.syntax.tree import Item


def changes(old: Document, new: Document) -> list[TextEdit]:
    """The edits from `old` to `new`, in order. Items that the two share are not compared."""
    edits: list[TextEdit] = []
    for removed, added in _replaced_runs(old.items, new.items):
        if len(removed) == len(added):
            pairs = [(range(i, i + 1), range(j, j + 1)) for i, j in zip(removed, added, strict=True)]
        else:
            pairs = [(removed, added)]
        for before, after in pairs:
            start, text = old.starts[before.start], _text_of(old, before)
            found = difference(text, _text_of(new, after))
            edits += (_aligned_to_line_end(text, edit).shifted(start) for edit in found)
    return edits


def _replaced_runs(old: Sequence[Item], new: Sequence[Item]) -> Iterator[tuple[range, range]]:
    """The indices of each run of old items that are gone, and of the new items in its place."""
    start, old_end, new_end = differing_span(old, new)
    new_indices = dict(zip(new[start:new_end], range(start, new_end), strict=True))
    next_old = next_new = start
    for old_index in range(start, old_end):
        if (new_index := new_indices.get(old[old_index], -1)) >= next_new:
            if old_index > next_old or new_index > next_new:
                yield range(next_old, old_index), range(next_new, new_index)
            next_old, next_new = old_index + 1, new_index + 1
    yield range(next_old, old_end), range(next_new, new_end)


def _text_of(document: Document, items: range) -> str:
    return "".join(item.text for item in document.items[items.start : items.stop])


def _aligned_to_line_end(text: str, edit: TextEdit) -> TextEdit:
    """Slide an insertion or deletion of lines back to the end of the line before.

    A plain diff puts it in the middle of the next line when the two lines start alike.
    """
    removed = text[edit.start : edit.end]
    run = "" if removed and edit.text else removed or edit.text
    cut = run.rfind("\n")
    if cut > 0 and run[cut - 1] == "\r":
        cut -= 1
    if cut < 0 or not text.endswith(tail := run[cut:], 0, edit.start):
        return edit
    inserted = tail + run[:cut] if edit.text else ""
    return TextEdit(edit.start, edit.end, inserted).shifted(-len(tail))


def map_offset(offset: int, edits: Sequence[TextEdit]) -> int:
    """Where an offset is after edits, which are in order. It stays before text that is inserted at it."""
    shift = 0
    for edit in edits:
        if offset <= edit.start:
            break
        if offset < edit.end:
            return min(offset, edit.start + len(edit.text)) + shift
        shift += edit.growth
    return offset + shift
