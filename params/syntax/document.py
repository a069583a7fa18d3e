"""A text with its parse. An edit reparses the items that it touches and shares the rest."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

from params.syntax.edits import TextEdit, apply_edits, in_order
from params.syntax.parser import parse_item
from params.syntax.tree import Item

LINE_END = re.compile(r"\r\n|\r|\n")
# Where an item ends depends on the token after it, which a broken item can hold only part of.
_LOOKAHEAD_ITEMS = 2


class Document:
    def __init__(
        self, text: str, items: Sequence[Item] | None = None, lengths: list[int] | None = None
    ) -> None:
        self.text = text
        self.items = _parse(text) if items is None else items
        # Carried from edit to edit, since measuring every item again would be most of an edit's cost.
        self._lengths = lengths or [len(item.text) for item in self.items]

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each item, and then the length of the text."""
        return list(accumulate(self._lengths, initial=0))

    def item_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.items)) - 1

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in LINE_END.finditer(self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line_of(self, offset: int) -> int:
        """The line alone. For one look-up this is much cheaper than indexing every line."""
        count = self.text.count
        returns = count("\r", 0, offset) - count("\r\n", 0, offset + 1) if "\r" in self.text else 0
        return count("\n", 0, offset) + returns + 1

    def _first_touched(self, offset: int) -> int:
        """The first item that an edit here can change. It can close a quote from anywhere on its line."""
        line_start = self.text.rfind("\n", 0, offset) + 1
        line_start = self.text.rfind("\r", line_start, offset) + 1 or line_start
        return self.item_at(line_start) - _LOOKAHEAD_ITEMS

    def edited(self, edits: Iterable[TextEdit]) -> "Document":
        pending = in_order(edits)
        text = apply_edits(self.text, pending)
        items: list[Item] = []
        lengths: list[int] = []
        taken = 0  # old items that are dealt with
        done = shift = 0  # edits that are dealt with, and how much they grew the text
        while done < len(pending):
            first = max(taken, self._first_touched(pending[done].start))
            items += self.items[taken:first]
            lengths += self._lengths[taken:first]
            position = self.starts[first] + shift
            target, edited_to = done, 0
            while True:
                item = parse_item(text, position)
                old = self.items[self.item_at(max(position - shift, 0))]
                # New text that copies an old item must not share it: an item stands in one place only.
                untouched = done == target and position + len(item.text) <= pending[done].start + shift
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
                while done < len(pending) and pending[done].start + shift <= position:
                    shift, edited_to = shift + pending[done].growth, pending[done].end
                    done += 1
                taken = self.item_at(max(position - shift, 0))
                if done > target and self.starts[taken] == position - shift >= edited_to:
                    break
        items += self.items[taken:]
        return Document(text, items, lengths + self._lengths[taken:])


def _parse(text: str) -> list[Item]:
    items = [parse_item(text, 0)]
    position = 0
    while items[-1].entry is not None:
        position += len(items[-1].text)
        items.append(parse_item(text, position))
    return items
