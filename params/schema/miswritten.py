"""Mending the text that MyCaffe saves for a block, where its own reader would lose a value or fail."""

from enum import Enum
from typing import Any

from params.schema.fields import Message
from params.syntax.document import Document

# It writes these, but has no way to read another value than the one given here.
_FIXED = {"MergeParameter": {"copy_axis": "0", "order_major_axis": "1"}}


def without_miswritten(message: Message, text: str) -> tuple[str, dict[str, Any]]:
    """The text with the keys that MyCaffe reads, and by attribute the values that no such text can give."""
    items = Document(text).items
    literals = {item.entry.key: item.entry.literal for item in items if item.entry}
    parts: list[str] = []
    values: dict[str, Any] = {}
    for item in items:
        key, literal = (item.entry.key, item.entry.literal) if item.entry else ("", None)
        if literal is None:
            parts.append(item.text)
        elif _FIXED.get(message.cls.__name__, {}).get(key) == literal:
            continue
        elif (
            message.cls.__name__ == "MishParameter"
            and key == "method"
            and literal == literals.get("threshold")
        ):
            values[key] = 1  # it writes the threshold in place of a method other than 0
        elif field := message.by_miswritten_key.get(key):
            choices = type(field.default).__members__ if isinstance(field.default, Enum) else {}
            if field.attribute and literal in choices:  # its reader knows only some of them
                values[field.attribute] = choices[literal]
            else:
                parts.append(f"\n{field.key}: {literal}\n")
        else:
            parts.append(item.text)
    return "\n".join(parts), values
