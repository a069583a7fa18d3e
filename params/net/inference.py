"""One layer's outcome: the checks that all types share, around the type's own shape rule."""

from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import replace

import params.net.rules  # noqa: F401 (registers the rules)
from params.net.layer import Format, Layer, guess_type
from params.net.shape_context import SHAPE_RULES, LayerInference, ShapeContext, Undecided, counted
from params.net.shapes import MAX_AXES, MAX_COUNT, Shape, clash, count, format_shape
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.forks import FORK_OF_TYPE
from params.schema.layer_type import Count, Family, LayerType
from params.schema.read_errors import LOAD_PROTO_HINT, OWN_FORK_HINT, switch_to, who_knows
from params.schema.schema import Schema, schema_of
from params.syntax.literals import shown, spell_string

# Where the rule of such a layer gives up, its weights are unknown rather than absent.
_LEARNING_FAMILIES = (Family.LEARNED, Family.NORMALIZATION, Family.RECURRENT, Family.ACTIVATION, Family.OTHER)
# These look at their bottom again after they have shaped their top.
_REREAD_AT_SET_UP = ("SPP", "Slice", "Accuracy", "InfogainLoss", "SoftmaxWithLoss", "SigmoidCrossEntropyLoss")
_HARMLESS_IN_PLACE = ("Softmax", "Power", "Debug", "Python")


def infer(
    layer: Layer,
    bottoms: tuple[Shape, ...],
    phase: Phase,
    history: Callable[[int, int], str],
    refilled: Callable[[], bool] = bool,
) -> LayerInference:
    """`history` tells how two bottoms came to differ; `refilled`, whether each pass reshapes the first."""
    context = ShapeContext(layer, bottoms, phase, history)
    unknown_tops = (None,) * len(layer.tops)
    kind = layer.type
    if layer.schema.layer_type(layer.parameter.type) is None and not layer.has_bad_wiring:
        _report_unknown_type(context)
    type_findings = tuple(context.findings)
    if kind is None or (layer.has_bad_values and not bottoms):
        return LayerInference(bottoms, unknown_tops, findings=type_findings)
    _check_blocks(context, kind)
    tops = _apply_rule(context, kind)
    remark = context.rounding.describe() if context.rounding else context.remark
    if layer.has_bad_values:
        return LayerInference(
            bottoms, unknown_tops, remark=remark, findings=type_findings, rounding=context.rounding
        )
    if tops is None:
        tops, context.reach = (), None
        if kind.family in _LEARNING_FAMILIES or kind.name not in SHAPE_RULES:
            context.weights = context.multiply_adds = None
    if layer.in_place and tops and not context.errors:
        _check_in_place(context, kind, tops, refilled)
    if not any(finding.code in ("top-count", "bottom-count") for finding in context.findings):
        _check_lists(context)
    tops = tuple(
        _within_limits(context, shape, f"top[{slot}]") for slot, shape in enumerate(tops[: len(layer.tops)])
    )
    weights = (
        None
        if context.weights is None
        else tuple(_within_limits(context, shape, "") for shape in context.weights)
    )
    return LayerInference(
        bottoms,
        tops + unknown_tops[len(tops) :],
        weights,
        context.multiply_adds,
        context.reach,
        remark,
        tuple(context.findings),
        tuple(context.fillers),
        context.rounding,
    )


def _apply_rule(context: ShapeContext, kind: LayerType) -> tuple[Shape, ...] | None:
    schema, rule = context.layer.schema, SHAPE_RULES.get(kind.name)
    fitting = _count_fits(context, "bottom", len(context.bottoms), schema.bottoms(kind))
    if not fitting or not _count_fits(context, "top", context.top_count, schema.tops(kind)) or rule is None:
        return None
    empty = next((slot for slot, shape in enumerate(context.bottoms) if shape and 0 in shape), None)
    if empty is not None and kind.name not in ("Silence", "Split"):
        message = f"{context.describe(empty)} holds no values, so nothing can be computed from it."
        context.error("empty-blob", message, f"bottom[{empty}]")
        return None
    try:
        return tuple(rule(context))
    except Undecided:
        return None


def _count_fits(context: ShapeContext, key: str, given: int, allowed: Count) -> bool:
    fewest, most = allowed
    if fewest <= given and (most is None or given <= most):
        return True
    need = f"at least {fewest}" if most is None else f"{fewest} to {most}" if fewest < most else most or "no"
    plural = "" if (most or fewest) == 1 else "s"
    extra = f"[{most}]" if most is not None and given > most else ""
    message = f"{context.layer.type_name} takes {need} {key}{plural}, but has {given or 'none'}."
    context.error(f"{key}-count", message, key + extra if given else "")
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
    fixes = switch_to(owners)
    if meant := guess_type(written, schema) if layer.format is Format.MODERN else None:
        hint = f" Did you mean {meant.word}?"
        fixes = (
            context.fix(f"Write {meant.word}", {key: spell_string(meant.word)}, certain=meant.certain),
            *fixes,
        )
    elif written in FORK_OF_TYPE and not context.mycaffe:
        hint = f" It is a layer of {FORK_OF_TYPE[written]}. {LOAD_PROTO_HINT}"
    elif owners is Dialect.MYCAFFE:
        hint = f" MyCaffe has it. {OWN_FORK_HINT}"
    elif owners:
        hint = f" It belongs to {who_knows(owners)}."
    else:
        hint = f" {OWN_FORK_HINT}" * (layer.format is Format.MODERN and not context.mycaffe)
    if not schema.proto:
        message = f"{schema.dialect.framework} has no layer type {shown(written)}.{hint}"
        context.error("unknown-type", message, key, *fixes)
    elif meant and meant.certain:  # a .proto does not list the types that its fork has
        message = f"Unless your fork adds it, there is no layer type {shown(written)}.{hint}"
        context.warn("unknown-type", message, key, replace(fixes[0], certain=False))


def _check_blocks(context: ShapeContext, kind: LayerType) -> None:
    layer = context.layer
    if layer.entry is None or kind.name == "Python":
        return
    for child in layer.entry.children:
        field = layer.schema.layer.by_key.get(child.key) if child.is_block and child.children else None
        if field and field.attribute in _foreign_blocks(layer.schema, kind.name):
            fix = context.fix(f"Remove {child.key}", {child.key: None})
            context.warn(
                "unused-block", f"{kind.name} does not read {child.key}, so it has no effect.", child.key, fix
            )


@lru_cache(maxsize=1024)
def _foreign_blocks(schema: Schema, type_name: str) -> frozenset[str]:
    """The blocks that only other types read."""
    usual = {*schema.blocks(schema.layer_types[type_name])}
    if type_name == "Softmax":
        usual.add("loss_param")  # left over in published deploy nets from the loss that it replaced
    if schema.dialect is Dialect.MYCAFFE:
        usual |= {"transform_param", "loss_param"}
    return frozenset(block for kind in schema.layer_types.values() for block in schema.blocks(kind)) - usual


def _check_in_place(
    context: ShapeContext, kind: LayerType, tops: tuple[Shape, ...], refilled: Callable[[], bool]
) -> None:
    if clash(tops[0], context.bottoms[0]):
        _check_second_pass(context, kind, tops, refilled())
    elif not (
        kind.in_place
        or kind.family is Family.ACTIVATION
        or kind.name in _HARMLESS_IN_PLACE
        or _is_product(context)
    ):
        message = f"{kind.name} overwrites its bottom while reading it, so in place its result is wrong."
        context.warn("in-place", message, "top")


def _check_second_pass(
    context: ShapeContext, kind: LayerType, tops: tuple[Shape, ...], refilled: bool
) -> None:
    """Caffe shapes a layer on setting it up and again on each pass, by when its bottom may have changed."""
    change = f"This layer works in place but turns {context.describe(0)} into {format_shape(tops[0])}"
    advice = "Give its top a name of its own."
    ending = ""
    if kind.name in _REREAD_AT_SET_UP or not (refilled or kind.name == "ArgMax"):  # it checks only once
        again = ShapeContext(
            context.layer, (tops[0], *context.bottoms[1:]), context.phase, lambda first, second: ""
        )
        second_tops = _apply_rule(again, kind)
        if again.errors or again.weights != context.weights or kind.name == "Slice":
            context.error("in-place", f"{change}, so it cannot run. {advice}", "top")
            return
        if second_tops and second_tops[0] != tops[0]:
            ending = f", and ends as {format_shape(second_tops[0])}"
    context.warn("in-place", f"{change}: the blob is overwritten while it is read{ending}. {advice}", "top")


def _is_product(context: ShapeContext) -> bool:
    eltwise = context.layer.parameter.eltwise_param
    return eltwise is not None and eltwise.operation.name == "PROD"


def _check_lists(context: ShapeContext) -> None:
    parameter = context.layer.parameter
    if parameter.propagate_down:
        context.one_each(len(parameter.propagate_down), len(context.bottoms), "propagate_down", "bottom")
    if parameter.loss_weight:
        context.one_each(len(parameter.loss_weight), context.top_count, "loss_weight", "top")
    if context.weights is None or len(parameter.param) <= len(context.weights) or context.mycaffe:
        return
    given, learned = len(parameter.param), len(context.weights)
    message = (
        f"Settings are given for {counted(given, 'learned blob')}, but this layer has {learned or 'none'}."
    )
    extra = {f"param[{index}]": None for index in reversed(range(learned, given))}
    fixes = (context.fix("Remove the extra param blocks", extra),) * (context.layer.format is Format.MODERN)
    context.error("param-count", message, f"param[{learned}]", *fixes)


def _within_limits(context: ShapeContext, shape: Shape, key: str) -> Shape:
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
