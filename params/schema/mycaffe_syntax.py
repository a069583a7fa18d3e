"""Finds valid protobuf text that MyCaffe cannot read, since it only strips comments and splits on spaces."""

import re
from collections.abc import Iterator

from params.schema.findings import Finding, Fix, Severity
from params.syntax.edits import TextEdit
from params.syntax.paths import FieldPath
from params.syntax.tree import Entry

_SEPARATOR = re.compile(r"\s*+([,;])")
_UNSPLITTABLE = re.compile(r"[\s#]")


def layout_findings(entry: Entry, text: str, path: FieldPath) -> Iterator[Finding]:
    here: FieldPath = (*path, (entry.key, None))

    def finding(message: str, *edits: TextEdit) -> Finding:
        fixes = (Fix("Reformat for MyCaffe", True, edits),) if edits else ()
        span = entry.start, entry.end if entry.literal else entry.value_start + 1
        return Finding(Severity.ERROR, "mycaffe-syntax", message, here, span, fixes)

    if entry.is_list:
        repeated = " ".join(f"{entry.key}: {text[child.start : child.end]}" for child in entry.children)
        yield finding(
            f"MyCaffe cannot read lists; repeat {entry.key} for each value.",
            TextEdit(entry.start, entry.end, repeated),
        )
    elif entry.literal and entry.literal[0] in "\"'" and _UNSPLITTABLE.search(entry.literal):
        yield finding("MyCaffe cannot read a space or # within text, even in quotes.")
    elif entry.literal != "" and (edits := list(_spacing(entry, text))):
        yield finding(
            "MyCaffe needs spaces around braces and values, as in 'key: value' and 'name { }'.", *edits
        )


def _spacing(entry: Entry, text: str) -> Iterator[TextEdit]:
    key_end, value, end = entry.start + len(entry.key), entry.value_start, entry.end
    if value < key_end:
        return  # a '{' is missing, which the parser has reported
    between = text[key_end:value]
    if not between[-1:].isspace() or ":" in between.split("#")[0][1:]:
        yield TextEdit(key_end, value, " " if entry.is_block else ": ")
    if entry.is_block and text[value] in "{<" and text[end - 1] in "}>":
        if text[value] == "<" or not _is_break(text, value + 1):
            yield TextEdit(value, value + 1, "{" if _is_break(text, value + 1) else "{ ")
        if text[end - 1] == ">":
            yield TextEdit(end - 1, end, "}")
    if separator := _SEPARATOR.match(text, end):
        yield TextEdit(*separator.span(1), "" if _is_break(text, separator.end()) else " ")
    elif not _is_break(text, end):
        yield TextEdit(end, end, " ")


def _is_break(text: str, offset: int) -> bool:
    """A form feed or a vertical tab counts too, since it is reported as a stray character."""
    return offset >= len(text) or text[offset] in " \t\r\n#\f\v"
