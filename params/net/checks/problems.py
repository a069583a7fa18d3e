"""A problem is a check's finding with its place in the whole text."""

from operator import attrgetter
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
    repeats: tuple["Problem", ...] = ()  # where it stands for a fault in several places: each of them

    @property
    def occurrences(self) -> tuple["Problem", ...]:
        return self.repeats or (self,)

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
    if finding.span is not None:
        return at_span(layer, finding, finding.span, base if layer is None else net.node(layer).base)
    path, fixes = finding.path, finding.fixes
    if layer is not None and net.layers[layer].format is Format.TOP_LEVEL_INPUT:
        path, fixes = _as_top_level_path(net.node(None), path), ()
    elif layer is not None and not _is_written_as_read(net.layers[layer], path):
        fixes = ()
    start, end = _span(net.node(layer).trace(path)[0])
    return Problem(finding.severity, finding.code, finding.message, start, end, layer, path, fixes, base)


def at_span(layer: int | None, finding: Finding, span: tuple[int, int], base: int) -> Problem:
    """Make a problem of a finding that has its own `span`, which counts from the offset `base`."""
    start, end = base + span[0], base + span[1]
    return Problem(
        finding.severity, finding.code, finding.message, start, end, layer, finding.path, finding.fixes, base
    )


def fix_edits(net: LayerSource, problem: Problem, fix: Fix) -> list[TextEdit]:
    """The text edits that carry out one of a problem's fixes, in each place that the problem stands for."""
    if problem.repeats:
        return _repeated_edits(net, problem, fix.title)
    patches: dict[int | None, Patch] = {}
    for layer, path, literal in (*((problem.layer, *change) for change in fix.changes), *fix.elsewhere):
        if layer not in patches:
            patches[layer] = Patch(net.node(layer))
        if literal is None:
            patches[layer].remove(path)
        else:
            patches[layer].set(path, literal)
    edits = [edit.shifted(problem.base) for edit in fix.edits]
    return edits + [edit for patch in patches.values() for edit in patch.edits()]


def _repeated_edits(net: LayerSource, problem: Problem, title: str) -> list[TextEdit]:
    """Two places in one block can call for the same edit, or for edits that overlap. The first is made."""
    edits = (
        edit
        for place in problem.repeats
        for fix in place.fixes
        if fix.title == title
        for edit in fix_edits(net, place, fix)
    )
    kept: list[TextEdit] = []
    for edit in sorted(dict.fromkeys(edits), key=attrgetter("start")):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept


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
