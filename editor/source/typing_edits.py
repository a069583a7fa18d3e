"""What a key does to a text, as edits. No widget is involved."""

import re

from params.syntax.document import LINE_END, Document
from params.syntax.edits import TextEdit
from params.syntax.style import indent_before, style_near

_INDENT = re.compile(r"[ \t]*")
_LINE = re.compile(r"([ \t]*)([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_OPENS_BLOCK = re.compile(r"[^#]*[{<][ \t]*")


def line_start(text: str, offset: int) -> int:
    """Where the line of `offset` starts. The first starts after any byte order mark."""
    start = text.rfind("\n", 0, offset) + 1
    return max(start, text.rfind("\r", start, offset) + 1) or int(text.startswith("\ufeff"))


def indent_at(text: str, offset: int) -> str:
    """The indent of a line, as far as it lies before `offset`."""
    match = _INDENT.match(text, line_start(text, offset), offset)
    return match[0] if match else ""


def insertion(document: Document, start: int, end: int, typed: str) -> TextEdit:
    """An edit that replaces a span with `typed`, using the file's line ends."""
    if LINE_END.search(typed):
        typed = LINE_END.sub(style_near(document, end).newline, typed)
        if typed[0] == "\n" and document.text[start - 1 : start] == "\r":
            typed = "\r" + typed  # or the two would fuse into one line end
    return TextEdit(start, end, typed)


def line_break(document: Document, start: int, end: int) -> tuple[TextEdit, int]:
    """A new line with the indent that suits it, and where the cursor goes."""
    text = document.text
    margin = indent_at(text, start)
    inner, closing = margin, ""
    if _OPENS_BLOCK.fullmatch(text, line_start(text, start), start):
        inner += style_near(document, start).indent
        closing = "\n" + margin if text.startswith(("}", ">"), end) else ""
    caret = start + len(insertion(document, start, end, "\n" + inner).text)
    return insertion(document, start, end, "\n" + inner + closing), caret


def keystroke(document: Document, start: int, end: int, typed: str) -> TextEdit:
    text = document.text
    if typed == '"' == text[end : end + 1] and text.count('"', line_start(text, start), start) % 2:
        end += 1  # steps over the closing quote that a suggestion supplied
    return _closing_brace(document, start, end) if typed == "}" else TextEdit(start, end, typed)


def _closing_brace(document: Document, start: int, end: int) -> TextEdit:
    """Insert `}`. As the first character of a line it also unindents, unless the user did so."""
    text = document.text
    margin, indent = indent_before(text, start), style_near(document, start).indent
    if margin and margin.endswith(indent):
        above = len(text[: start - len(margin)].rstrip())
        opens = text[above - 1 : above] == "{"
        inner_margin = indent_at(text, above) + (indent if opens else "")
        if margin == inner_margin:
            start -= len(indent)
    return TextEdit(start, end, "}")


def _lines(text: str, start: int, end: int) -> list[re.Match[str]]:
    """The lines that a span touches, each as its indent and the rest."""
    lines: list[re.Match[str]] = []
    for line in _LINE.finditer(text, line_start(text, start)):
        if lines and line.start() >= end:
            break
        lines.append(line)
    return lines


def indented(document: Document, start: int, end: int) -> list[TextEdit]:
    indent = style_near(document, start).indent
    return [
        TextEdit(line.start(), line.start(), indent) for line in _lines(document.text, start, end) if line[2]
    ]


def unindented(document: Document, start: int, end: int) -> list[TextEdit]:
    indent = style_near(document, start).indent
    return [
        TextEdit(line.start(), line.start() + (1 if line[1][0] == "\t" else len(line[1][: len(indent)])))
        for line in _lines(document.text, start, end)
        if line[1]
    ]


def comments_toggled(document: Document, start: int, end: int) -> list[TextEdit]:
    lines = [line for line in _lines(document.text, start, end) if line[2]]
    if all(line[2].startswith("#") for line in lines):
        return [
            TextEdit(line.start(2), line.start(2) + (2 if line[2].startswith("# ") else 1)) for line in lines
        ]
    column = min(len(line[1]) for line in lines)
    return [TextEdit(line.start() + column, line.start() + column, "# ") for line in lines]
