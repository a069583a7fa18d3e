"""A tokenizer that tolerates half-typed text, for highlighting, completion and bracket matching."""

import re

from params.syntax.document import Document

TOKEN = re.compile(
    r"""(?P<comment>\#[^\r\n]*+)
    |(?P<string>"(?:[^"\\\r\n]++|\\[^\r\n]?)*+"?|'(?:[^'\\\r\n]++|\\[^\r\n]?)*+'?)
    |(?P<number>[-+]?\.?[0-9][\w.+-]*+)
    |(?P<block>\w++(?=[ \t]*+:?[ \t]*+[{<]))
    |(?P<key>\w++(?=[ \t]*+:))
    |(?P<word>\w++)
    |(?P<opener>[{<\[])
    |(?P<closer>[}>\]])
    |(?P<colon>:)""",
    re.VERBOSE,
)
_BRACKETS = frozenset("{}<>[]")
_MAX_BRACKET_SEARCH = 20_000


def matching_brackets(document: Document, offset: int) -> tuple[int, ...]:
    """The offsets of a bracket beside `offset` and of its partner, if there are such."""
    for at in (offset, offset - 1):
        if at < 0 or document.text[at : at + 1] not in _BRACKETS:
            continue
        index = document.item_at(at)
        start, end = document.starts[index : index + 2]
        opened: list[int] = []
        for token in TOKEN.finditer(document.text, start, min(end, start + _MAX_BRACKET_SEARCH)):
            if token.lastgroup == "opener":
                opened.append(token.start())
            elif token.lastgroup == "closer" and opened and at in (pair := (opened.pop(), token.start())):
                return pair
    return ()
