"""How new text is laid out so that it looks like its neighbours."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from params.syntax.document import LINE_END, Document
from params.syntax.nodes import Node
from params.syntax.tree import Entry

_NEARBY_ITEMS = 12
COMMENT = "#"  # as a NewEntry's key, it makes a comment line, which cannot be written inline


class NewEntry(Struct, frozen=True):
    """An entry that is yet to be written: a key with a literal or with children."""

    key: str
    value: str | tuple[NewEntry, ...]

    @classmethod
    def of(cls, entry: Entry) -> list[NewEntry]:
        """An entry's content without its layout or comments. A list becomes repeated keys."""
        return [
            cls(value.key, copies_of(value.children) if value.literal is None else value.literal)
            for value in entry.values()
        ]


def copies_of(entries: Iterable[Entry | None]) -> tuple[NewEntry, ...]:
    """Parsed entries as new ones, without their layout or comments."""
    return tuple(copy for entry in entries if entry for copy in NewEntry.of(entry))


def parse_entries(text: str) -> tuple[NewEntry, ...]:
    """Parse a fragment of prototxt into entries that can be written elsewhere."""
    return copies_of(item.entry for item in Document(text).items)


class Style(Struct, frozen=True):
    """A file's formatting conventions: line ending, indent and brace placement."""

    newline: str = "\n"
    indent: str = "  "
    brace_below: bool = False  # `{` stands on its own line, as MyCaffe writes it

    def lines(self, entry: NewEntry, margin: str = "") -> str:
        """Format an entry with one value a line, without the first indent or the last line ending."""
        if entry.key == COMMENT:
            terminator = "\n" if self.newline == "\r" else ""  # a lone CR does not end a comment
            return f"{COMMENT}{entry.value}{terminator}"
        if isinstance(entry.value, str):
            return f"{entry.key}: {entry.value}"
        inner = margin + self.indent
        opening = f"{entry.key} {self.newline}{margin}{{" if self.brace_below else f"{entry.key} {{"
        body = "".join(f"{self.newline}{inner}{self.lines(child, inner)}" for child in entry.value)
        return f"{opening}{body}{self.newline}{margin}}}"

    def with_line_endings(self, text: str) -> str:
        """Convert text to this style's line endings. Comments get LF where it would be a lone CR."""
        if self.newline == "\r" and COMMENT in text:
            return LINE_END.sub("\n", text) + "\n"
        return LINE_END.sub(self.newline, text)

    def text(self, entries: Iterable[NewEntry]) -> str:
        return "".join(self.lines(entry) + self.newline for entry in entries)


MYCAFFE_STYLE = Style("\r\n", "   ", brace_below=True)


def inline(entry: NewEntry) -> str:
    """Format an entry on one line."""
    if isinstance(entry.value, str):
        return f"{entry.key}: {entry.value}"
    return " ".join((entry.key, "{", *map(inline, entry.value), "}"))


_WHOLE_LINE_END = re.compile(r"\r\n?|(?<!\r)\n")  # a search can start inside a CRLF


def style_near(document: Document, offset: int) -> Style:
    """The style of the blocks around `offset`."""
    text = document.text
    line_end = _WHOLE_LINE_END.search(text, offset) or _WHOLE_LINE_END.search(text, max(offset - 2000, 0))
    newline = line_end[0] if line_end else "\n"
    here = document.item_at(offset)
    nearby = sorted(
        range(max(here - _NEARBY_ITEMS, 0), here + _NEARBY_ITEMS), key=lambda index: abs(index - here)
    )
    for index in islice((index for index in nearby if index < len(document.items)), _NEARBY_ITEMS):
        entry = document.items[index].entry
        if entry and entry.is_block and entry.children:
            block = Node.of_item(document, index, entry)
            outer, inner = indent_before(text, block.start), indent_before(text, next(block.children()).start)
            if inner is not None and len(inner) > len(outer or ""):
                return Style(
                    newline, inner[len(outer or "") :], indent_before(text, block.value_start) is not None
                )
    return Style(newline)


_BLANKS_TO_LINE_END = re.compile(r"[ \t]*+(?:#[^\r\n]*+)?(?=[\r\n]|\Z)")


def indent_before(text: str, offset: int) -> str | None:
    """The indent before `offset`, or None if other text stands before it on its line."""
    start = offset
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:offset] if start == 0 or text[start - 1] in "\r\n\ufeff" else None


def rest_of_line(text: str, offset: int) -> int | None:
    """Where the line ends, if nothing but blanks and a comment stands after `offset`."""
    match = _BLANKS_TO_LINE_END.match(text, offset)
    return match.end() if match else None
