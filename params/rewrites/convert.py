"""Converting a net or a solver to another dialect."""

from collections.abc import Iterator

from params.net.analysis import Analysis
from params.net.change import Rewrite
from params.net.checks.problems import Problem, fix_edits
from params.net.layer import Layer
from params.net.shapes import Shape, format_shape, shapes_conflict, without_last_ones
from params.net.snapshot import Snapshot
from params.net.state import State
from params.rewrites.arguments import takes_net
from params.rewrites.porting.conversion import Changes, Report
from params.rewrites.porting.pipeline import MYCAFFE_MARKERS, RewritePipeline
from params.rewrites.porting.translation import Translation
from params.rewrites.upgrade import upgrade_in, upgrade_old_layers_in
from params.rewrites.weight_changes import converting_weights
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect, as_dialect
from params.schema.findings import Severity
from params.schema.schema import FileKind, schema_of
from params.syntax.edits import TextEdit
from params.syntax.patch import EditError

# Problems of layout that one framework's parser accepts and the other's does not.
_LAYOUT_CODES = ("mycaffe-syntax", "byte-order-mark", "comment-cr")
_MAX_REASONS = 8
_MAX_STATES = 32


@takes_net
def convert(snapshot: Snapshot, dialect: Dialect | str) -> Rewrite:
    """Translate a net or a solver to another dialect. Raises EditError if its meaning would change."""
    target = as_dialect(dialect)
    title, pipeline = f"Convert to {target.title}", RewritePipeline(snapshot)
    already_valid = snapshot.dialect is target or (snapshot.dialect, target) == (Dialect.CAFFE, Dialect.FORKS)
    if (already_valid and not snapshot.schema.proto) or snapshot.kind is FileKind.LABEL_MAP:
        _refuse_if_any(target, _signs_of_mycaffe(snapshot))
        return pipeline.finish(title, target)
    changes: Changes = {}
    if target is Dialect.MYCAFFE:
        upgrade_old_layers_in(pipeline, "MyCaffe reads only part of the old format")
        if pipeline.snapshot.node(None).find("solver_type"):
            upgrade_in(pipeline)
        changes[MYCAFFE_MARKERS[snapshot.kind].key] = MYCAFFE_MARKERS[snapshot.kind]
    if Dialect.MYCAFFE in (snapshot.dialect, target):
        pipeline.spread_lists()
    before, report = pipeline.snapshot, Report()
    edits = Translation(before, schema_of(target), report).edits(changes)
    _refuse_if_any(target, report.refusals)
    pipeline.apply_and_read_as(target, edits)
    pipeline.notes += report.notes
    _apply_fixes(pipeline, _LAYOUT_CODES, pipeline.snapshot.state)
    reasons = []
    for state in _states(before):
        if target is Dialect.MYCAFFE and _apply_fixes(pipeline, ("cudnn-limit",), state):
            pipeline.notes.append("Set engine: CAFFE in layers that MyCaffe cannot run on cuDNN.")
        reasons += _new_errors(_in_state(before, state), _in_state(pipeline.snapshot, state), pipeline.notes)
    _refuse_if_any(target, list(dict.fromkeys(reasons)))
    _refuse_if_any(target, _changed_shapes(before, pipeline.snapshot))
    return pipeline.finish(title, target).with_weights(*converting_weights(snapshot, pipeline.snapshot))


def _states(snapshot: Snapshot) -> list[State]:
    """The chosen state, and others that between them bring every layer into the net."""
    chosen = snapshot.state
    states = [chosen]
    for index in snapshot.contents.layer_index.with_rules:
        parameter = snapshot.layers[index].parameter
        for rule in parameter.include + parameter.exclude:
            level = next((n for n in (rule.min_level, rule.max_level) if n is not None), chosen.level)
            states += (
                State(phase, level, rule.stage or chosen.stages) for phase in (Phase.TEST, Phase.TRAIN)
            )
    return list(dict.fromkeys(states))[:_MAX_STATES]


def _in_state(snapshot: Snapshot, state: State) -> Snapshot:
    return snapshot if state == snapshot.state else snapshot.viewed(state=state)


def _apply_fixes(pipeline: RewritePipeline, codes: tuple[str, ...], state: State) -> bool:
    """Apply the first fix of each problem with one of these codes, and return whether there was any."""
    snapshot = _in_state(pipeline.snapshot, state)
    problems = (problem for problem in snapshot.problems if problem.code in codes and problem.fixes)
    edits = {edit for problem in problems for edit in fix_edits(snapshot, problem, problem.fixes[0])}
    apart: list[TextEdit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if not apart or edit.start >= apart[-1].end:
            apart.append(edit)
    pipeline.apply(apart)
    if len(apart) < len(edits):  # an edit that overlaps another waits for the next round
        _apply_fixes(pipeline, codes, state)
    return bool(edits)


def _refuse_if_any(target: Dialect, reasons: list[str]) -> None:
    if reasons:
        sentences = [f"Cannot convert to {target.title} without changing the meaning."]
        sentences += reasons[:_MAX_REASONS]
        if len(reasons) > _MAX_REASONS:
            sentences.append(f"There are {len(reasons) - _MAX_REASONS} more reasons.")
        raise EditError(" ".join(sentences))


def _signs_of_mycaffe(snapshot: Snapshot) -> list[str]:
    """Reasons to refuse a file that was opened as Caffe but has MyCaffe settings, such as color_order."""
    for problem in snapshot.problems:
        if any(fix.dialect is Dialect.MYCAFFE for fix in problem.fixes):
            return [problem.message, "If this is a MyCaffe file, set its dialect to MyCaffe first."]
    return []


def _new_errors(before: Snapshot, after: Snapshot, notes: list[str]) -> list[str]:
    """Messages for the errors that the converted file has and the original did not."""

    def errors(snapshot: Snapshot) -> dict[tuple[str, str], Problem]:
        found = {}
        for problem in snapshot.problems:
            if problem.severity is not Severity.ERROR:
                continue
            if problem.layer is None:
                found["", problem.code + problem.message] = problem
            else:
                found[_written_name(snapshot.layers[problem.layer]), problem.code] = problem
        return found

    reasons = []
    if found := errors(after):
        known = errors(before)
        for (name, _), problem in (pair for pair in found.items() if pair[0] not in known):
            if problem.code == "solver-setting" and not problem.path:
                notes.append('MyCaffe\'s solvers name no net. Add a line such as net: "train_val.prototxt".')
            else:
                reasons.append(f"{name}: {problem.message}" if name else problem.message)
    return reasons


def _written_name(layer: Layer) -> str:
    """Empty for a layer without a name, which only MyCaffe names after its type."""
    is_nameless = layer.entry and all(child.key not in ("name", "layer") for child in layer.entry.children)
    return "" if is_nameless else layer.name


def _changed_shapes(before: Snapshot, after: Snapshot) -> list[str]:
    """A message for the first blob, in each phase, whose shape the conversion would change."""
    reasons = []
    for old, new in ((before.analysis, after.analysis), (before.other_phase, after.other_phase)):
        earlier = {(_written_name(layer), blob): shape for layer, blob, shape in _tops(old)}
        labels: set[str] = set()  # MyCaffe gives these last axes of size 1, which change no value
        for layer, blob, shape in _tops(new):
            if not shapes_conflict(was := earlier.get((_written_name(layer), blob)), shape):
                continue
            is_label = layer.traits.has_label_tops or not labels.isdisjoint(layer.bottoms)
            if not is_label or shapes_conflict(without_last_ones(was or ()), without_last_ones(shape or ())):
                reasons.append(
                    f"{layer.name} would make {blob} {format_shape(shape)}, not {format_shape(was)}."
                )
                break
            labels.add(blob)
    return list(dict.fromkeys(reasons))


def _tops(analysis: Analysis | None) -> Iterator[tuple[Layer, str, Shape]]:
    for layer, outcome in zip(analysis.layers, analysis.outcomes, strict=True) if analysis else ():
        for blob, shape in zip(layer.tops, outcome.tops if outcome else (), strict=False):
            yield layer, blob, shape
