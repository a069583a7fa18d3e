"""Whether a field has an effect, given the other fields of its block."""

from collections.abc import Iterator, Sequence
from typing import Any

from params.schema.fields import Field, Message
from params.schema.markers import Condition, UsedWhen
from params.schema.values import display_value, option_for, read_value
from params.schema.windows import window_of
from params.syntax.literals import BadLiteral
from params.syntax.nodes import Node


def conditions_of(message: Message, field: Field) -> Iterator[tuple[Condition, Field]]:
    """Each condition on a field, with the field that decides it. `pad_h` has those of `pad`."""
    window = window_of(message, field)
    for condition in (window.square if window else field).conditions:
        if mode := message.by_attribute.get(condition.attribute):
            yield condition, mode


def rules_out(condition: Condition, mode: Field, written: Sequence[Node], unset: Any) -> bool:
    """Whether a condition leaves its field without effect.

    `written` is where the block gives `mode`, and `unset` is the value that `mode` has otherwise.
    """
    if condition.value is None:
        holds = bool(written)
    else:
        try:
            value = read_value(mode, written[0].literal or "") if written else unset
        except BadLiteral:
            return False  # nothing follows from a value that cannot be read
        holds = value in _values(condition)
    return not holds if isinstance(condition, UsedWhen) else holds


def reason(condition: Condition, mode: Field) -> str:
    """Why a field has no effect, such as `unless type is uniform`."""
    known = [value for value in _values(condition) if not mode.options or option_for(mode, value)]
    words = ["set"] if condition.value is None else [display_value(mode, value) for value in known]
    if not words:
        return f"in {mode.dialect.title}"
    *others, last = words
    choices = f"{', '.join(others)} or {last}" if others else last
    conjunction = "unless" if isinstance(condition, UsedWhen) else "while"
    return f"{conjunction} {mode.key} is {choices}"


def _values(condition: Condition) -> tuple[object, ...]:
    return condition.value if isinstance(condition.value, tuple) else (condition.value,)
