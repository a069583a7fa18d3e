"""Layers that join, split, rearrange or combine blobs."""

from itertools import pairwise
from math import prod

from params.net.rules.convolution import checked_window, convolved_sizes
from params.net.shape_context import ShapeContext, ShapesUnknown, shape_rule
from params.net.shapes import (
    MAX_AXES,
    Dims,
    Shape,
    Size,
    count,
    format_shape,
    merged,
    shapes_conflict,
    sizes_conflict,
    total,
)
from params.schema.declarations.arrangement import (
    ArgMaxParameter,
    ConcatParameter,
    EltwiseOp,
    EltwiseParameter,
    FlattenParameter,
    PermuteParameter,
    ReductionParameter,
    ReshapeParameter,
    ShuffleChannelParameter,
    SliceParameter,
    TileParameter,
)
from params.schema.declarations.fork_layers import ReverseParameter
from params.schema.declarations.kernel import ConvolutionParameter


def _with_size(dims: Dims, axis: int, size: Size) -> Dims:
    return (*dims[:axis], size, *dims[axis + 1 :])


def chosen_axis(axis: int | None, old_axis: int | None) -> int:
    """The axis of a Concat or Slice. `old_axis` is the deprecated concat_dim or slice_dim, which wins."""
    if old_axis is not None:
        return old_axis
    return 1 if axis is None else axis


def old_slice_axis(settings: SliceParameter, mycaffe: bool) -> int | None:
    """The deprecated slice_dim, or None if it is unset. MyCaffe writes 0 to mean unset."""
    return (settings.slice_dim or None) if mycaffe else settings.slice_dim


def _checked_axis(
    context: ShapeContext, axis: int | None, old_axis: int | None, old_key: str, bottom: int = 0
) -> int:
    if axis is not None and old_axis is not None and not context.mycaffe:
        context.refuse(
            "both-forms",
            f"Give axis or the older {old_key}, not both.",
            f".{old_key}",
            context.fix(f"Remove {old_key}", {f".{old_key}": None}, certain=axis == old_axis),
        )
    return context.axis(chosen_axis(axis, old_axis), ".axis" if old_axis is None else f".{old_key}", bottom)


@shape_rule("Concat")
def concat(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ConcatParameter)
    first = next((index for index, shape in enumerate(context.bottoms) if shape is not None), 0)
    axis = _checked_axis(context, settings.axis, settings.concat_dim, "concat_dim", first)
    common: Shape = _with_size(context.dims(first), axis, None)
    for index, shape in enumerate(context.bottoms):
        if shape is None:
            continue
        if len(shape) != len(context.dims(first)):
            context.mismatch(first, index, "cannot be joined: they differ in their number of axes")
            raise ShapesUnknown
        if shapes_conflict(common, _with_size(shape, axis, None)):
            context.mismatch(
                first, index, f"cannot be joined along axis {axis}: all their other sizes must match"
            )
            return [merged(common, _with_size(shape, axis, None))]
        common = merged(common, _with_size(shape, axis, None))
    return [
        _with_size(common or (), axis, total(shape[axis] if shape else None for shape in context.bottoms))
    ]


@shape_rule("Slice")
def slices(context: ShapeContext) -> list[Shape]:
    settings = context.settings(SliceParameter)
    points, tops = settings.slice_point, context.top_count
    if points and len(points) != tops - 1:
        context.refuse(
            "list-length",
            f"{len(points)} slice points make {len(points) + 1} pieces, but there are {tops} tops.",
            ".slice_point",
        )
    if any(later <= earlier for earlier, later in pairwise((0, *points))):
        context.refuse(
            "bad-slice", "Each slice_point must be above 0 and above the one before it.", ".slice_point"
        )
    axis = _checked_axis(context, settings.axis, old_slice_axis(settings, context.mycaffe), "slice_dim")
    size = context.dims()[axis]
    if context.mycaffe and settings.slice_dim and count(context.dims()[axis:]) == 1:
        message = (
            f"MyCaffe overlooks the last axes of size 1 in {context.describe(0)} for slice_dim. Use axis."
        )
        context.error("bad-axis", message, ".slice_dim")
    pieces: list[Size] = [size and size // tops] * tops
    if points:
        pieces = [*(later - earlier for earlier, later in pairwise((0, *points))), size and size - points[-1]]
        if size and points[-1] >= size:
            # MyCaffe builds an empty last piece, and only a reader fails.
            builds = context.mycaffe and points[-1] == size >= tops
            report = context.warn if builds else context.error
            report(
                "bad-slice",
                f"slice_point {points[-1]} must be less than {size}, "
                f"the size of axis {axis} of {context.describe(0)}.",
                f".slice_point[{len(points) - 1}]",
            )
            pieces[-1] = 0 if builds else None
    elif size and size % tops:
        context.error(
            "bad-slice",
            f"Axis {axis} of {context.describe(0)} has size {size}, which does not split evenly "
            f"among {tops} tops. Add slice points.",
            "top",
        )
        pieces = [None] * tops
    return [_with_size(context.dims(), axis, piece) for piece in pieces]


@shape_rule("Reshape")
def reshape(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ReshapeParameter)
    wanted = settings.shape.dim if settings.shape else ()
    context.receptive_field = None
    context.forbid_in_place()
    if wanted.count(-1) > 1 or any(size < -1 for size in wanted):
        context.refuse(
            "bad-reshape", "The new shape can contain −1 at most once, and no other negative size.", ".shape"
        )
    if context.bottoms[0] is None and (settings.axis, settings.num_axes) == (0, -1):
        return [tuple(size if size > 0 else None for size in wanted)]
    dims = context.dims()
    start = settings.axis if settings.axis >= 0 else len(dims) + settings.axis + 1
    end = len(dims) if settings.num_axes == -1 else start + settings.num_axes
    if not 0 <= start <= end <= len(dims):
        context.refuse(
            "bad-axis",
            f"axis {settings.axis} and num_axes {settings.num_axes} "
            f"are out of range for {context.describe(0)}.",
            ".axis",
        )
    if 0 in wanted[len(dims) - start :]:
        context.refuse(
            "bad-reshape",
            f"A 0 copies the size at its position, but {context.describe(0)} has too few axes.",
            ".shape",
        )
    # Copied sizes cancel out, so an unknown batch leaves the rest known.
    copied = {start + index for index, size in enumerate(wanted) if size == 0}
    kept = [size for index, size in enumerate(dims) if start <= index < end and index not in copied]
    fixed = count(
        [*(size for size in wanted if size > 0), *(dims[index] for index in copied if index >= end)]
    )
    values = count(kept)
    inferred = values // fixed if values and fixed and values % fixed == 0 else None
    new: list[Size] = []
    for index, size in enumerate(wanted):
        if size == 0:
            new.append(dims[start + index])
        else:
            new.append(inferred if size == -1 else size)
    if values and fixed and (inferred is None if -1 in wanted else values != fixed):
        asked = format_shape(
            (*dims[:start], *(-1 if w == -1 else n for w, n in zip(wanted, new, strict=True)), *dims[end:])
        )
        all_values = count(dims)
        its_values = f"its {all_values:,} values" if all_values else "its values"
        message = f"{context.describe(0)} cannot be reshaped to {asked}: {its_values} do not fit that shape."
        context.error("bad-reshape", message, ".shape")
        new = [None] * len(new)
    return [(*dims[:start], *new, *dims[end:])]


@shape_rule("Flatten")
def flatten(context: ShapeContext) -> list[Shape]:
    settings = context.settings(FlattenParameter)
    context.receptive_field = None
    context.forbid_in_place()
    if context.bottoms[0] is None and settings.end_axis == -1 and 0 <= settings.axis < MAX_AXES:
        return [(None,) * (settings.axis + 1)]
    dims = context.dims()
    start = context.axis(settings.axis)
    end = context.axis(settings.end_axis, ".end_axis") + 1
    # MyCaffe lets the axes between the two come twice, which keeps the count if they are all 1.
    if start > end and not (context.mycaffe and count(dims[end:start]) == 1):
        context.refuse(
            "bad-axis", f"end_axis {settings.end_axis} comes before axis {settings.axis}.", ".end_axis"
        )
    return [(*dims[:start], count(dims[start:end]), *dims[end:])]


@shape_rule("Tile")
def tile(context: ShapeContext) -> list[Shape]:
    settings = context.settings(TileParameter)
    tiles, axis = context.positive(settings.tiles, ".tiles"), context.axis(settings.axis)
    return [_with_size(context.dims(), axis, count((context.dims()[axis], tiles)))]


def permutation(settings: PermuteParameter, axes: int) -> tuple[int, ...]:
    """The new order of all the axes: those that `order` lists, then the others in their old order."""
    return (*settings.order, *(axis for axis in range(axes) if axis not in settings.order))


@shape_rule("Permute")
def permute(context: ShapeContext) -> list[Shape]:
    settings = context.settings(PermuteParameter)
    dims = context.dims()
    context.receptive_field = None
    order = permutation(settings, len(dims))
    if sorted(order) != list(range(len(dims))):
        context.refuse(
            "bad-axis",
            f"order must name each axis at most once, "
            f"and {context.describe(0)} has axes 0 to {len(dims) - 1}.",
            ".order",
        )
    return [tuple(dims[axis] for axis in order)]


@shape_rule("Reduction")
def reduction(context: ShapeContext) -> list[Shape]:
    context.receptive_field = None
    return [context.dims()[: context.axis(context.settings(ReductionParameter).axis)]]


@shape_rule("ArgMax")
def argmax(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ArgMaxParameter)
    wanted, dims = context.positive(settings.top_k, ".top_k"), context.at_least(1)
    axis = None if settings.axis is None else context.axis(settings.axis)
    choices = count(dims[1:]) if axis is None else dims[axis]
    if wanted and choices and wanted > choices:
        context.error(
            "top-k",
            f"top_k is {wanted}, but {context.describe(0)} has only {choices} values to choose from.",
            ".top_k",
        )
    if axis is not None:
        return [_with_size(dims, axis, wanted)]
    context.receptive_field = None
    return [(dims[0], 2 if settings.out_max_val else 1, wanted) + (1,) * (len(dims) - 3)]


@shape_rule("BatchReindex")
def batch_reindex(context: ShapeContext) -> list[Shape]:
    return [(*context.dims_of_rank(1, 1, "a list of batch indices"), *context.at_least(1)[1:])]


@shape_rule("Filter")
def filter_items(context: ShapeContext) -> list[Shape]:
    last = len(context.bottoms) - 1
    if context.top_count != last:
        context.refuse(
            "top-count",
            f"Filter needs one top for each bottom except the last: {last}, not {context.top_count}.",
            "top",
        )
    selector = context.at_least(1, last)
    if count(selector[1:]) not in (1, None):
        context.error(
            "shape-mismatch",
            f"The selector {context.describe(last)} must hold one value for each batch item.",
            f"bottom[{last}]",
        )
    for index in range(last):
        if sizes_conflict(context.at_least(1, index)[0], selector[0]):
            context.mismatch(index, last, "must have the same batch size")
    return list(context.bottoms[:last])


@shape_rule("Eltwise")
def elementwise(context: ShapeContext) -> list[Shape]:
    settings = context.settings(EltwiseParameter)
    operands = context.bottoms
    if settings.coeff and context.check_list_length(len(settings.coeff), len(operands), ".coeff", "bottom"):
        name, fix = settings.operation.name, context.fix("Remove coeff", {".coeff": None})
        if settings.operation in (EltwiseOp.PROD, EltwiseOp.DIV):
            context.error("needless-coeff", f"{name} takes no coeff.", ".coeff", fix)
        elif settings.operation in (EltwiseOp.MAX, EltwiseOp.MIN) and set(settings.coeff) != {1}:
            context.warn("needless-coeff", f"{name} ignores coeff.", ".coeff", fix)
    context.require_equal_bottoms()
    shape = operands[0]
    for other in operands[1:]:
        if shapes_conflict(shape, other):
            return [merged(shape, other)]
        shape = merged(shape, other)
    return [shape]


@shape_rule("ShuffleChannel")
def shuffle_channel(context: ShapeContext) -> list[Shape]:
    group = context.positive(context.settings(ShuffleChannelParameter).group, ".group")
    dims = context.padded_to_four()
    if group and dims[1] and dims[1] % group:
        context.error(
            "uneven-groups",
            f"The {dims[1]} channels of {context.layer.bottoms[0]} "
            f"cannot be split into {group} equal groups.",
            ".group",
        )
    return [context.bottoms[0]]


@shape_rule("Axpy")
def axpy(context: ShapeContext) -> list[Shape]:
    scales, scaled, added = context.bottoms
    if shapes_conflict(scaled, added):
        context.mismatch(1, 2, "must have the same shape")
    elif (
        scales is not None
        and scaled is not None
        and (shapes_conflict(scales[:2], scaled[:2]) or count(scales[2:]) not in (1, None))
    ):
        context.mismatch(1, 0, "do not fit: Axpy needs one scale for each batch item and channel")
    return [merged(scaled, added)]


@shape_rule("Split")
def split(context: ShapeContext) -> list[Shape]:
    context.forbid_in_place()
    return [context.bottoms[0]] * context.top_count


@shape_rule("Scalar")
def scalar(context: ShapeContext) -> list[Shape]:
    return [context.bottoms[0]]


@shape_rule("Im2col")
def im2col(context: ShapeContext) -> list[Shape]:
    dims, channel_axis, axes = checked_window(context, context.settings(ConvolutionParameter))
    if not axes:
        context.refuse(
            "wrong-rank",
            f"Im2col needs an axis after the channels, but {context.describe(0)} has none.",
            "bottom",
        )
    context.receptive_field = None
    channels = count((dims[channel_axis], prod(axis.kernel for axis in axes)))
    return [
        (*dims[:channel_axis], channels, *convolved_sizes(context, dims[channel_axis + 1 :], axes, False))
    ]


@shape_rule("Reverse")
def reverse(context: ShapeContext) -> list[Shape]:
    context.receptive_field = None
    for axis in context.settings(ReverseParameter).axis:
        context.axis(axis)
    return [context.bottoms[0]]


@shape_rule("Flip")
def flip(context: ShapeContext) -> list[Shape]:
    context.padded_to_four()
    return [context.bottoms[0]]
