"""Syntax highlighting, applied to a line when it comes into view."""

from functools import cache

from PySide6.QtGui import QColor, QTextBlock, QTextCharFormat, QTextLayout

from editor.source.offset_map import utf16_length
from editor.source.tokens import TOKEN
from editor.theme import theme

UNCOLOURED = -1  # the user state that Qt gives a new block
# Translucent, so that it stands out on light, on dark and on a tinted layer.
SELECTION = QColor(70, 135, 255, 105)

_ON_LIGHT, _ON_DARK = 0, 1  # a coloured block's user state, and the place of its colour below
_COLOURS = {
    "comment": ("#667380", "#8b96a3"),
    "string": ("#17753c", "#8fd19e"),
    "number": ("#a84a08", "#f2ae72"),
    "block": ("#7a3db8", "#cfa8ff"),
    "key": ("#1b55b8", "#8ab8ff"),
    "word": ("#0b7285", "#6fd3e0"),
}


def match_colour() -> QColor:
    return QColor("#665417" if theme().dark else "#ffe896")


@cache
def _formats(background: int) -> dict[str | None, QTextCharFormat]:
    formats: dict[str | None, QTextCharFormat] = {}
    for kind, colours in _COLOURS.items():
        formats[kind] = QTextCharFormat()
        formats[kind].setForeground(QColor(colours[background]))
    return formats


def highlight_block(block: QTextBlock, dark: bool) -> bool:
    """Colour a line, unless that is done already. Returns whether it changed."""
    background = _ON_DARK if dark else _ON_LIGHT
    if block.userState() == background:
        return False
    text, formats = block.text(), _formats(background)
    is_single_unit = utf16_length(text) == len(text)
    ranges = []
    for token in TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "word" and token[0] == text.strip() and token[0].islower():
            kind = "block"  # MyCaffe puts the brace on the next line
        if kind in formats:
            span = QTextLayout.FormatRange()
            span.start = token.start() if is_single_unit else utf16_length(text[: token.start()])
            span.length = len(token[0]) if is_single_unit else utf16_length(token[0])
            span.format = formats[kind]
            ranges.append(span)
    block.layout().setFormats(ranges)
    block.setUserState(background)
    return True
