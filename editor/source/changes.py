"""The edits between two versions of a document, and how they move an offset."""

from collections.abc import Sequence

from params.syntax.document import Document
from params.syntax.edits import TextEdit, difference


def changes(old: Document, new: Document) -> list[TextEdit]:
    """The edits from `old` to `new`, in order. Items that the two share are not compared."""
    if len(old.items) != len(new.items):
        return [_aligned_to_line_end(old.text, edit) for edit in difference(old.text, new.text)]
    return [
        _aligned_to_line_end(before.text, edit).shifted(start)
        for before, after, start in zip(old.items, new.items, old.starts, strict=False)
        if before is not after
        for edit in difference(before.text, after.text)
    ]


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
