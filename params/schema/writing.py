"""Writing parameter objects as text."""

from collections.abc import Iterator
from typing import Any

from params.schema.dialect import Dialect
from params.schema.fields import Declaration, Field, Kind, Message, message_of
from params.schema.values import spell_value
from params.syntax.patch import Patch
from params.syntax.paths import FieldPath
from params.syntax.style import NewEntry


def entries_for(parameter: Declaration, message: Message) -> tuple[NewEntry, ...]:
    """The entries that say how `parameter` differs from the dialect's defaults."""
    required = {
        field.attribute for field in (*message.required, *message_of(message.cls, Dialect.MYCAFFE).required)
    }
    entries = []
    for field in _fields_to_write(parameter, message):
        value = getattr(parameter, field.attribute or "")
        if value is None and field.default and field.key in ("weight_filler", "bias_filler"):
            value = field.message.cls()  # Caffe's default is zeros; MyCaffe's is not, so it is written out
        if value != field.unset or (field.attribute in required and value != ""):
            entries += [NewEntry(field.key, _written(field, element)) for element in _elements(field, value)]
    return tuple(entries)


def write_changes(
    patch: Patch, path: FieldPath, old: Declaration, new: Declaration, message: Message
) -> None:
    """Turn the text of `old` at `path` into that of `new`, touching only the values that differ."""
    for field in _fields_to_write(new, message):
        before, after = getattr(old, field.attribute or ""), getattr(new, field.attribute or "")
        if before == after:
            continue
        given = len(patch.block.find_all((*path, (field.key, None))))
        elements, earlier = _elements(field, after), _elements(field, before)[:given]
        for index in reversed(range(len(elements), given)):
            patch.remove((*path, (field.key, index)))
        for index, element in enumerate(elements):
            here: FieldPath = (*path, (field.key, index))
            if index < len(earlier) and field.kind is Kind.MESSAGE:
                write_changes(patch, here, earlier[index], element, field.message)
            elif earlier[index : index + 1] != (element,):
                patch.set(here, _written(field, element))


def _fields_to_write(parameter: Declaration, message: Message) -> Iterator[Field]:
    """Raises ValueError rather than drop a value that the dialect has no key for."""
    readable = {name: field for name, field in message.by_attribute.items() if not field.ignored}
    for name in parameter.__struct_fields__:
        value = getattr(parameter, name)
        if name not in readable and all(
            value != getattr(message_of(message.cls, d).defaults, name) for d in Dialect
        ):
            raise ValueError(f"{message.dialect.title} has no {name} in {message.name}.")
    return iter(readable.values())


def _elements(field: Field, value: Any) -> tuple[Any, ...]:
    if not field.holds_list:
        return () if value is None else (value,)
    elements = tuple(value)
    if len(elements) > 1 and not field.repeated:
        raise ValueError(f"{field.key} takes one value in {field.dialect.title}.")
    return elements


def _written(field: Field, value: Any) -> str | tuple[NewEntry, ...]:
    return entries_for(value, field.message) if field.kind is Kind.MESSAGE else spell_value(field, value)
