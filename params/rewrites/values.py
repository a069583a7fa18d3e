"""Changing one field of a layer by its path, as the grid and the commands do."""

import re
from collections.abc import Mapping

from params.net.layer import Format
from params.net.legacy import V0_KEYS, v0_destination
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message
from params.schema.findings import Severity
from params.schema.read_errors import syntax_findings
from params.schema.reading import Reader
from params.schema.spelling import guess
from params.schema.values import literal_from_input, spell_value
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral, read_string
from params.syntax.patch import EditError, Patch
from params.syntax.paths import FieldPath, as_path
from params.syntax.style import NewEntry, copies_of, inline

_COMMA_OUTSIDE_QUOTES = re.compile(r',(?=(?:[^"]*"[^"]*")*[^"]*$)')


def fields_along(message: Message, path: FieldPath) -> list[Field]:
    """The field of each step. Raises EditError where the dialect has none."""
    fields: list[Field] = []
    for key, index in path:
        if fields and fields[-1].kind is not Kind.MESSAGE:
            raise EditError(f"{fields[-1].key} is not a block, so it cannot hold {key}.")
        message = fields[-1].message if fields else message
        if (field := message.by_key.get(key)) is None:
            meant = guess(key, message.by_key)
            raise EditError(
                f"{message.name} has no field {key} in {message.dialect.title}."
                + (f" Did you mean {meant.word}?" if meant else "")
            )
        if index and not field.repeated:
            raise EditError(f"{key} holds one value, so there is no {key}[{index}].")
        fields.append(field)
    return fields


def set_literal(patch: Patch, message: Message, path: FieldPath, literal: str) -> None:
    """Write a value. A new filler block also gets its type, which MyCaffe cannot do without."""
    _, missing = patch.block.trace(path)
    if len(missing) > 1 and path[-1][0] != "type":
        *_, holder, _ = fields_along(message, path)
        if holder.message.name == "FillerParameter":
            kind = holder.message.by_key["type"]
            patch.set(
                (*path[:-1], ("type", None)), spell_value(kind, getattr(holder.default, "type", kind.default))
            )
    patch.set(path, literal)


def drafts_from_text(field: Field, text: str) -> tuple[NewEntry, ...]:
    """What a person typed for a whole block, with or without its braces."""
    inside = text.strip()
    items = Document(inside[1:-1] if inside[:1] == "{" and inside[-1:] == "}" else inside).items
    findings = [finding for item in items for finding in syntax_findings(item.syntax_problems, field.dialect)]
    drafts = copies_of(item.entry for item in items)
    tidy = Document(inline(NewEntry(field.key, drafts))).items[0]
    reader = Reader(tidy.text)
    reader.block(field.message, tidy.entry.children if tidy.entry else (), ((field.key, None),))
    if faults := [finding for finding in (*findings, *reader.findings) if finding.severity is Severity.ERROR]:
        raise EditError(faults[0].message)
    return drafts


def set_fields(snapshot: Snapshot, layer: int | None, values: Mapping[str, str | None]) -> list[TextEdit]:
    """Set fields to values as a person would type them; None unsets. `[1, 2]` gives all values of a list."""
    patch, message = Patch(snapshot.node(layer)), snapshot.message(layer)
    paths = {written: own_path(snapshot, layer, as_path(written)) for written in values}
    unset = (path for written, path in paths.items() if values[written] is None)
    # From the back, so that each index still means what it meant in the file.
    for path in sorted(unset, key=lambda path: [(key, index or 0) for key, index in path], reverse=True):
        if patch.block.find(path) is None:
            fields_along(message, path)  # a misspelt path must not pass for one that is unset already
        patch.remove(path)
    is_v0 = layer is not None and snapshot.layers[layer].format is Format.V0
    for written, path in paths.items():
        if (typed := values[written]) is None:
            continue
        if is_v0 and path[0][0] not in ("layer", "bottom", "top"):
            raise EditError(f"A V0 layer has no place for {written}. Upgrade the net first.")
        try:
            _set_field(patch, message, path, typed)
        except BadLiteral as bad:
            raise EditError(f"{written}: {bad}.") from bad
    return patch.edits()


def _set_field(patch: Patch, message: Message, path: FieldPath, typed: str) -> None:
    if (node := patch.block.find(path)) and node.literal and not is_declared(message, path):
        patch.set(path, checked_literal(typed))
        return
    field, whole_list = fields_along(message, path)[-1], path[-1][1] is None
    if field.kind is Kind.MESSAGE:
        patch.set(path, drafts_from_text(field, typed))
    elif field.repeated and whole_list and typed.strip()[:1] == "[" and typed.strip()[-1:] == "]":
        inside = typed.strip()[1:-1].strip()
        words = [word.strip() for word in _COMMA_OUTSIDE_QUOTES.split(inside)] if inside else []
        patch.set_all(path, [literal_from_input(field, _without_quotes(field, word)) for word in words])
    elif field.repeated and whole_list and (given := len(patch.block.find_all(path))) > 1:
        raise EditError(
            f"{field.key} has {given} values. Choose one, as in {field.key}[0], or give them all, "
            "as in [1,2]."
        )
    else:
        set_literal(patch, message, path, literal_from_input(field, _without_quotes(field, typed)))


def checked_literal(typed: str) -> str:
    """Text for a field that no declaration describes: any one literal."""
    items = Document(f"key: {typed.strip()}").items
    if (
        len(items) != 2
        or items[0].syntax_problems
        or not items[0].entry
        or items[0].entry.literal != typed.strip()
    ):
        raise BadLiteral("bad-value", "this is not one value; put text in double quotes")
    return typed.strip()


def is_declared(message: Message, path: FieldPath) -> bool:
    try:
        return bool(fields_along(message, path))
    except EditError:
        return False


def _without_quotes(field: Field, typed: str) -> str:
    quoted = field.kind is Kind.STRING and len(typed) > 1 and typed[0] == typed[-1] == '"'
    return read_string(typed, field.dialect is Dialect.MYCAFFE) if quoted else typed


def own_path(snapshot: Snapshot, layer: int | None, path: FieldPath) -> FieldPath:
    """A V0 layer also answers to the modern paths of its fields."""
    if layer is not None and snapshot.layers[layer].format is Format.V0 and path[0][0] != "layer":
        if path[0][0] in ("name", "type"):
            return (("layer", None), *path)
        old_type = next(
            (node.value_text.strip("\"'") for node in snapshot.node(layer).find_all("layer.type")), ""
        )
        if key := next(
            (key for key in V0_KEYS if v0_destination(old_type, key) == tuple(step[0] for step in path[:2])),
            None,
        ):
            return (("layer", None), (key, None), *path[2:])
    return path
