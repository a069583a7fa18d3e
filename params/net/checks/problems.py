"""A problem is a check's finding with its place in the whole text."""

from typing import Protocol

from msgspec import Struct

from params.net.layer import Format, Layer
from params.schema.findings import Finding, Fix, Severity
from params.syntax.edits import TextEdit
from params.syntax.nodes import Node
from params.syntax.patch import Patch
from params.syntax.paths import FieldPath


class Problem(Struct, frozen=True):
    """An error, warning or note about the text from `start` to `end`. docs/checks.md lists the codes."""

    severity: Severity
    code: str
    message: str
    start: int
    end: int
    layer: int | None = None  # an index into the snapshot's layers
    path: FieldPath = ()  # within the layer or, without one, from the top level
    fixes: tuple[Fix, ...] = ()
    base: int = 0  # where the offsets in its fixes count from

    def __repr__(self) -> str:
        place = "" if self.layer is None else f" in layer {self.layer}"
        return f"<Problem {self.severity.value} [{self.code}]{place}: {self.message}>"


class LayerSource(Protocol):
    """Layers and where they are written: a Snapshot, or the ParsedNet within it."""

    @property
    def layers(self) -> list[Layer]: ...

    def node(self, layer: int | None) -> Node: ...


def place(net: LayerSource, layer: int | None, finding: Finding, base: int = 0) -> Problem:
    """Make a problem of a finding. Outside layers, `base` is the offset that its span counts from."""
    path, fixes = finding.path, finding.fixes
    if layer is not None and net.layers[layer].format is Format.TOP_LEVEL_INPUT:
        path, fixes = _as_top_level_path(net.node(None), path), ()
    elif layer is not None and finding.span is None and not _is_written_as_read(net.layers[layer], path):
        fixes = ()
    if finding.span is not None:
        base = base if layer is None else net.node(layer).base
        start, end = base + finding.span[0], base + finding.span[1]
    else:
        start, end = _span(net.node(layer).trace(path)[0])
    return Problem(finding.severity, finding.code, finding.message, start, end, layer, path, fixes, base)


def fix_edits(net: LayerSource, problem: Problem, fix: Fix) -> list[TextEdit]:
    """The text edits that carry out one of a problem's fixes."""
    if not fix.changes:
        return [edit.shifted(problem.base) for edit in fix.edits]
    patch = Patch(net.node(problem.layer))
    for path, literal in fix.changes:
        if literal is None:
            patch.remove(path)
        else:
            patch.set(path, literal)
    return patch.edits()


def _is_written_as_read(layer: Layer, path: FieldPath) -> bool:
    """Whether a fix that names modern, correctly spelt keys would find them in the text."""
    if layer.format is Format.V0 and path and path[0][0] not in ("bottom", "top"):
        return False
    return not any(
        finding.code == "unknown-field" and any(fix.certain and fix.edits for fix in finding.fixes)
        for finding in layer.findings
    )


def _as_top_level_path(root: Node, path: FieldPath) -> FieldPath:
    """Map a path in the Input layer that Caffe makes of the top-level input fields back to those fields."""
    if len(path) < 3:
        return (("input", path[-1][1] if path else None),)
    blob, dim = path[1][1] or 0, path[2][1] or 0
    if root.find("input_shape"):
        return ("input_shape", blob), ("dim", dim)
    return (("input_dim", 4 * blob + dim),)


def _span(node: Node) -> tuple[int, int]:
    """What to underline: a value with its key, or the start of a block."""
    if node.parent is None:
        return 0, 0
    if node.literal is not None:
        return node.start, node.end
    return node.start, node.start + (1 if node.in_list else len(node.key))
