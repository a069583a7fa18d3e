"""A prototxt text and its parse, with incremental reparsing."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, repeat
from operator import add
from typing import Final

from params.syntax.edits import TextEdit, apply_edits, in_order
from params.syntax.parser import parse_item
from params.syntax.tree import Item
from params.wording import counted

LINE_END = re.compile(r"\r\n|\r|\n")
# Where an item ends depends on the token after it, which a broken item can hold only part of.
_LOOKAHEAD_ITEMS = 2


class Document:
    """One immutable version of a text, parsed into top-level items whose texts join to exactly `text`.

    Any text can be parsed: syntax problems are recorded on the items. `edited` returns a new document,
    which reparses only the items that the edits touch and shares the others with this one.
    """

    def __init__(
        self, text: str, items: Sequence[Item] | None = None, lengths: list[int] | None = None
    ) -> None:
        self.text: Final = text
        self.items: Final = tuple(parse_items(text) if items is None else items)
        # Carried from edit to edit, since measuring every item again would be most of an edit's cost.
        self._lengths = lengths or [len(item.text) for item in self.items]

    def __repr__(self) -> str:
        return f"<Document of {counted(len(self.text), 'character')}>"

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """The offset of each item, and then the length of the text."""
        return tuple(accumulate(self._lengths, initial=0))

    def item_at(self, offset: int) -> int:
        """The index of the item that contains `offset`."""
        return min(bisect_right(self.starts, offset), len(self.items)) - 1

    @cached_property
    def line_starts(self) -> tuple[int, ...]:
        # Splitting is several times faster than searching for LINE_END. No offset changes.
        text = self.text.replace("\r\n", " \n").replace("\r", "\n")
        lengths = map(add, map(len, text.split("\n")[:-1]), repeat(1))
        return tuple(accumulate(lengths, initial=0))

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of `offset`, both counted from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line_of(self, offset: int) -> int:
        """The line of `offset`. For a single look-up this is much cheaper than `position`."""
        count = self.text.count
        returns = count("\r", 0, offset) - count("\r\n", 0, offset + 1) if "\r" in self.text else 0
        return count("\n", 0, offset) + returns + 1

    def _first_touched(self, offset: int) -> int:
        """The first item that an edit at `offset` can change: it may close a quote earlier on its line."""
        line_start = self.text.rfind("\n", 0, offset) + 1
        line_start = self.text.rfind("\r", line_start, offset) + 1 or line_start
        index = self.item_at(line_start)
        first = index - _LOOKAHEAD_ITEMS
        entry = self.items[index].entry
        # A line within a block cannot move the ends of the sound items before it.
        is_inside = entry and entry.is_block and self.starts[index] + entry.value_start < line_start
        if is_inside and not any(item.syntax_problems for item in self.items[max(first, 0) : index + 1]):
            return index
        return first

    def edited(self, edits: Iterable[TextEdit]) -> "Document":
        """A new document with the edits applied. Their offsets refer to this document's text."""
        pending = in_order(edits)
        text = apply_edits(self.text, pending)
        items: list[Item] = []
        lengths: list[int] = []
        old_index = 0  # the first old item not yet copied or reparsed
        edit_index = 0  # the first edit not yet reparsed
        shift = 0  # how much the edits before it grew the text
        while edit_index < len(pending):
            first = max(old_index, self._first_touched(pending[edit_index].start))
            items += self.items[old_index:first]
            lengths += self._lengths[old_index:first]
            position = self.starts[first] + shift
            first_edit, edited_to = edit_index, 0
            while True:
                item = parse_item(text, position)
                old = self.items[self.item_at(max(position - shift, 0))]
                # New text that copies an old item must not share it: an item occurs only once.
                untouched = (
                    edit_index == first_edit
                    and position + len(item.text) <= pending[edit_index].start + shift
                )
                same = untouched and (old.text, old.entry, old.syntax_problems) == (
                    item.text,
                    item.entry,
                    item.syntax_problems,
                )
                items.append(old if same else item)
                lengths.append(len(item.text))
                if item.entry is None:
                    return Document(text, items, lengths)
                position += len(item.text)
                while edit_index < len(pending) and pending[edit_index].start + shift <= position:
                    shift, edited_to = shift + pending[edit_index].growth, pending[edit_index].end
                    edit_index += 1
                old_index = self.item_at(max(position - shift, 0))
                # Stop once past the edit and back on an old item's boundary.
                if edit_index > first_edit and self.starts[old_index] == position - shift >= edited_to:
                    break
        items += self.items[old_index:]
        return Document(text, items, lengths + self._lengths[old_index:])


def parse_items(text: str) -> Iterator[Item]:
    """Parse the top-level items one by one. The last has no entry."""
    position = 0
    while (item := parse_item(text, position)).entry is not None:
        yield item
        position += len(item.text)
    yield item
