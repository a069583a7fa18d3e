"""Reading many layers quickly: those that differ only in their names are read once."""

import re
from collections.abc import Hashable
from operator import eq

from msgspec.structs import replace

from params.net.layer import LAYER_KEYS, Format, Layer
from params.net.layer_reading import WIRING_KEYS, read_layers
from params.schema.findings import Finding
from params.schema.schema import FileKind, Schema
from params.syntax.tree import Item

# Every dialect reads such a literal as what stands between the quotes, and finds no fault in it.
_is_plain_name = re.compile(r'"[\w./+-]+"', re.ASCII).fullmatch
_MAX_NAMES = 20  # a layer with more is unlikely to be repeated


class TemplateReader:
    """Reads layers as `read_layers` does, but copies an earlier one whose text is the same but for names.

    The names are the values of `name`, `bottom` and `top`.
    """

    def __init__(self, schema: Schema, kind: FileKind) -> None:
        self._schema = schema
        self._fields = {key: field for key in LAYER_KEYS if (field := schema.roots[kind].by_key.get(key))}
        # By the text around the names, and then by the offset at which the last name ends.
        self._templates: dict[Hashable, dict[int, Layer]] = {}

    def read(self, item: Item) -> tuple[Layer, ...]:
        """The layers of a top-level item; none if it is anything else."""
        entry, text = item.entry, item.text
        if entry is None or (field := self._fields.get(entry.key)) is None:
            return ()
        if item.syntax_problems or not entry.is_block:
            return read_layers(item, field, self._schema)
        name = ""
        bottoms: tuple[str, ...] = ()
        tops: tuple[str, ...] = ()
        pieces: list[str] = []
        end = entry.start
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
        pattern = (*pieces, text[end:], *map(eq, bottoms, tops))  # with which tops are written in place
        if (by_end := self._templates.get(pattern)) is None:
            (layer,) = read_layers(item, field, self._schema)
            if (layer.name, layer.bottoms, layer.tops) == (name, bottoms, tops) and _can_be_copied(
                layer, end
            ):
                self._templates[pattern] = {end: layer}
            return (layer,)
        if (template := by_end.get(end)) is None:
            first_end, first = next(iter(by_end.items()))
            findings = tuple([_shifted(finding, end - first_end) for finding in first.findings])
            template = by_end[end] = replace(first, findings=findings)
        parameter = replace(template.parameter, name=name, bottom=bottoms, top=tops)
        return (replace(template, parameter=parameter, entry=entry),)


def _can_be_copied(layer: Layer, names_end: int) -> bool:
    """Whether nothing but its names depends on its names. A data layer's signature has those of its tops."""
    if layer.format is Format.V0 or not layer.bottoms:
        return False
    return all(_lies_after(finding, names_end) for finding in layer.findings)


def _lies_after(finding: Finding, offset: int) -> bool:
    if finding.path and finding.path[0][0] in WIRING_KEYS:
        return False
    starts = [edit.start for fix in finding.fixes for edit in fix.edits]
    return all(start >= offset for start in (*starts, *(finding.span or ())))


def _shifted(finding: Finding, distance: int) -> Finding:
    span = finding.span and (finding.span[0] + distance, finding.span[1] + distance)
    fixes = [
        replace(fix, edits=tuple([edit.shifted(distance) for edit in fix.edits])) if fix.edits else fix
        for fix in finding.fixes
    ]
    return replace(finding, span=span, fixes=tuple(fixes))
