"""The smallest edit that puts an entry into a block or takes one out."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from params.syntax.document import LINE_END
from params.syntax.edits import TextEdit
from params.syntax.nodes import Node
from params.syntax.style import NewEntry, Style, indent_before, inline, rest_of_line
from params.syntax.tree import Entry

_SEPARATOR = re.compile(r"(?:[ \t\r\n]*+[,;])?")
_BLANKS = re.compile(r"[ \t]*")


def insertion(block: Node, entries: Sequence[NewEntry], after: Node | None, style: Style) -> TextEdit:
    """Put `entries` into `block`, after one of its values or, with None, at its start."""
    text = block.document.text
    if after is not None and after.in_list:
        return TextEdit(after.end, after.end, "".join(f", {_value_text(entry)}" for entry in entries))
    neighbour = after or next(block.children(), None)
    if neighbour is None:
        return _into_empty(block, entries, style)
    margin = _margin(block, neighbour)
    if margin is None:
        written = [inline(entry) for entry in entries]
        if after is None:
            return TextEdit(neighbour.start, neighbour.start, " ".join(written) + " ")
        return TextEdit(entry_end(after), entry_end(after), " " + " ".join(written))
    lines = [margin + style.lines(entry, margin) for entry in entries]
    if after is None:
        start = extent(neighbour, with_comments=block.parent is not None)[0]
        return TextEdit(start, start, "".join(line + style.newline for line in lines))
    end = rest_of_line(text, entry_end(after)) or entry_end(after)
    newline = found[0] if (found := LINE_END.match(text, end)) else style.newline
    return TextEdit(end, end, "".join(newline + line for line in lines))


def _margin(block: Node, neighbour: Node) -> str | None:
    """The indent for a new line beside `neighbour`; None where the block is written on one line."""
    text = block.document.text
    own = indent_before(text, neighbour.start)
    if own is not None or block.parent is None:
        return own or ""
    margins = (indent_before(text, child.start) for child in block.children())
    return next((margin for margin in margins if margin is not None), None)


def _into_empty(block: Node, entries: Sequence[NewEntry], style: Style) -> TextEdit:
    text = block.document.text
    if block.parent is None:
        lead = style.newline if text.strip("\ufeff") and text[-1] not in "\r\n" else ""
        return TextEdit(len(text), len(text), lead + style.text(entries))
    inside = block.value_start + 1
    line_end = rest_of_line(text, inside)
    if line_end is None:
        space_after = "" if text[inside : inside + 1] in (" ", "\t") else " "
        return TextEdit(inside, inside, " " + " ".join(map(inline, entries)) + space_after)
    margin = (indent_before(text, block.start) or "") + style.indent
    return TextEdit(
        line_end, line_end, "".join(style.newline + margin + style.lines(entry, margin) for entry in entries)
    )


def _value_text(entry: NewEntry) -> str:
    return inline(entry).removeprefix(entry.key).lstrip(": ")


def entry_end(node: Node) -> int:
    """Where an entry ends, its separator included."""
    match = _SEPARATOR.match(node.document.text, node.end)
    assert match is not None
    return match.end()


def extent(node: Node, with_comments: bool = False) -> tuple[int, int]:
    """The range of an entry: its whole lines if it has them to itself, or else its own text.

    `with_comments` adds the comment lines directly above it.
    """
    text = node.document.text
    margin, line_end = indent_before(text, node.start), rest_of_line(text, entry_end(node))
    if margin is None or line_end is None:
        return node.start - len(margin or ""), entry_end(node)
    start = node.start - len(margin)
    while with_comments and (above := _line_above(text, start)) is not None:
        if not text[above:start].lstrip(" \t").startswith("#"):
            break
        start = above
    following = LINE_END.match(text, line_end)
    return start, following.end() if following else line_end


def _line_above(text: str, line_start: int) -> int | None:
    if line_start == 0 or text[line_start - 1] not in "\r\n":
        return None
    end = line_start - (2 if text[max(line_start - 2, 0) : line_start] == "\r\n" else 1)
    feed = text.rfind("\n", 0, end)
    return max(feed, text.rfind("\r", max(feed, 0), end)) + 1


def removal(node: Node, with_comments: bool = False) -> TextEdit:
    """Take an entry out. Unless `with_comments`, a comment beside it stays."""
    text = node.document.text
    if node.in_list:
        assert node.parent is not None
        if len(node.parent.entry.children) == 1:
            return removal(node.parent, with_comments)
        return _element_removal(node, node.parent.entry.children)
    end = entry_end(node)
    line_end = rest_of_line(text, end)
    alone = indent_before(text, node.start) is not None and line_end is not None
    if alone and (with_comments or "#" not in text[end:line_end]):
        start, end = extent(node, with_comments)
        if end == len(text) and text[-1] not in "\r\n":
            # The text has no final line ending, so the previous line loses its own.
            start = len(text[:start].removesuffix("\n").removesuffix("\r"))
        return TextEdit(start, end)
    blanks = _BLANKS.match(text, end)
    assert blanks is not None
    if indent_before(text, node.start) is not None or (line_end is None and blanks[0]):
        return TextEdit(node.start, blanks.end())
    start = node.start
    while line_end is not None and text[start - 1] in " \t":
        start -= 1
    return TextEdit(start, end)


def _element_removal(node: Node, elements: Sequence[Entry]) -> TextEdit:
    """Take one of several elements out of a list, with one comma. The comments between them stay."""
    text = node.document.text
    index = bisect_left(elements, node.entry.start, key=attrgetter("start"))
    if index > 0:
        start = node.base + elements[index - 1].end
        before = text[start : node.start]
        if "#" not in before:
            return TextEdit(start, node.end)
        if index == len(elements) - 1:
            return TextEdit(start, node.end, _without_comma(before))
    end = node.base + elements[index + 1].start
    return TextEdit(node.start, end, _without_comma(text[node.end : end]).lstrip())


def _without_comma(gap: str) -> str:
    return re.sub(r"^((?:\s|#[^\r\n]*+)*+),", r"\1", gap)
