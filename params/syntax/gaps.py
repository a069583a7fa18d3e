"""Whitespace and comments between tokens, including the kinds that Caffe rejects."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from params.syntax.tree import Entry, SyntaxProblem

MAX_SYNTAX_PROBLEMS = 500  # in one item; a megabyte of junk must not give a million
_WIDE_SPACE = r"\x85\xa0\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_ZERO_WIDTH = "\u200b\ufeff"
_SPACE = rf"[ \t\r\n\v\f{_WIDE_SPACE}{_ZERO_WIDTH}]*+"
_HASH_COMMENT = r"#[^\r\n]*+"
_BLOCK_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
# Most gaps are mere space, and a repeated group costs far more than a look ahead.
_COMMENT = rf"(?:{_HASH_COMMENT}|//[^\r\n]*+|{_BLOCK_COMMENT})"
GAP = rf"{_SPACE}(?>(?=[#/])(?:{_COMMENT}{_SPACE})*+|)"
# Only # comments here, since MyCaffe's unquoted paths can start with //.
GAP_BEFORE_VALUE = rf"{_SPACE}(?>(?=#)(?:{_HASH_COMMENT}{_SPACE})*+|)"

# Few files need these, so they are compiled on first use.
_SUSPECT = (
    rf"(?P<hash>{_HASH_COMMENT})(?P<cr>\r(?!\n))?|(?P<slashes>//)[^\r\n]*|(?P<block>{_BLOCK_COMMENT})"
    rf"|(?P<space>[{_WIDE_SPACE}{_ZERO_WIDTH}]+)"
)
_COMMENTS_ON_THE_LINE = r"(?:[ \t\r]++|#[^\r\n]*+)*+"
_LONE_CR_MESSAGE = "This comment ends with a lone carriage return, so Caffe takes what follows as part of it."


def gap_problems(text: str, entry: Entry | None) -> list[SyntaxProblem]:
    """The syntax problems in the whitespace and comments of one item's text."""
    lone_cr = "#" in text and text.count("\r") > text.count("\r\n")
    if text.isascii() and not (lone_cr or "//" in text or "/*" in text):
        return []
    return list(islice(_gap_problems(text, entry), MAX_SYNTAX_PROBLEMS))


def _gap_problems(text: str, entry: Entry | None) -> Iterator[SyntaxProblem]:
    suspect = re.compile(_SUSPECT)
    position = 0
    comments_end = 0
    literals = [(e.value_start, e.end) for e in entry.walk() if e.literal] if entry else []
    for start, end in (*literals, (len(text), len(text))):
        for match in suspect.finditer(text, position, start):
            if match.lastgroup != "cr":
                if problem := _problem_for(match, text):
                    yield problem
            elif entry is not None:  # after the last entry the comment can hide nothing
                if match.end() > comments_end and (
                    comments := re.compile(_COMMENTS_ON_THE_LINE).match(text, match.end())
                ):
                    comments_end = comments.end()
                if text[comments_end : comments_end + 1] != "\n":
                    yield SyntaxProblem("comment-cr", _LONE_CR_MESSAGE, *match.span("cr"), "\r\n")
        position = end


def _problem_for(match: re.Match[str], text: str) -> SyntaxProblem | None:
    kind = match.lastgroup
    if kind == "slashes":
        return SyntaxProblem(
            "slash-comment", "Only '#' starts a comment; '//' does not.", *match.span("slashes"), "#"
        )
    if kind == "block":
        message = "Only '#' starts a comment; '/*' does not."
        return SyntaxProblem("slash-comment", message, *match.span(), _as_hash_comment(match, text))
    if kind != "space":
        return None
    if match[0] == "\ufeff":
        return SyntaxProblem(
            "byte-order-mark", "Caffe cannot read past this byte order mark.", *match.span(), ""
        )
    name = unicodedata.name(match[0][0], "control character").lower()
    message = f"This looks like a space but is a {name} (U+{ord(match[0][0]):04X})."
    spaces = " " * sum(character not in _ZERO_WIDTH for character in match[0])
    return SyntaxProblem("odd-space", message, *match.span(), spaces)


def _as_hash_comment(match: re.Match[str], text: str) -> str | None:
    """The same comment with `#`, unless it is unclosed or text follows it on its line."""
    if not match[0].endswith("*/") or not re.compile(r"[ \t]*(?:[\r\n]|\Z)").match(text, match.end()):
        return None
    return "".join(f"#{line}" for line in match[0][2:-2].rstrip().splitlines(keepends=True)) or "#"
