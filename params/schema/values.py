"""Converting one field's value: from a literal, to a literal, and from what a user typed."""

import math
import re
from typing import Any

from params.schema.choice import Choice
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Option
from params.schema.spelling import guess
from params.syntax import literals
from params.syntax.literals import BadLiteral, shown

_INTEGER_RANGES = {
    "int32": (-(2**31), 2**31 - 1),
    "uint32": (0, 2**32 - 1),
    "int64": (-(2**63), 2**63 - 1),
    "uint64": (0, 2**64 - 1),
}


class UnknownChoice(BadLiteral):
    """A word is not one of an enum's values. `repair` is the closest value, if any is close."""

    def __init__(self, field: Field, word: str) -> None:
        names = [option.spellings[0] for option in field.options]
        meant = guess(word, names)
        listing = f"one of {', '.join(names)}" if len(names) <= 9 else "a known choice"
        effect = f", so MyCaffe silently takes {field.fallback}" if field.fallback else ""
        super().__init__(
            "unknown-choice",
            f"{shown(word)} is not {listing}{effect}",
            meant.word if meant else None,
            tolerated=bool(field.fallback),
        )
        self.known_to = Dialect(0)
        members = type(field.options[0].value) if field.options else str
        if issubclass(members, Choice) and word in members.__members__:
            self.known_to = members[word].known_to
        self.certain = meant is not None and meant.certain


def read_value(field: Field, literal: str) -> Any:
    """Raises BadLiteral where the field's dialect would not read the literal."""
    if not literal:
        raise BadLiteral("bad-value", "the value is missing")
    mycaffe = field.dialect is Dialect.MYCAFFE
    kind = field.kind
    if field.form:
        _check_form(field, literal.strip("\"'"))
    if kind is Kind.STRING:
        return literals.read_string(literal, mycaffe)
    if kind is Kind.INT:
        return _check_integer_range(field, literals.read_int(literal, mycaffe))
    if kind is Kind.FLOAT:
        return literals.read_float(literal, mycaffe)
    if kind is Kind.BOOL:
        return literals.read_bool(literal, mycaffe)
    if kind is Kind.ENUM:
        return _read_option(field, literal, mycaffe).value
    raise BadLiteral("bad-value", "expected a block in braces")


def _check_form(field: Field, text: str) -> None:
    if field.form and not re.fullmatch(field.form.pattern, text):
        raise BadLiteral("bad-value", f"MyCaffe reads this only as {field.form.meaning}, not {shown(text)}")


def _check_integer_range(field: Field, number: int) -> int:
    low, high = _INTEGER_RANGES[field.type_name]
    if low <= number <= high:
        return number
    if number < 0 and low == 0:
        raise BadLiteral("out-of-range", f"{number} is negative, but this field takes only 0 or more")
    raise BadLiteral("out-of-range", f"{number} does not fit in {field.type_name}")


def _read_option(field: Field, literal: str, mycaffe: bool) -> Option:
    word = literal.strip("\"'") if mycaffe else literal
    for option in field.options:
        if word in option.spellings or (field.any_case and word.lower() in map(str.lower, option.spellings)):
            return option
    if not mycaffe and (word[0].isdigit() or word[0] == "-"):
        number = literals.read_int(word)
        if numbered := next((option for option in field.options if option.number == number), None):
            return numbered
    bare = word.strip("\"'“”")
    if bare != word and any(bare in option.spellings for option in field.options):
        raise BadLiteral("bad-value", f"write {bare} without quotes", bare)
    raise UnknownChoice(field, bare)


def spell_value(field: Field, value: Any) -> str:
    """A literal that both frameworks read as `value`, wherever there is one."""
    mycaffe = field.dialect is Dialect.MYCAFFE
    if field.kind is Kind.STRING:
        return literals.spell_string(value, mycaffe)
    if field.kind is Kind.FLOAT:
        return literals.spell_float(float(value), mycaffe)
    if field.kind is Kind.ENUM:
        if option := option_for(field, value):
            return option.spellings[0]
        raise ValueError(f"{field.dialect.title} has no {field.key} of {getattr(value, 'name', value)}.")
    if field.kind is Kind.BOOL:
        return "true" if value else "false"
    return str(value)


def option_for(field: Field, value: Any) -> Option | None:
    return next((option for option in field.options if option.value == value), None)


def display_value(field: Field, value: Any) -> str:
    """A scalar as a person would type it."""
    if field.kind is Kind.STRING:
        return str(value)
    if field.kind is Kind.ENUM and not option_for(field, value):
        return str(getattr(value, "name", value))
    return spell_value(field, value)


def display_literal(field: Field, literal: str) -> str:
    """A literal as a person would type it: numbers keep their spelling, and text loses its quotes."""
    try:
        value = read_value(field, literal)
    except BadLiteral:
        return literal
    return literal if field.kind in (Kind.INT, Kind.FLOAT) else display_value(field, value)


def literal_from_input(field: Field, typed: str) -> str:
    """The literal to write for what a person typed. Raises BadLiteral with the reason for refusing it."""
    word = typed.strip().replace("−", "-")
    _check_form(field, word)
    if field.kind is Kind.STRING:
        return _string_from_input(field, typed)
    if not word:
        raise BadLiteral("bad-value", f"{field.key} needs a value")
    if field.kind is Kind.BOOL:
        return spell_value(
            field, literals.read_bool({"1": "true", "0": "false"}.get(word, word), mycaffe=True)
        )
    if field.kind is Kind.ENUM:
        named = (
            option
            for option in field.options
            if word.lower() in map(str.lower, (option.name, *option.spellings))
        )
        return (next(named, None) or _read_option(field, word, field.dialect is Dialect.MYCAFFE)).spellings[0]
    # Protobuf would take 010 for eight.
    word = re.sub(r"^(-?)0+(?=[0-9])", r"\1", word.removeprefix("+"))
    number = (
        _check_integer_range(field, literals.read_int(word))
        if field.kind is Kind.INT
        else literals.read_float(word)
    )
    if error := range_error(field, number):
        raise BadLiteral("out-of-range", error)
    if math.isinf(number) and "inf" not in word.lower():
        raise BadLiteral("out-of-range", f"{shown(word)} is too large a number")
    portable = math.isfinite(number) and not re.search("[xXfF]", word)
    return word if portable else spell_value(field, number)


def _string_from_input(field: Field, typed: str) -> str:
    if field.options and not any(option.name == typed for option in field.options):
        meant = guess(typed, (option.name for option in field.options))
        raise BadLiteral(
            "unknown-choice",
            f"{shown(typed)} is not one of {', '.join(o.name for o in field.options)}",
            meant.word if meant else None,
        )
    if field.dialect is Dialect.MYCAFFE and re.search(r"""[\s#"']""", typed):
        raise BadLiteral("bad-value", "MyCaffe cannot read a space, a quote or # within text")
    return spell_value(field, typed)


def range_text(field: Field) -> str:
    low = 0 if field.minimum is None and field.type_name.startswith("uint") else field.minimum
    if low is None:
        return ""
    return f"≥ {low:g}" if field.maximum is None else f"from {low:g} to {field.maximum:g}"


def range_error(field: Field, number: float) -> str:
    """Why a number is outside the field's declared range; empty if it is inside."""
    if (field.minimum is not None and not number >= field.minimum) or (
        field.maximum is not None and number > field.maximum
    ):
        return f"{field.key} must be {range_text(field)}, not {number:g}"
    return ""
