"""A net or a solver translated to another dialect. What cannot keep its meaning is refused."""

from params.net.analysis import Analysis
from params.net.checks.problems import Problem, fix_edits
from params.net.shapes import Shape, clash, format_shape
from params.net.snapshot import Snapshot
from params.rewrites.porting.conversion import Changes, Report
from params.rewrites.porting.pipeline import MYCAFFE_MARKS, RewritePipeline
from params.rewrites.porting.translation import Translation
from params.rewrites.rewrite import Rewrite
from params.rewrites.upgrade import upgrade_in, upgrade_old_layers_in
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.schema.schema import FileKind, schema_of
from params.syntax.patch import EditError

# What one reader lets pass in the layout and the other does not.
_LAYOUT_FAULTS = ("mycaffe-syntax", "byte-order-mark", "comment-cr")
_MOST_REASONS = 8


def convert(snapshot: Snapshot, target: Dialect) -> Rewrite:
    title, pipeline = f"Convert to {target.title}", RewritePipeline(snapshot)
    contained = snapshot.dialect is target or (snapshot.dialect, target) == (Dialect.CAFFE, Dialect.FORKS)
    if (contained and not snapshot.schema.proto) or snapshot.kind is FileKind.LABEL_MAP:
        _refuse(target, _signs_of_mycaffe(snapshot))
        return pipeline.finish(title, target)
    changes: Changes = {}
    if target is Dialect.MYCAFFE:
        upgrade_old_layers_in(pipeline, "MyCaffe reads only part of the old format")
        if pipeline.snapshot.node(None).find("solver_type"):
            upgrade_in(pipeline)
        changes[MYCAFFE_MARKS[snapshot.kind].key] = MYCAFFE_MARKS[snapshot.kind]
    if Dialect.MYCAFFE in (snapshot.dialect, target):
        pipeline.spread_lists()
    before, report = pipeline.snapshot, Report()
    edits = Translation(before, schema_of(target), report).edits(changes)
    _refuse(target, report.refusals)
    pipeline.apply_and_read_as(target, edits)
    pipeline.notes += report.notes
    faults = [problem for problem in pipeline.snapshot.problems if problem.code in _LAYOUT_FAULTS]
    pipeline.apply(
        {edit for p in faults for fix in p.fixes[:1] for edit in fix_edits(pipeline.snapshot, p, fix)}
    )
    _refuse(target, _new_errors(before, pipeline.snapshot, pipeline.notes))
    _refuse(target, _changed_shapes(before, pipeline.snapshot))
    return pipeline.finish(title, target)


def _refuse(target: Dialect, reasons: list[str]) -> None:
    if reasons:
        more = [f"There are {len(reasons) - _MOST_REASONS} more."] * (len(reasons) > _MOST_REASONS)
        lead = f"This cannot be converted to {target.title} with the same meaning."
        raise EditError(" ".join((lead, *reasons[:_MOST_REASONS], *more)))


def _signs_of_mycaffe(snapshot: Snapshot) -> list[str]:
    """A net whose only sign is scale_bias opens as Caffe's, and must not pass for converted."""
    for problem in snapshot.problems:
        if any(fix.dialect is Dialect.MYCAFFE for fix in problem.fixes):
            return [problem.message, "If the file is MyCaffe's, choose that as its dialect first."]
    return []


def _new_errors(before: Snapshot, after: Snapshot, notes: list[str]) -> list[str]:
    """What the target refuses and the source did not."""

    def errors(snapshot: Snapshot) -> dict[tuple[str, str], Problem]:
        return {
            (
                "" if p.layer is None else snapshot.layers[p.layer].name,
                p.code + p.message * (p.layer is None),
            ): p
            for p in snapshot.problems
            if p.severity is Severity.ERROR
        }

    reasons = []
    if found := errors(after):
        known = errors(before)
        for (name, _), problem in (pair for pair in found.items() if pair[0] not in known):
            if problem.code == "solver-setting" and not problem.path:
                notes.append('MyCaffe\'s solvers name no net. Add a line such as net: "train_val.prototxt".')
            else:
                reasons.append(f"{name}: {problem.message}" if name else problem.message)
    return reasons


def _changed_shapes(before: Snapshot, after: Snapshot) -> list[str]:
    """The first blob of each phase whose size the two frameworks work out differently."""
    reasons = []
    for old, new in ((before.analysis, after.analysis), (before.other_phase, after.other_phase)):
        earlier = _shapes(old)
        for (name, blob), shape in _shapes(new).items():
            if clash(was := earlier.get((name, blob)), shape):
                reasons.append(f"{name} would make {blob} {format_shape(shape)}, not {format_shape(was)}.")
                break
    return list(dict.fromkeys(reasons))


def _shapes(analysis: Analysis | None) -> dict[tuple[str, str], Shape]:
    return {
        (layer.name, blob): shape
        for layer, outcome in (zip(analysis.layers, analysis.outcomes, strict=True) if analysis else ())
        if outcome
        for blob, shape in zip(layer.tops, outcome.tops, strict=False)
    }
