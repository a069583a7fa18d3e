"""Reading literals as protobuf or MyCaffe does, and writing values so that both read them."""

import math
import re
from functools import partial

from params.syntax.gaps import GAP


class BadLiteral(ValueError):
    """The text is not a value of the type asked for."""

    def __init__(
        self, code: str, message: str, repair: str | None = None, *, tolerated: bool = False
    ) -> None:
        super().__init__(message)
        self.code = code
        self.repair = repair  # the literal that was probably meant
        self.tolerated = tolerated  # the framework reads it, though perhaps wrongly


_INTEGER = re.compile(r"-?(?:0[xX][0-9a-fA-F]{1,30}|0[0-7]{0,30}|[1-9][0-9]{0,30})")
_FLOAT = re.compile(
    r"-?(?:(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?[fF]?|(?i:inf|infinity|nan))"
)
_PLAIN_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
# Most files need none of these, so they are compiled on first use.
_MINUS_GAP = rf"^-{GAP}"
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_PLAIN_FLOAT = r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|Infinity|NaN)"
_DECIMAL_COMMA = r"-?[0-9]++,[0-9]++(?:[eE][-+]?[0-9]+)?"
_PIECE = rf"""(?:"((?:[^"\\]++|\\.)*+)"|'((?:[^'\\]++|\\.)*+)'){GAP}"""
_ESCAPE = rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|U(00[01][0-9a-fA-F]{5})|(.))"
_DOUBLE_QUOTED = r'"(?:[^"\\]++|\\.)*\\?"'  # MyCaffe's text may end in a backslash

_ESCAPED = dict(zip(b"abfnrtv\\?'\"", b"\a\b\f\n\r\t\v\\?'\"", strict=True))
_BOOLEANS = {"true": True, "True": True, "t": True, "false": False, "False": False, "f": False}
_BOOLEAN_REPAIRS = {"true": "true", "t": "true", "1": "true", "false": "false", "f": "false", "0": "false"}
_REQUOTED = {'\\"': '"', "'": "\\'"}
_CURLY_QUOTES = "“”„‘’"
_ANY_QUOTES = _CURLY_QUOTES + "\"'"


def shown(literal: str) -> str:
    """A literal cut to a length that suits a message."""
    return literal if len(literal) <= 40 else literal[:37] + "…"


def read_int(literal: str, mycaffe: bool = False) -> int:
    if mycaffe:
        if _PLAIN_INTEGER.fullmatch(word := _unquoted(literal)):
            return int(word)
    elif _INTEGER.fullmatch(word := _with_tight_minus(literal)):
        digits = word.lstrip("-")
        if digits[1:2] in ("x", "X"):
            return int(word, 16)
        return int(word, 8 if digits[0] == "0" else 10)
    bare = literal.strip(_ANY_QUOTES)
    if len(bare) > 30 and bare.lstrip("-").isdigit():
        raise BadLiteral("out-of-range", f"{shown(literal)} is far too large")
    whole = re.fullmatch(r"\+?(-?[0-9]{1,30})(?:\.0*)?", bare)
    raise BadLiteral("bad-value", f"{shown(literal)} is not a whole number", whole and str(int(whole[1])))


def read_float(literal: str, mycaffe: bool = False) -> float:
    if mycaffe:
        if re.fullmatch(_PLAIN_FLOAT, word := _unquoted(literal)):
            return float(word)
    elif _FLOAT.fullmatch(word := _with_tight_minus(literal)):
        return float(word if word.lower().endswith("inf") else word.rstrip("fF"))
    bare = literal.strip(_ANY_QUOTES)
    if re.fullmatch(_DECIMAL_COMMA, bare):
        meant = bare.replace(",", ".")
        effect = (
            f", which MyCaffe reads as {shown(bare.replace(',', ''))} on an English system" if mycaffe else ""
        )
        raise BadLiteral(
            "decimal-comma",
            f"{shown(literal)} has a decimal comma{effect}; write {shown(meant)}",
            meant,
            tolerated=mycaffe,
        )
    repair = spell_float(float(bare), mycaffe) if re.fullmatch(_PLAIN_FLOAT, bare) else None
    raise BadLiteral("bad-value", f"{shown(literal)} is not a number", repair)


def read_bool(literal: str, mycaffe: bool = False) -> bool:
    word = literal.strip(_ANY_QUOTES).lower()
    if mycaffe:
        if word in ("true", "false"):
            return word == "true"
    elif literal in _BOOLEANS:
        return _BOOLEANS[literal]
    elif _INTEGER.fullmatch(literal) and literal[0] != "-" and (number := read_int(literal)) <= 1:
        return bool(number)
    repair = _BOOLEAN_REPAIRS.get(word)
    raise BadLiteral("bad-value", f"{shown(literal)} is neither true nor false", repair)


def read_string(literal: str, mycaffe: bool = False) -> str:
    if literal[0] in _CURLY_QUOTES:
        raise BadLiteral(
            "curly-quotes", "text needs plain quotes, not typographic ones", f'"{literal.strip(_ANY_QUOTES)}"'
        )
    if mycaffe:
        return _unquoted(literal)
    inner = literal[1:-1]
    if literal[0] == '"' == literal[1:][-1:] and '"' not in inner and "\\" not in inner:
        return inner
    if literal[0] not in "\"'":
        raise BadLiteral(
            "unquoted-text", f"{shown(literal)} needs quotes", spell_string(literal.strip(_ANY_QUOTES))
        )
    pieces, position = [], 0
    while match := re.compile(_PIECE).match(literal, position):
        piece = (match[1] or match[2] or "").encode("utf-8", "surrogateescape")
        pieces.append(re.sub(_ESCAPE, partial(_unescape, literal), piece))
        position = match.end()
    if position < len(literal):
        curly = literal[-1] in _CURLY_QUOTES
        bare = literal.strip(_ANY_QUOTES)
        repair = None if '"' in bare or literal[0] in bare else in_quotes_of(literal, spell_string(bare))
        raise BadLiteral(
            "curly-quotes" if curly else "unclosed-text",
            "the text is not closed by a plain quote on its line",
            repair,
        )
    return b"".join(pieces).decode("utf-8", "surrogateescape")


def _unescape(literal: str, match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, letter = match.groups()
    if octal or hexadecimal:
        return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) & 0xFF])
    if short or long:
        return chr(min(int(short or long, 16), 0x10FFFF)).encode("utf-8", "surrogatepass")
    if letter[0] in _ESCAPED:
        return bytes([_ESCAPED[letter[0]]])
    meant = match.string.decode("utf-8", "surrogateescape")
    message = (
        f"\\{letter.decode(errors='replace')} is not an escape; write each backslash twice, "
        "or use / in a path"
    )
    raise BadLiteral("bad-escape", message, in_quotes_of(literal, spell_string(meant.replace("\\\\", "\\"))))


def _with_tight_minus(literal: str) -> str:
    """Protobuf allows spaces and comments between a minus sign and its number."""
    if literal.startswith("-") and not literal[1:2].isalnum():
        return re.sub(_MINUS_GAP, "-", literal)
    return literal


def _unquoted(literal: str) -> str:
    return literal.strip("\"'")


def spell_float(value: float, mycaffe: bool = False) -> str:
    if math.isfinite(value):
        return repr(value).removesuffix(".0")
    return repr(value).replace("inf", "Infinity").replace("nan", "NaN") if mycaffe else repr(value)


def spell_string(value: str, mycaffe: bool = False) -> str:
    if mycaffe:
        return f'"{value}"'
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"[\x00-\x1f\x7f]", lambda match: f"\\{ord(match[0]):03o}", escaped) + '"'


def in_quotes_of(old: str | None, literal: str) -> str:
    """`literal`, changed to single quotes if it is a string and replaces a single-quoted `old`."""
    if not (old and old[0] == "'" and re.fullmatch(_DOUBLE_QUOTED, literal)):
        return literal
    inner = re.sub(r"\\.|'", lambda match: _REQUOTED.get(match[0], match[0]), literal[1:-1])
    return f"'{inner}'"


def printable(text: str) -> str:
    """One line that is safe to show: controls are escaped, and bytes that are not UTF-8 become U+FFFD."""
    if text.isprintable():
        return text
    return re.sub(
        _UNPRINTABLE,
        lambda match: "\ufffd" if match[0] >= "\ud800" else match[0].encode("unicode_escape").decode(),
        text,
    )
