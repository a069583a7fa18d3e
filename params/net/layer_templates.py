"""Reading many layers quickly: those that differ only in their names are read once."""

import re
from bisect import bisect_right
from collections.abc import Hashable
from operator import eq

from msgspec.structs import replace

from params.net.layer import LAYER_KEYS, Format, Layer
from params.net.layer_reading import WIRING_KEYS, read_layers
from params.schema.findings import Finding
from params.schema.schema import FileKind, Schema
from params.syntax.edits import TextEdit
from params.syntax.tree import Item

Starts = tuple[int, ...]  # where a layer's block starts, and where each of its names ends

# Every dialect reads such a literal as what stands between the quotes, and finds no fault in it.
_is_plain_name = re.compile(r'"[\w./+-]+"', re.ASCII).fullmatch
_MAX_NAMES = 20  # a layer with more is unlikely to be repeated


class TemplateReader:
    """Reads layers as `read_layers` does, but copies an earlier one whose text is the same but for names.

    The names are the values of `name`, `bottom` and `top`.
    """

    def __init__(self, schema: Schema, kind: FileKind, is_alone: bool = False) -> None:
        self._schema = schema
        self._is_alone = is_alone  # only one layer will be read, so a template would be of no use
        self._fields = schema.roots[kind].by_key
        # By the text around the names, and then by the offsets at which its pieces start.
        self._templates: dict[Hashable, dict[Starts, Layer]] = {}

    def read(self, item: Item) -> tuple[Layer, ...]:
        """The layers of a top-level item; none if it is anything else."""
        entry, text = item.entry, item.text
        if entry is None or entry.key not in LAYER_KEYS or (field := self._fields.get(entry.key)) is None:
            return ()
        if self._is_alone or item.syntax_problems or not entry.is_block:
            return read_layers(item, field, self._schema)
        name = ""
        bottoms: tuple[str, ...] = ()
        tops: tuple[str, ...] = ()
        pieces: list[str] = []
        end = entry.start
        starts: Starts = (end,)
        for child in entry.children:
            if (key := child.key) not in WIRING_KEYS:
                continue
            if not ((literal := child.literal) and _is_plain_name(literal)) or len(pieces) > _MAX_NAMES:
                return read_layers(item, field, self._schema)
            if key == "name":
                name = literal[1:-1]
            elif key == "bottom":
                bottoms += (literal[1:-1],)
            else:
                tops += (literal[1:-1],)
            pieces.append(text[end : child.value_start])
            end = child.end
            starts += (end,)
        pattern = (*pieces, text[end:], *map(eq, bottoms, tops))  # with which tops are written in place
        if (alike := self._templates.get(pattern)) is None:
            (layer,) = read_layers(item, field, self._schema)
            is_as_written = (layer.name, layer.bottoms, layer.tops) == (name, bottoms, tops)
            if is_as_written and _can_be_copied(layer, starts):
                self._templates[pattern] = {starts: layer}
            return (layer,)
        if (template := alike.get(starts)) is None:
            first_starts, first = next(iter(alike.items()))
            findings = tuple([_moved(finding, first_starts, starts) for finding in first.findings])
            template = alike[starts] = replace(first, findings=findings)
        parameter = replace(template.parameter, name=name, bottom=bottoms, top=tops)
        return (replace(template, parameter=parameter, entry=entry),)


def _can_be_copied(layer: Layer, starts: Starts) -> bool:
    """Whether nothing but its names depends on its names. A data layer's signature has those of its tops."""
    if layer.format is Format.V0 or not layer.bottoms:
        return False
    return all(_avoids_names(finding, starts) for finding in layer.findings)


def _avoids_names(finding: Finding, starts: Starts) -> bool:
    if finding.path and finding.path[0][0] in WIRING_KEYS:
        return False
    spans = [(edit.start, edit.end) for fix in finding.fixes for edit in fix.edits]
    if finding.span:
        spans.append(finding.span)
    return all(0 < bisect_right(starts, start) == bisect_right(starts, end) for start, end in spans)


def _moved(finding: Finding, old: Starts, new: Starts) -> Finding:
    """The finding with its offsets moved as the pieces of text around them have."""

    def moved(start: int, end: int) -> tuple[int, int]:
        piece = bisect_right(old, start) - 1
        distance = new[piece] - old[piece]
        return start + distance, end + distance

    fixes = [
        replace(fix, edits=tuple([TextEdit(*moved(edit.start, edit.end), edit.text) for edit in fix.edits]))
        if fix.edits
        else fix
        for fix in finding.fixes
    ]
    return replace(finding, span=finding.span and moved(*finding.span), fixes=tuple(fixes))
