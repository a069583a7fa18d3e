"""What could be typed at a place, and the edit that each choice makes."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from editor.markup import field_html, html, type_html
from editor.source.cursor_context import CursorContext
from editor.source.typing_edits import indent_at, insertion
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Option
from params.schema.values import spell_value
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.literals import in_quotes_of, spell_string
from params.syntax.style import NewEntry, indent_before, style_near

_MAX_SUGGESTIONS = 200
_VALUE_FOLLOWS = re.compile(r"[ \t]*:|\s*[{<]")
_BLOB_KEYS = ("bottom", "top")


class Suggestion(Struct, frozen=True):
    """One entry of the completion popup: a key, a choice, a layer type or a blob's name."""

    word: str  # as it is listed
    describe: Callable[[], str]  # HTML; called only for the current entry
    literal: str = ""  # what a value is written as
    field: Field | None = None  # set for a key


def typed_part(text: str, context: CursorContext, caret: int) -> str:
    return text[context.start : caret].lstrip("\"'")


def suggestions(snapshot: Snapshot, context: CursorContext, typed: str) -> list[Suggestion]:
    """An exact match first, then those that start with what is typed, then those that contain it."""
    typed = typed.lower()
    found = []
    for suggestion in candidates(snapshot, context, typed):
        if typed in suggestion.word.lower():
            found.append(suggestion)
            if len(found) == _MAX_SUGGESTIONS:
                break
    return sorted(found, key=lambda one: (one.word.lower() != typed, not one.word.lower().startswith(typed)))


def candidates(snapshot: Snapshot, context: CursorContext, typed: str = "") -> Iterator[Suggestion]:
    field, message, schema = context.field, context.message, snapshot.schema
    if field is None:
        for each in _keys(snapshot, context):
            yield Suggestion(each.key, partial(field_html, each, message), field=each)
    elif field.options:
        for option in field.options:
            word = option.spellings[0]
            yield Suggestion(word, partial(_option_html, option), spell_value(field, option.value))
    elif field.kind is Kind.BOOL:
        for word in ("true", "false"):
            yield Suggestion(word, partial(field_html, field, message), word)
    elif message is schema.layer and field.key == "type":
        for name, kind in sorted(schema.layer_types.items()):
            word = name if schema.layer_type(name) is kind else schema.spelling(kind)
            yield Suggestion(word, partial(type_html, kind), spell_string(word))
    elif context.layer is not None and field.key in _BLOB_KEYS:
        yield from _blobs(snapshot, context.layer, field, typed)


def _keys(snapshot: Snapshot, context: CursorContext) -> list[Field]:
    """In a layer, the blocks that its type reads come before all other blocks."""
    kind = None if context.layer is None else snapshot.layers[context.layer].type
    own = snapshot.schema.blocks(kind) if kind else ()
    return sorted(
        context.message.fields, key=lambda field: field.key.endswith("_param") and field.attribute not in own
    )


def _blobs(snapshot: Snapshot, layer: int, field: Field, typed: str) -> Iterator[Suggestion]:
    """For a bottom, what earlier layers write, nearest first. For a top, the usual two names."""
    mycaffe, own = snapshot.dialect is Dialect.MYCAFFE, snapshot.layers[layer]
    if field.key == "top":
        notes = dict.fromkeys(own.bottoms, "Work in place.") | {own.name: "Name the top after its layer."}
        for blob, note in reversed(notes.items()):
            if blob:
                yield Suggestion(blob, partial(html, note), spell_string(blob, mycaffe))
        return
    seen = {""}
    for writer in reversed(snapshot.layers[:layer]):
        for blob in writer.tops:
            if typed in blob.lower() and blob not in seen:
                seen.add(blob)
                yield Suggestion(blob, partial(_blob_html, blob, writer), spell_string(blob, mycaffe))


def _option_html(option: Option) -> str:
    return f"<b>{html(option.spellings[0])}</b><br>{html(option.description)}"


def _blob_html(blob: str, writer: Layer) -> str:
    return f"<b>{html(blob)}</b><br>Written by {html(writer.name)} ({html(writer.type_name)})."


def completion(
    document: Document, context: CursorContext, caret: int, chosen: Suggestion
) -> tuple[TextEdit, int]:
    """The edit that accepts a suggestion, and the new cursor: inside a new key's braces or quotes."""
    text, start, end, field = document.text, context.start, context.end, chosen.field
    word = text[start:end]
    if word[:1] in ("'", '"') and not word[1:].endswith(word[0]):
        end = caret  # a quote that is still open runs on over the rest of the line
    before, after = in_quotes_of(word, chosen.literal or chosen.word), ""
    if field is None:
        if text.endswith(":", 0, start):
            before = " " + before
    elif start == end or not _VALUE_FOLLOWS.match(text, end):
        before, after = _new_entry(document, start, field)
    caret = start + len(insertion(document, start, end, before).text)
    return insertion(document, start, end, before + after), caret


def _new_entry(document: Document, start: int, field: Field) -> tuple[str, str]:
    """The text that goes before and after the value of a new entry for `field`."""
    if field.kind is not Kind.MESSAGE:
        quote = '"' if field.kind is Kind.STRING else ""
        return f"{field.key}: {quote}", quote
    if indent_before(document.text, start) is None:
        return f"{field.key} {{ ", " }"
    style, margin = style_near(document, start), indent_at(document.text, start)
    opening, _, closing = style.lines(NewEntry(field.key, ()), margin).rpartition(style.newline)
    return f"{opening}\n{margin}{style.indent}", f"\n{closing}"
