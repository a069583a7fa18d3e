"""What can be written at an offset. It reads tokens, not the tree, so half-typed lines do no harm."""

from msgspec import Struct

from editor.source.tokens import TOKEN
from params.net.field_paths import fields_along
from params.net.snapshot import Snapshot
from params.schema.fields import Field, Message
from params.syntax.document import LINE_END, Document
from params.syntax.patch import EditError

_WORDS = ("block", "key", "word", "number", "string")


class CursorContext(Struct, frozen=True):
    """The word at an offset in the text, and the block and field that it belongs to."""

    start: int  # of the word or quoted text at this place; an empty span where there is none
    end: int
    message: Message  # the fields of the enclosing block
    field: Field | None  # the one whose value stands here; None where a key does
    layer: int | None  # set directly within a layer's own block


def _last_entry_before(document: Document, offset: int) -> int:
    """The start of the last top-level entry at or before `offset`.

    The blanks after an unclosed block belong to the next item, so the item before is tried too.
    """
    here = document.item_at(offset)
    for index in range(here, max(here - 2, -1), -1):
        if (entry := document.items[index].entry) and document.starts[index] + entry.start <= offset:
            return document.starts[index] + entry.start
    return document.starts[here]


def context_at(snapshot: Snapshot, offset: int) -> CursorContext | None:
    """The context at `offset`. None in a comment, and under a key that the dialect does not know."""
    text, origin = snapshot.text, _last_entry_before(snapshot.document, max(offset - 1, 0))
    opened: list[tuple[str, str]] = []  # each bracket with its key
    key, after_colon, start, end, reached = "", False, offset, offset, origin
    for token in TOKEN.finditer(text, origin):
        kind = token.lastgroup
        if token.start() > offset or (token.start() == offset and kind not in _WORDS):
            break
        if token.end() >= offset and kind == "comment":
            return None
        if token.end() >= offset and kind in _WORDS:
            start, end = token.span()
            break
        in_list = bool(opened) and opened[-1][0] == "["
        if kind == "opener":
            opened.append((token[0], "" if in_list else key))
        elif kind == "closer":
            del opened[-1:]
        elif kind in ("block", "key") or (kind == "word" and not after_colon):
            key = token[0]
        if kind != "comment":
            after_colon, reached = kind == "colon", token.end()
    path = [(name, None) for _, name in opened if name]
    is_value = bool(opened) and opened[-1][0] == "["
    if after_colon and not is_value and not LINE_END.search(text, reached, start):
        path, is_value = [*path, (key, None)], True
    root = snapshot.message(None)
    try:
        fields = fields_along(root, tuple(path))
    except EditError:
        return None
    field = fields.pop() if is_value and fields else None
    if fields and fields[-1].nested is None:
        return None
    layer = None
    if len(fields) == 1:
        layer = snapshot.layer_at(offset)
        layer = snapshot.layer_at(origin) if layer is None else layer
    return CursorContext(start, end, fields[-1].message if fields else root, field, layer)
