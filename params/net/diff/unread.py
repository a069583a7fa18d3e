"""Differences in what the parameter classes do not hold: a fork's keys, bad values and repeated keys."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from params.net.diff.fields import FieldChange
from params.net.snapshot import Snapshot
from params.schema.fields import Kind, Message
from params.schema.values import read_value
from params.syntax.literals import BadLiteral, read_string
from params.syntax.tree import Entry


def unread_changes(
    old: Snapshot, old_layer: int | None, new: Snapshot, new_layer: int | None
) -> list[FieldChange]:
    """Their `undo` holds literals, as the file spells them."""
    before, after = _unread_in(old, old_layer), _unread_in(new, new_layer)
    changes = []
    for path in before | after:
        first, second = _meaning(before.get(path)), _meaning(after.get(path))
        if first != second:
            changes.append(FieldChange(path, first, second, ((path, before.get(path)),)))
    return changes


def _unread_in(net: Snapshot, index: int | None) -> dict[str, str]:
    if index is None:
        entries = (item.entry for item in net.contents.other_items if item.entry)
        return dict(_unread(entries, net.message(None), ""))
    layer = net.layers[index]
    if layer.entry is None or not (layer.findings or net.schema.proto):
        return {}
    return dict(_unread(layer.entry.children, layer.message, ""))


def _unread(entries: Iterable[Entry], message: Message | None, prefix: str) -> Iterator[tuple[str, str]]:
    """Each such value's path and literal. `message` is None inside a block that is itself unknown."""
    seen: Counter[str] = Counter()
    for entry in (value for written in entries for value in written.values()):
        field = message.by_key.get(entry.key) if message else None
        if field and (not field.attribute or (seen[entry.key] and not field.repeated)):
            field = None
        path = prefix + (f"{entry.key}[{seen[entry.key]}]" if seen[entry.key] else entry.key)
        seen[entry.key] += 1
        if entry.literal is None:
            inner = field.message if field and field.kind is Kind.MESSAGE else None
            yield from _unread(entry.children, inner, f"{path}.")
        elif field is None or field.kind is Kind.MESSAGE:
            yield path, entry.literal
        else:
            try:
                read_value(field, entry.literal)
            except BadLiteral:
                yield path, entry.literal


def _meaning(literal: str | None) -> object:
    """Without a declaration, only the spelling of numbers, bools and quotes can be set aside."""
    if literal is None:
        return None
    if not literal:
        return "(no value)"
    if literal.lower() in ("true", "false"):
        return literal.lower() == "true"
    for number in (int, float):
        with suppress(ValueError):
            if any(map(str.isdigit, literal)):
                return number(literal)
    with suppress(BadLiteral):
        if literal[:1] in ("'", '"'):
            return read_string(literal)
    return literal
