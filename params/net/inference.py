"""Inferring one layer: its type's shape rule, with the checks that decide whether the result stands."""

from collections.abc import Callable

from msgspec.structs import replace

import params.net.rules  # noqa: F401 (registers the rules)
from params.net.layer import Format, Layer
from params.net.layer_reading import guess_type
from params.net.shape_context import (
    LAYER_CHECKS,
    MYCAFFE_RULES,
    SHAPE_RULES,
    LayerInference,
    Lineage,
    ShapeContext,
    ShapeRule,
    ShapesUnknown,
)
from params.net.shapes import MAX_AXES, MAX_COUNT, Shape, count, format_shape, shapes_conflict
from params.net.unknown_parts import allowing_for_fork, tops_in_place, without_rule
from params.problem_codes import declare_codes
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.dialect_hints import (
    LOAD_PROTO_HINT,
    OWN_FORK_HINT,
    describe_dialects,
    switch_dialect_fixes,
)
from params.schema.forks import FORK_OF_TYPE
from params.schema.layer_type import Count, LayerType
from params.schema.schema import schema_of
from params.syntax.literals import shown, spell_string

declare_codes(
    "Layers",
    {
        "bottom-count": "A layer has too few or too many bottoms.",
        "in-place": "A layer works in place, but cannot do so correctly.",
        "top-count": "A layer has too few or too many tops.",
        "unknown-type": "A layer has no type, or one that the dialect does not have.",
    },
)
declare_codes(
    "Shapes",
    {
        "empty-blob": "A blob holds no values.",
        "too-large": "A blob has more axes or values than Caffe allows.",
    },
)


def infer(
    layer: Layer,
    bottoms: tuple[Shape, ...],
    phase: Phase,
    explain_mismatch: Callable[[int, int], str] | None = None,
    bottom_is_reshaped: Callable[[], bool] = lambda: False,
    lineage: Callable[[int], Lineage] | None = None,
) -> LayerInference:
    """Work out a layer's shapes, costs and findings from the shapes of its bottoms.

    The callbacks answer questions about the net around it. `explain_mismatch` says how two bottoms came to
    differ, `bottom_is_reshaped` whether each pass gives the first bottom its original shape again, and
    `lineage` which layers a bottom comes through.
    """
    context = ShapeContext(layer, bottoms, phase, explain_mismatch, lineage)
    layer_type = layer.type
    if layer.schema.layer_type(layer.parameter.type) is None and not layer.has_bad_wiring:
        _report_unknown_type(context)
    type_findings = tuple(context.findings)
    if layer_type is None or (layer.has_bad_values and not bottoms):
        return without_rule(layer, bottoms, type_findings)
    tops = _apply_rule(context, layer_type)
    if layer.has_bad_values:
        return replace(without_rule(layer, bottoms, type_findings), rounding=context.rounding)
    if tops is None:
        tops, context.receptive_field = (), None
        if layer_type.has_weights or layer_type.name not in SHAPE_RULES:
            context.weights = context.multiply_adds = None
    if layer.in_place and tops and not context.errors:
        _check_in_place(context, layer_type, tops, bottom_is_reshaped)
    for check in LAYER_CHECKS:
        check(context)
    tops = tuple(
        _within_limits(context, shape, f"top[{slot}]") for slot, shape in enumerate(tops[: len(layer.tops)])
    )
    weights = (
        None
        if context.weights is None
        else tuple(_within_limits(context, shape, "") for shape in context.weights)
    )
    other_tops = tops_in_place(layer, bottoms) if layer_type.runs_user_code else (None,) * len(layer.tops)
    outcome = LayerInference(
        bottoms,
        tops + other_tops[len(tops) :],
        weights,
        context.multiply_adds,
        context.receptive_field,
        tuple(context.findings),
        tuple(context.fillers),
        context.rounding,
        context.reads_lineage,
    )
    return allowing_for_fork(layer, outcome) if layer.findings or layer.schema.proto else outcome


def _rule_for(layer_type: LayerType, mycaffe: bool) -> ShapeRule | None:
    name = layer_type.name
    if mycaffe or (name not in SHAPE_RULES and Dialect.MYCAFFE in layer_type.known_to):
        import params.net.rules.mycaffe  # noqa: F401 (registers rules that a Caffe net does not need)
    if mycaffe and name in MYCAFFE_RULES:
        return MYCAFFE_RULES[name]
    return SHAPE_RULES.get(name)


def _apply_rule(context: ShapeContext, layer_type: LayerType) -> tuple[Shape, ...] | None:
    """The shapes of the tops; None if they cannot be told."""
    schema, rule = context.layer.schema, _rule_for(layer_type, context.mycaffe)
    if not _count_fits(context, "bottom", len(context.bottoms), schema.bottoms(layer_type), "bottom-count"):
        return None
    if (
        not _count_fits(context, "top", context.top_count, schema.tops(layer_type), "top-count")
        or rule is None
    ):
        return None
    empty = next((slot for slot, shape in enumerate(context.bottoms) if shape and 0 in shape), None)
    if empty is not None and not (layer_type.discards_bottoms or layer_type.copies_bottom):
        message = f"{context.describe(empty)} holds no values, so nothing can be computed from it."
        context.error("empty-blob", message, f"bottom[{empty}]")
        return None
    try:
        return tuple(rule(context))
    except ShapesUnknown:
        return None


def _count_fits(context: ShapeContext, key: str, given: int, allowed: Count, code: str) -> bool:
    """Whether the layer has an allowed number of bottoms or tops; if not, that is reported."""
    fewest, most = allowed
    if fewest <= given and (most is None or given <= most):
        return True
    if most is None:
        need = f"at least {fewest}"
    elif fewest < most:
        need = f"{fewest} to {most}"
    else:
        need = str(most or "no")
    noun = key if (most or fewest) == 1 else f"{key}s"
    path = key if given else ""
    if most is not None and given > most:
        path = f"{key}[{most}]"
    context.error(code, f"{context.layer.type_name} takes {need} {noun}, but has {given or 'none'}.", path)
    return False


def _report_unknown_type(context: ShapeContext) -> None:
    layer, written, schema = context.layer, context.layer.parameter.type, context.layer.schema
    if not written:
        if not layer.has_bad_values:
            context.error("unknown-type", "This layer has no type.")
        return
    key = "layer.type" if layer.format is Format.V0 else "type"
    others = (dialect for dialect in Dialect if dialect is not schema.dialect)
    owners = Dialect(sum(dialect.value for dialect in others if schema_of(dialect).layer_type(written)))
    fixes = switch_dialect_fixes(owners)
    meant = guess_type(written, schema) if layer.format is Format.MODERN else None
    if meant:
        hint = f" Did you mean {meant.word}?"
        fixes = (
            context.fix(f"Change to {meant.word}", {key: spell_string(meant.word)}, certain=meant.certain),
            *fixes,
        )
    elif written in FORK_OF_TYPE and not context.mycaffe and Dialect.FORKS not in owners:
        hint = f" It is a layer of {FORK_OF_TYPE[written]}. {LOAD_PROTO_HINT}"
    elif owners is Dialect.MYCAFFE:
        hint = f" MyCaffe has it. {OWN_FORK_HINT}"
    elif owners:
        hint = f" It belongs to {describe_dialects(owners)}."
    elif layer.format is Format.MODERN and not context.mycaffe:
        hint = f" {OWN_FORK_HINT}"
    else:
        hint = ""
    if not schema.proto:
        message = f"{schema.dialect.framework} has no layer type {shown(written)}.{hint}"
        context.error("unknown-type", message, key, *fixes)
    elif meant and meant.certain:  # a .proto does not list the types that its fork has
        message = f"Unless your fork adds it, there is no layer type {shown(written)}.{hint}"
        context.warn("unknown-type", message, key, replace(fixes[0], certain=False))


def _check_in_place(
    context: ShapeContext,
    layer_type: LayerType,
    tops: tuple[Shape, ...],
    bottom_is_reshaped: Callable[[], bool],
) -> None:
    if shapes_conflict(tops[0], context.bottoms[0]):
        _check_second_pass(context, layer_type, tops, bottom_is_reshaped())
    elif not (
        layer_type.in_place
        or layer_type.is_activation
        or layer_type.tolerates_in_place
        or _is_product(context)
    ):
        message = (
            f"{layer_type.name} overwrites its bottom while reading it, so in place its result is wrong."
        )
        context.warn("in-place", message, "top")


def _check_second_pass(
    context: ShapeContext, layer_type: LayerType, tops: tuple[Shape, ...], bottom_is_reshaped: bool
) -> None:
    """Check a layer that changes its blob's shape in place.

    Caffe shapes a layer at set-up and again on each pass, by when the bottom may have the top's shape.
    """
    change = f"This layer works in place but turns {context.describe(0)} into {format_shape(tops[0])}"
    advice = "Give its top a name of its own."
    ending = ""
    if layer_type.rereads_bottom or not (bottom_is_reshaped or layer_type.checks_bottom_once):
        again = ShapeContext(context.layer, (tops[0], *context.bottoms[1:]), context.phase)
        second_tops = _apply_rule(again, layer_type)
        if again.errors or again.weights != context.weights or layer_type.cannot_resize_in_place:
            context.error("in-place", f"{change}, so it cannot run. {advice}", "top")
            return
        if second_tops and second_tops[0] != tops[0]:
            ending = f", and ends as {format_shape(second_tops[0])}"
    context.warn("in-place", f"{change}: the blob is overwritten while it is read{ending}. {advice}", "top")


def _is_product(context: ShapeContext) -> bool:
    eltwise = context.layer.parameter.eltwise_param
    return eltwise is not None and eltwise.operation.name == "PROD"


def _within_limits(context: ShapeContext, shape: Shape, key: str) -> Shape:
    """The shape, or None after reporting that Caffe cannot hold it. `key` is empty for a learned blob."""
    if shape is None:
        return None
    what = "The output" if key else "A learned blob"
    if len(shape) > MAX_AXES:
        context.error("too-large", f"{what} would have {len(shape)} axes; Caffe allows {MAX_AXES}.", key)
    elif (values := count(shape) or 0) > MAX_COUNT:
        context.error(
            "too-large",
            f"{what} would be {format_shape(shape)}, or {values:,} values; Caffe allows {MAX_COUNT:,}.",
            key,
        )
    else:
        return shape
    return None
