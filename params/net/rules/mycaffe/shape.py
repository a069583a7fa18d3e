"""MyCaffe's layers that join, pick from or reorder their bottoms."""

from params.net.rules.mycaffe.parts import (
    add_multiply_adds,
    needed,
    require_count,
    warn_of_misfit,
)
from params.net.shape_context import ShapeContext, ShapesUnknown, mycaffe_rule, shape_rule
from params.net.shapes import (
    MAX_AXES,
    Dims,
    Shape,
    Size,
    count,
    shapes_conflict,
    sizes_conflict,
    without_last_ones,
)
from params.schema.declarations.arrangement import EltwiseOp, EltwiseParameter
from params.schema.declarations.mycaffe.fusion import ReshapeTemporalParameter, TemporalMode
from params.schema.declarations.mycaffe.shape import (
    GatherParameter,
    GramParameter,
    MergeParameter,
    OneHotParameter,
    SqueezeParameter,
    TransposeParameter,
)
from params.wording import counted


@mycaffe_rule("Eltwise")
def elementwise(context: ShapeContext) -> list[Shape]:
    settings = context.settings(EltwiseParameter)
    _check_coefficients(context, settings)
    first, last = context.bottoms[0], len(context.bottoms) - 1
    if settings.allow_single_batch_input:
        require_count(context, "bottom", (2,), "With allow_single_batch_input")
    if count(context.bottoms[1]) == 1:
        require_count(context, "bottom", (2,), "With a single value as its second bottom")
    for index, other in enumerate(context.bottoms[1:], 1):
        if first is None or other is None:
            continue
        if settings.coeff_blob and index == last:
            if not other or shapes_conflict(other, (last, *first[: len(other) - 1])):
                context.mismatch(0, index, f"do not fit: the coefficients must be {last} × the first sizes")
        elif last == 1 and all(size in (1, None) for size in other):
            continue  # a single value is spread over all
        elif settings.allow_single_batch_input:
            batch, *item = context.padded_to_four(index)
            if sizes_conflict(batch, 1) or sizes_conflict(count(item), count(context.at_least(1)[1:])):
                context.mismatch(0, index, "do not fit: the second must be one batch item of the first")
        elif last == 1 and other == (1, *first[1:]) and sizes_conflict(first[0], 1):
            key = ".allow_single_batch_input"
            message = f"{context.describe(1)} is one batch item, and {context.describe(0)} has {first[0]}."
            fix = context.fix("Allow a single batch item", {key: "true"})
            context.error("shape-mismatch", f"{message} That needs allow_single_batch_input.", key, fix)
        elif _differ_but_for_a_last_one(first, other):
            context.mismatch(0, index, "must have the same shape")
            return [None]
    return [first]


def _check_coefficients(context: ShapeContext, settings: EltwiseParameter) -> None:
    name, sums = settings.operation.name, settings.operation in (EltwiseOp.SUM, EltwiseOp.SUB)
    if settings.coeff_blob and not sums:
        context.error("needless-coeff", f"{name} takes no coeff_blob.", ".coeff_blob")
    if settings.coeff and (settings.coeff_blob or not sums):
        message = "MyCaffe takes coeff only for SUM and SUB, and not beside coeff_blob."
        context.error("needless-coeff", message, ".coeff", context.fix("Remove coeff", {".coeff": None}))
    elif settings.coeff:
        context.check_list_length(len(settings.coeff), len(context.bottoms), ".coeff", "bottom")


def _differ_but_for_a_last_one(first: Dims, second: Dims) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return shapes_conflict(shorter, longer) and shapes_conflict((*shorter, 1), longer)


@shape_rule("Transpose")
def transpose(context: ShapeContext) -> list[Shape]:
    order = context.settings(TransposeParameter).dim
    context.receptive_field = None
    context.forbid_in_place()
    if not order or not all(0 <= axis < len(order) for axis in order):
        context.refuse(
            "bad-axis", "Give dim once for each axis, in the new order and counted from 0.", ".dim"
        )
    if len(set(order)) < len(order):
        warn_of_misfit(context, "dim names an axis twice.", ".dim")
    dims = (None,) * len(order) if context.bottoms[0] is None else context.dims()
    if len(dims) < len(order) or any(sizes_conflict(size, 1) for size in dims[len(order) :]):
        message = f"dim orders {counted(len(order), 'axis')}, but {context.describe(0)} has {len(dims)}."
        context.refuse("axis-count", message, ".dim")
    return [tuple(dims[axis] for axis in order)]


@shape_rule("Squeeze")
def squeeze(context: ShapeContext) -> list[Shape]:
    listed = context.settings(SqueezeParameter).dim
    context.receptive_field = None
    # MyCaffe pairs the list with the axes of size 1, in order, and drops an axis only if its pair names it.
    kept: list[Size] = []
    pending = list(listed)
    for axis, size in enumerate(context.dims()):
        if size is None and (not listed or axis in listed):
            raise ShapesUnknown
        named = size == 1 and pending and pending.pop(0) == axis
        if not (named or (size == 1 and not listed)):
            kept.append(size)
    if listed and len(kept) > len(context.dims()) - len(listed):
        message = f"Not all these axes go: dim must list the first axes of size 1 in {context.describe(0)}."
        context.warn("ignored-key", message, ".dim")
    return [tuple(kept)]


@shape_rule("Unsqueeze")
def unsqueeze(context: ShapeContext) -> list[Shape]:
    axes = sorted(context.settings(SqueezeParameter).dim)
    context.receptive_field = None
    if axes and axes[0] < 0:
        context.refuse("bad-axis", "Unsqueeze counts axes from the front only.", ".dim")
    dims = list(context.dims())
    for axis in axes:
        dims.insert(axis, 1)
    return [tuple(dims)]


@shape_rule("Gather")
def gather(context: ShapeContext) -> list[Shape]:
    axis = context.axis(context.settings(GatherParameter).axis)
    context.receptive_field = None
    if axis > 1:
        context.refuse("bad-axis", "Gather picks along axis 0 or 1 only.", ".axis")
    dims, indices = context.dims(), context.dims(1)
    picks = without_last_ones(indices)
    top = (*picks, count(dims[1:])) if axis == 0 else (dims[0], *picks)
    return [top + (1,) * (len(indices) - len(top))]


@shape_rule("Merge")
def merge(context: ShapeContext) -> list[Shape]:
    settings = context.settings(MergeParameter)
    context.receptive_field = None
    needed(context, settings.copy_count, ".copy_count")
    steps = needed(context, settings.copy_dim1, ".copy_dim1") + needed(
        context, settings.copy_dim2, ".copy_dim2"
    )
    axes = min(len(context.at_least(2)), len(context.at_least(2, 1)))
    if any(sizes_conflict(size, 1) for bottom in (0, 1) for size in context.dims(bottom)[axes:]):
        context.mismatch(0, 1, "cannot be merged: they differ in their number of axes")
        raise ShapesUnknown
    first, second = context.dims()[:axes], context.dims(1)[:axes]
    for number, dims in enumerate((first, second), 1):
        for key in (f"src_start_idx{number}", f"dst_start_idx{number}"):
            if dims[0] and getattr(settings, key) < -dims[0]:
                message = f"{key} lies before the first step of {context.describe(number - 1)}."
                context.error("bad-value", message, f".{key}")
    rest: Dims = (1,) * (axes - 2)
    if settings.dst_spatialdim > 0:
        rest = (settings.dst_spatialdim, *rest)[: axes - 2]
    elif settings.spatialdim_copy_count <= 0:
        rest = first[2:]
        if shapes_conflict(rest, second[2:]):
            context.mismatch(0, 1, "cannot be merged: they differ after axis 1")
    return [(steps, first[1], *rest)]


@shape_rule("Copy")
def copy(context: ShapeContext) -> list[Shape]:
    if sizes_conflict(*map(count, context.bottoms)):
        context.mismatch(0, 1, "must hold the same number of values")
    return []


@shape_rule("OneHot")
def one_hot(context: ShapeContext) -> list[Shape]:
    settings = context.settings(OneHotParameter)
    context.receptive_field = None
    buckets, axis = context.positive(settings.num_output, ".num_output"), context.axis(settings.axis)
    dims = context.dims()
    if sizes_conflict(count(dims[axis:]), 1):
        message = f"OneHot spreads single values, so from axis {axis} on {context.describe(0)} must be 1."
        context.refuse("shape-mismatch", message, ".axis")
    axes = max(len(dims), min(settings.min_axes, MAX_AXES + 1))
    return [(*dims[:axis], buckets) + (1,) * (axes - axis - 1)]


@shape_rule("Gram")
def gram(context: ShapeContext) -> list[Shape]:
    settings = context.settings(GramParameter)
    context.receptive_field = None
    for key in ("alpha", "beta"):
        if not getattr(settings, key) > 0:
            context.error("bad-value", f"{key} must be above 0.", f".{key}")
    dims, axis = context.dims(), context.axis(settings.axis)
    if axis == 0:
        context.refuse("bad-axis", "Gram needs an axis of channels before this one.", ".axis")
    add_multiply_adds(context, *dims, dims[axis - 1])
    return [(*dims[:axis], dims[axis - 1])]


def _stacked(dims: Dims) -> Dims:
    return count(dims[:2]), count(dims[2:])


def _repeat_count(settings: ReshapeTemporalParameter, steps: Size) -> Size:
    """How often the second bottom is repeated."""
    return steps if settings.forced_repeat_count < 0 else settings.forced_repeat_count


@shape_rule("ReshapeTemporal")
def reshape_temporal(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ReshapeTemporalParameter)
    context.receptive_field = None
    if settings.mode is not TemporalMode.BEFORE:
        return _unstacked(context, settings)
    dims = context.at_least(2)
    if len(context.bottoms) == 1:
        return [_stacked(dims)]
    require_count(context, "top", (2, 3), "With 2 bottoms")
    if context.bottoms[1] is None:
        return [_stacked(dims), (None, None)]
    other, repeats = context.at_least(2, 1), _repeat_count(settings, dims[1])
    return [_stacked(dims), _stacked(other if repeats == 0 else (dims[0], repeats, other[1]))]


def _stacking(context: ShapeContext, bottom: int) -> tuple[ReshapeTemporalParameter, Dims] | None:
    """The settings of the layer that stacked a bottom's steps along the batch, and that batch and steps."""
    for layer, bottoms in context.lineage(bottom):
        if layer.type is context.layer.type:
            settings = layer.settings(ReshapeTemporalParameter)
            if settings.mode is TemporalMode.BEFORE:
                return settings, (*(bottoms[0] or ()), None, None)[:2]
    return None


def _unstacked(context: ShapeContext, settings: ReshapeTemporalParameter) -> list[Shape]:
    gives_weights = settings.enable_weight_output and len(context.bottoms) > 1
    fewest = 1 + settings.enable_clip_output + gives_weights
    require_count(context, "top", tuple(range(fewest, 4)), "With these outputs enabled")
    _, (batch, steps) = _stacking(context, 0) or (None, (None, None))

    def width(bottom: int) -> Size:
        values, rows = count(shape := context.bottoms[bottom]), count((batch, steps))
        return values // rows if values and rows else count(shape and shape[1:])

    tops: list[Shape] = [(batch, steps, width(0))]
    if settings.enable_clip_output:
        tops.append((batch, steps))
    if gives_weights and (stacking := _stacking(context, 1)):
        before, (_, repeats) = stacking
        tops.append((batch, repeats, width(1)) if before.forced_repeat_count < 0 else (batch, width(1)))
    return tops
