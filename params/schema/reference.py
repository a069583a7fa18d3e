"""A field's type, range and default as text, for the grid, tooltips and the field reference."""

from collections.abc import Iterable
from typing import Any

from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message, message_of
from params.schema.values import display_value, range_text
from params.schema.writing import entries_for
from params.syntax.style import inline

NOT_SET = "not set"


def type_text(field: Field) -> str:
    """Such as `whole number ≥ 1`."""
    kind = "path" if field.is_path else field.kind.value
    text = f"{kind} {range_text(field)}".rstrip()
    return f"{text}, repeatable" if field.repeated else text


def default_text(field: Field) -> str:
    default = field.default
    if default is None or default == () or default == "":
        return NOT_SET
    if field.kind is Kind.MESSAGE:
        return " ".join(map(inline, entries_for(default, field.message))) or NOT_SET
    return display_value(field, default)


def other_default(field: Field, message: Message) -> str:
    """Such as `2 in MyCaffe`, where the other framework's default differs."""
    other = Dialect.FORKS if field.dialect is Dialect.MYCAFFE else Dialect.MYCAFFE
    counterpart = message_of(message.cls, other).by_attribute.get(field.attribute or "")
    if (
        counterpart is None
        or counterpart.ignored
        or counterpart.default == field.default
        or default_text(counterpart) == default_text(field)
    ):
        return ""
    return f"{default_text(counterpart)} in {other.framework}"


def facts(field: Field, message: Message) -> list[str]:
    """Type, range and defaults, as short phrases."""
    if field.ignored:
        return [type_text(field), "MyCaffe never reads it"]
    default, other = default_text(field), other_default(field, message)
    if default == NOT_SET and not other:
        return [type_text(field), "required"] if field.required else [type_text(field)]
    if other:
        default = f"{default} ({other})"
    return [type_text(field), f"default {default}"]


def plain_default(field: Field) -> Any:
    """The default as a value that can be written to JSON."""
    if field.default is None or field.kind in (Kind.BOOL, Kind.INT, Kind.FLOAT, Kind.STRING):
        return field.default
    return [] if field.default == () else default_text(field)


def reachable(roots: Iterable[Message]) -> list[Message]:
    """These messages and all that they can hold, each once."""
    found = dict.fromkeys(roots)
    waiting = list(found)
    for message in waiting:
        for nested in (field.message for field in message.fields if field.kind is Kind.MESSAGE):
            if nested not in found:
                found[nested] = None
                waiting.append(nested)
    return waiting
