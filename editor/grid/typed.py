"""Reading what is typed into a number's box: lists and arithmetic. Nothing is ever run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable

from params.schema.fields import Field, Kind
from params.schema.values import literal_from_input
from params.syntax.literals import BadLiteral, shown

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_MAX_EXPRESSION_LENGTH = 200
_FLOAT_DIGITS = 9  # all that a 32-bit float holds
_HAS_OPERATOR = re.compile(r"[*/^()]|[\d.]\s*[-+]")
_SPACED_OPERATOR = re.compile(r"\s*([*/^])\s*|\s+([-+])\s+|(\()\s+|\s+(\))")  # `0 -1` is two values
_SEPARATOR = re.compile(
    r"\s*[;×]\s*|\s*,\s+|\s+x\s+|(?<=\d)(?<!\b0)x(?=[\d(])|\s+"
)  # the x of 3x5, but not of 0x10


def number_literal(field: Field, typed: str) -> str:
    """The literal for one typed number or sum, such as `96*2`. Raises BadLiteral with the reason."""
    text = typed.strip().replace("−", "-")
    if not _HAS_OPERATOR.search(text):
        return literal_from_input(field, text)
    value = _calculate(text)
    if field.kind is Kind.FLOAT:
        return literal_from_input(field, f"{value:.{_FLOAT_DIGITS}g}")
    if not math.isclose(value, round(value), rel_tol=1e-15, abs_tol=1e-9):
        raise BadLiteral("bad-value", f"{shown(text)} is {value:g}, which is not a whole number")
    return literal_from_input(field, str(round(value)))


def number_literals(field: Field, typed: str) -> list[str]:
    """The literals for a typed list, such as `3,5`, `3x5` or `104, 117, 123`."""
    text = _SPACED_OPERATOR.sub(lambda found: found[0].strip(), typed.strip(" []"))
    # In a list of fractions, the comma of `0,5` is more likely a decimal one, which is refused.
    has_plain_commas = ", " not in text and ("." in text or text.count(",") > 1)
    if field.kind is Kind.INT or has_plain_commas:
        if re.search(r"\d,0\d\d\b", text):
            raise BadLiteral("bad-value", "write a number without a thousands separator")
        text = text.replace(",", ", ")
    words = [word for word in _SEPARATOR.split(text) if word] or [""]
    return [number_literal(field, word) for word in words]


def is_relative(typed: str) -> bool:
    """Whether the text scales the present value, as `*2` and `/10` do."""
    return typed.lstrip().startswith(("*", "/"))


def applied_to(present: str, relative: str) -> str:
    """The arithmetic that applies a relative text to each of the present values."""
    return ", ".join(f"({word}){relative.strip()}" for word in present.split(", "))


def _calculate(text: str) -> float:
    try:
        if len(text) > _MAX_EXPRESSION_LENGTH or not re.fullmatch(r"[\d\s.eE+\-*/^()]+", text):
            raise SyntaxError(text)
        value = _value_of(ast.parse(text.replace("^", "**"), mode="eval").body)
    except SyntaxError as error:
        message = f"{shown(text)} is not a number, nor arithmetic with + - * / ^ and brackets"
        raise BadLiteral("bad-value", message) from error
    except (ArithmeticError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise BadLiteral("bad-value", f"{shown(text)} has no finite value")
    return value


def _value_of(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return float(number)
        case ast.UnaryOp(op=ast.USub()):
            return -_value_of(node.operand)
        case ast.UnaryOp(op=ast.UAdd()):
            return _value_of(node.operand)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_value_of(node.left), _value_of(node.right))
    raise SyntaxError(type(node).__name__)
