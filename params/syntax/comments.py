"""Collecting comments, so that they can be kept when the entries around them are rewritten."""

import re
from collections.abc import Iterator

from params.syntax.nodes import Node
from params.syntax.style import COMMENT, NewEntry, rest_of_line

_TEXT_OR_COMMENT = re.compile(r""""(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+'|#([^\r\n]*+)""")


def comments_in(text: str, start: int, end: int) -> list[NewEntry]:
    """The comments in a range of text, as entries that can be written elsewhere."""
    if text.find("#", start, end) < 0:
        return []
    matches = _TEXT_OR_COMMENT.finditer(text, start, end)
    return [NewEntry(COMMENT, match[1]) for match in matches if match[1] is not None]


def commented_children(block: Node) -> Iterator[tuple[list[NewEntry], Node | None]]:
    """Yield each child with the comments above and beside it; last, the trailing comments with None."""
    text, position = block.document.text, block.start
    for child in block.children():
        end = rest_of_line(text, child.end) or child.end
        inside = child.start if child.entry.is_block else child.value_start
        yield [*comments_in(text, position, inside), *comments_in(text, child.end, end)], child
        position = end
    yield comments_in(text, position, block.end), None


def copy_with_comments(node: Node) -> NewEntry:
    """A copy of `node`, which must hold no list. Each comment in it goes above the entry it belongs to."""
    if node.literal is not None:
        return NewEntry(node.key, node.literal)
    entries: list[NewEntry] = []
    for comments, child in commented_children(node):
        entries += comments
        if child:
            entries.append(copy_with_comments(child))
    return NewEntry(node.key, tuple(entries))
