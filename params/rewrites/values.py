"""Getting, setting and unsetting fields by their paths."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum
from numbers import Real
from os import PathLike, fspath
from typing import Any

from params.net.change import Rewrite
from params.net.effective import effective_value
from params.net.field_paths import fields_along, is_declared, written_path
from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.rewrites.arguments import LayerRef, LayerRefs, find_layers, takes_net
from params.rewrites.field_use import layers_without_use
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message
from params.schema.findings import Severity
from params.schema.parameter import Parameter
from params.schema.read_errors import syntax_findings
from params.schema.reading import Reader
from params.schema.values import literal_from_input, spell_value
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral, read_string
from params.syntax.patch import EditError, Patch
from params.syntax.paths import FieldPath, as_path
from params.syntax.style import NewEntry, copies_of, inline
from params.wording import listed

_COMMA_OUTSIDE_QUOTES = re.compile(r',(?=(?:[^"]*"[^"]*")*[^"]*$)')


@takes_net
def get_field(snapshot: Snapshot, layer: LayerRef | None, path: str) -> Any:
    """The value in effect for a field of a layer or, with `layer=None`, of the file's top level.

    It is what the file gives, or else the default, or None if there is neither. A field that can have
    several values gives a tuple, unless the path has an index.
    """
    if not isinstance(path, str):
        raise TypeError(f"A field path is a string such as 'pooling_param.stride', not {path!r}.")
    layer = None if layer is None else snapshot.find_layer(layer)
    _require_block_in_path(snapshot, layer, path)
    found = effective_value(snapshot, layer, path)
    repeated = found.field.repeated if found.field else len(found.values) > 1
    if repeated and as_path(path)[-1][1] is None:
        return found.values
    return found.values[0] if found.values else None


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


def entries_from_text(field: Field, text: str) -> tuple[NewEntry, ...]:
    """Parse and check the text of a whole block, given with or without its braces."""
    inside = text.strip()
    items = Document(inside[1:-1] if inside[:1] == "{" and inside[-1:] == "}" else inside).items
    findings = [finding for item in items for finding in syntax_findings(item.syntax_problems, field.dialect)]
    entries = copies_of(item.entry for item in items)
    tidy = Document(inline(NewEntry(field.key, entries))).items[0]
    reader = Reader(tidy.text)
    reader.block(field.message, tidy.entry.children if tidy.entry else (), ((field.key, None),))
    if errors := [finding for finding in (*findings, *reader.findings) if finding.severity is Severity.ERROR]:
        raise EditError(errors[0].message)
    return entries


@takes_net
def set_fields(snapshot: Snapshot, layer: LayerRefs | None, values: Mapping[str, object]) -> Rewrite:
    """Set fields of layers or, with `layer=None`, of the file's top level. The keys are field paths.

    `layer` is a name, an index, a pattern such as `"relu*"` or `"type:ReLU"`, or a list of these.
    A field that only some of the layers have a use for is set only in those.

    A value is a number, a bool, an enum member, text as typed on the command line, or a list of these.
    None unsets the field. For a block, a dict sets the fields that it names, and a parameter object or
    prototxt replaces the whole block.
    """
    if not isinstance(values, Mapping):
        raise TypeError("Give the fields as a dict, such as {'pooling_param.stride': 3}.")
    values = dict(_flattened(values))
    title = f"Set {listed(values)}"
    if layer is None:
        return Rewrite(title, _field_edits(snapshot, None, values))
    indices, edits = find_layers(snapshot, layer), []
    passed_over = {
        path: layers_without_use(snapshot, indices, path)
        for path, value in values.items()
        if value is not None
    }
    for index in indices:
        own = {path: value for path, value in values.items() if index not in passed_over.get(path, ())}
        try:
            edits += _field_edits(snapshot, index, own)
        except EditError as error:
            if len(indices) == 1:
                raise
            raise EditError(f"{snapshot.layers[index].name}: {error}") from error
    notes = tuple(
        f"Skipped {listed(snapshot.layers[at].name for at in sorted(unused))}, where {path} has no use."
        for path, unused in passed_over.items()
        if unused
    )
    return Rewrite(title, edits, notes=notes)


def _field_edits(snapshot: Snapshot, layer: int | None, values: Mapping[str, object]) -> list[TextEdit]:
    for written in values:
        _require_block_in_path(snapshot, layer, written)
    patch, message = Patch(snapshot.node(layer)), snapshot.message(layer)
    paths = {written: written_path(snapshot, layer, as_path(written)) for written in values}
    unset = (path for written, path in paths.items() if values[written] is None)
    # From the back, so that each index still means what it meant in the file.
    for path in sorted(unset, key=lambda path: [(key, index or 0) for key, index in path], reverse=True):
        if patch.block.find(path) is None:
            fields_along(message, path)  # a misspelt path must not pass for one that is unset already
        patch.remove(path)
    is_v0 = layer is not None and snapshot.layers[layer].format is Format.V0
    for written, path in paths.items():
        if (value := values[written]) is None:
            continue
        if is_v0 and path[0][0] not in ("layer", "bottom", "top"):
            raise EditError(f"A V0 layer cannot hold {written}. Upgrade the net first.")
        try:
            _set_field(patch, message, path, value)
        except BadLiteral as bad:
            raise EditError(f"{written}: {bad}.") from bad
    return patch.edits()


def _require_block_in_path(snapshot: Snapshot, index: int | None, path: str) -> None:
    """Refuse `stride` for `pooling_param.stride`, naming the full path."""
    if index is None:
        return
    layer, key = snapshot.layers[index], as_path(path)[0][0]
    if key in layer.message.by_key or snapshot.node(index).find(key):
        return
    for attribute in snapshot.schema.blocks(layer.traits):
        block = layer.message.by_attribute.get(attribute)
        if block and key in block.message.by_key:
            raise EditError(f"{key} is a field of {block.key}. Did you mean {block.key}.{path}?")


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each path with its value. Dicts and lists of blocks become longer paths, and arrays become lists."""
    for key, value in values.items():
        if not isinstance(key, str):
            raise TypeError(f"A field path is a string such as 'pooling_param.stride', not {key!r}.")
        path = prefix + key
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{path}.")
        elif isinstance(value, list | tuple) and any(isinstance(one, Mapping | Parameter) for one in value):
            yield from _flattened({f"{path}[{index}]": block for index, block in enumerate(value)})
        else:
            yield path, list(value) if getattr(value, "ndim", 0) else value


def _as_text(value: object) -> str:
    """One Python value as a user would type it."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | Real):
        return str(value)
    if isinstance(value, PathLike):
        return str(fspath(value))
    if hasattr(value, "item") and not getattr(value, "ndim", 0):  # NumPy's bool, or an array without axes
        return _as_text(value.item())
    raise BadLiteral("bad-value", f"this takes a single value, not a {type(value).__name__}")


def _block_text(field: Field, value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Parameter) and type(value) is field.message.cls:
        try:
            return value.to_text(field.dialect)
        except ValueError as error:  # it holds a key that this dialect lacks
            raise EditError(str(error)) from error
    raise BadLiteral("bad-value", f"this block takes a dict, a {field.message.name} or prototxt")


def _list_items(value: object) -> list[str] | None:
    """The items of a Python list, or of text such as `[1, 2]`. None for a single value."""
    if isinstance(value, list | tuple):
        return [_as_text(item) for item in value]
    if isinstance(value, str) and (text := value.strip()).startswith("[") and text.endswith("]"):
        inside = text[1:-1].strip()
        return [word.strip() for word in _COMMA_OUTSIDE_QUOTES.split(inside)] if inside else []
    return None


def _set_field(patch: Patch, message: Message, path: FieldPath, value: object) -> None:
    if (node := patch.block.find(path)) and node.literal and not is_declared(message, path):
        patch.set(path, checked_literal(_as_text(value)))
        return
    field, whole_list = fields_along(message, path)[-1], path[-1][1] is None
    if not field.repeated and isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]  # as the parameter classes hold it, since another dialect or format allows several
    if field.kind is Kind.MESSAGE:
        patch.set(path, entries_from_text(field, _block_text(field, value)))
    elif field.repeated and whole_list and (items := _list_items(value)) is not None:
        patch.set_all(path, [literal_from_input(field, _without_quotes(field, item)) for item in items])
    elif field.repeated and whole_list and (given := len(patch.block.find_all(path))) > 1:
        raise EditError(
            f"{field.key} has {given} values. Choose one, as in {field.key}[0], or give them all, "
            "as in [1,2]."
        )
    else:
        set_literal(patch, message, path, literal_from_input(field, _without_quotes(field, _as_text(value))))


def checked_literal(typed: str) -> str:
    """Check text for an undeclared field, which accepts any single literal."""
    items = Document(f"key: {typed.strip()}").items
    if (
        len(items) != 2
        or items[0].syntax_problems
        or not items[0].entry
        or items[0].entry.literal != typed.strip()
    ):
        raise BadLiteral("bad-value", "this is not one value; put text in double quotes")
    return typed.strip()


def _without_quotes(field: Field, typed: str) -> str:
    quoted = field.kind is Kind.STRING and len(typed) > 1 and typed[0] == typed[-1] == '"'
    return read_string(typed, field.dialect is Dialect.MYCAFFE) if quoted else typed
