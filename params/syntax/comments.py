"""Finding comments, so that they outlive the entries around them."""

import re
from collections.abc import Iterator

from params.syntax.nodes import Node
from params.syntax.style import COMMENT, NewEntry, rest_of_line

_TEXT_OR_COMMENT = re.compile(r""""(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+'|#([^\r\n]*+)""")


def comments_in(text: str, start: int, end: int) -> list[NewEntry]:
    if text.find("#", start, end) < 0:
        return []
    matches = _TEXT_OR_COMMENT.finditer(text, start, end)
    return [NewEntry(COMMENT, match[1]) for match in matches if match[1] is not None]


def commented_children(block: Node) -> Iterator[tuple[list[NewEntry], Node | None]]:
    """Each entry with the comments above and beside it, and then those that follow the last."""
    text, position = block.document.text, block.start
    for child in block.children():
        end = rest_of_line(text, child.end) or child.end
        inside = child.start if child.entry.is_block else child.value_start
        yield [*comments_in(text, position, inside), *comments_in(text, child.end, end)], child
        position = end
    yield comments_in(text, position, block.end), None


def draft_with_comments(node: Node) -> NewEntry:
    """An entry that holds no list, with each comment within it on a line above what it was about."""
    if node.literal is not None:
        return NewEntry(node.key, node.literal)
    drafts: list[NewEntry] = []
    for comments, child in commented_children(node):
        drafts += [*comments, draft_with_comments(child)] if child else comments
    return NewEntry(node.key, tuple(drafts))
