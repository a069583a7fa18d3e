"""Layers that crop or resample a feature map."""

from math import isfinite

from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape, Size, count, format_shape, shapes_conflict, sizes_conflict
from params.schema.declarations.arrangement import (
    CropParameter,
)
from params.schema.declarations.fork_layers import ReorgParameter
from params.schema.declarations.resizing import (
    InterpParameter,
    PSROIPoolingParameter,
    ROIPoolingParameter,
    UpsampleParameter,
)

ROI_VALUES = 5


def _resized(context: ShapeContext, sizes: tuple[Size, Size]) -> list[Shape]:
    batch, channels, height, width = context.padded_to_four()
    if any(size is not None and size < 1 for size in sizes):
        context.refuse("empty-output", f"{context.describe(0)} would become {format_shape(sizes)}.", ".")
    context.receptive_field = (
        ((1, height / sizes[0]), (1, width / sizes[1]))
        if height and width and sizes[0] and sizes[1]
        else None
    )
    return [(batch, channels, *sizes)]


@shape_rule("Interp")
def interpolate(context: ShapeContext) -> list[Shape]:
    settings = context.settings(InterpParameter)
    zoom, shrink = settings.zoom_factor, settings.shrink_factor
    if settings.pad_beg > 0 or settings.pad_end > 0:
        context.refuse(
            "bad-pad",
            "Interp can only crop, so pad_beg and pad_end cannot be above 0.",
            ".pad_beg" if settings.pad_beg > 0 else ".pad_end",
        )
    sized = settings.height is not None and settings.width is not None
    if context.mycaffe and sum((zoom is not None, shrink is not None, sized)) > 1:
        context.refuse(
            "both-forms", "MyCaffe takes only one of zoom_factor, shrink_factor, and height with width.", "."
        )
    _, _, height, width = context.padded_to_four()
    cropped = -(settings.pad_beg + settings.pad_end)
    if any(size is not None and size <= cropped for size in (height, width)):
        context.refuse("empty-output", f"pad_beg and pad_end leave nothing of {context.describe(0)}.", ".")
    if len(context.bottoms) > 1:
        _, _, rows, columns = context.padded_to_four(1)
        return _resized(context, (rows, columns))
    if (zoom is None and shrink is None) or (
        zoom is not None and shrink is not None and settings.height and settings.width
    ):
        if settings.height is None or settings.width is None:
            context.refuse(
                "missing-value", "Interp needs a zoom_factor, a shrink_factor, or both height and width.", "."
            )
        return _resized(context, (settings.height, settings.width))
    if min(factor for factor in (zoom, shrink) if factor is not None) < 1:
        context.refuse(
            "zero-size",
            "zoom_factor and shrink_factor must be at least 1.",
            ".zoom_factor" if zoom is not None and zoom < 1 else ".shrink_factor",
        )

    def resized(size: Size) -> Size:
        if size is None:
            return None
        if context.mycaffe and zoom:
            return (size - cropped) * zoom
        return (size - cropped - 1) // (shrink or 1) * (zoom or 1) + 1

    return _resized(context, (resized(height), resized(width)))


@shape_rule("Upsample")
def upsample(context: ShapeContext) -> list[Shape]:
    settings = context.settings(UpsampleParameter)
    if len(context.bottoms) > 1 and shapes_conflict(*context.bottoms):
        context.mismatch(0, 1, "must have the same shape: the second is the pooling mask")
    if settings.upsample_h is not None and settings.upsample_w is not None:
        return _resized(context, (settings.upsample_h, settings.upsample_w))
    # The default is 1 in YOLO's ports, whose layer has one bottom, and 2 in SegNet, whose layer has two.
    scale = settings.scale if settings.scale is not None else len(context.bottoms)
    if (settings.scale_h is None) != (settings.scale_w is None):
        context.refuse("half-a-pair", "scale_h and scale_w must be given together.", ".")
    if settings.scale is not None and settings.scale_h is not None:
        context.refuse("both-forms", "Give scale or scale_h and scale_w, not both.", ".scale")
    if not isfinite(scale):  # a user's .proto can make it a float
        context.refuse("bad-value", f"The scale cannot be {scale}.", ".scale")

    def resized(size: Size, own_scale: int | None, trimmed: bool) -> Size:
        if not size:
            return size
        scaled = int(size * (scale if own_scale is None else own_scale))
        return scaled - 1 if trimmed else scaled

    _, _, height, width = context.padded_to_four()
    return _resized(
        context,
        (
            resized(height, settings.scale_h, settings.pad_out_h),
            resized(width, settings.scale_w, settings.pad_out_w),
        ),
    )


@shape_rule("Reorg")
def reorganize(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ReorgParameter)
    context.forbid_in_place()
    context.receptive_field = None
    batch, channels, height, width = context.padded_to_four()
    if (stride := context.positive(settings.stride, ".stride")) is None:
        return []

    def divided(size: Size, divisor: int) -> Size:
        if size and size % divisor:
            message = f"A stride of {stride} does not divide {context.describe(0)} evenly."
            context.refuse("shape-mismatch", message, ".stride")
        return size and size // divisor

    if settings.reverse:
        return [(batch, divided(channels, stride**2), count((height, stride)), count((width, stride)))]
    return [(batch, count((channels, stride**2)), divided(height, stride), divided(width, stride))]


def _region_count(context: ShapeContext) -> Size:
    context.receptive_field = None
    regions = context.bottoms[1]
    if regions and sizes_conflict(count(regions[1:]), ROI_VALUES):
        context.warn(
            "shape-mismatch",
            f"Each region of {context.describe(1)} should be five values: a batch index and two corners.",
            "bottom[1]",
        )
    return regions[0] if regions else None


@shape_rule("ROIPooling")
def roi_pooling(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ROIPoolingParameter)
    sizes = context.positive(settings.pooled_h, ".pooled_h"), context.positive(settings.pooled_w, ".pooled_w")
    return [(_region_count(context), context.padded_to_four()[1], *sizes)]


@shape_rule("PSROIPooling")
def position_sensitive_pooling(context: ShapeContext) -> list[Shape]:
    settings = context.settings(PSROIPoolingParameter)
    outputs = context.positive(settings.output_dim, ".output_dim")
    side = context.positive(settings.group_size, ".group_size")
    if sizes_conflict(needed := count((outputs, side, side)), context.padded_to_four()[1]):
        context.error(
            "shape-mismatch",
            f"{outputs} outputs in {side}×{side} bins need {needed} channels, "
            f"which {context.describe(0)} does not have.",
            ".output_dim",
        )
    return [(_region_count(context), outputs, side, side)]


@shape_rule("Crop")
def crop(context: ShapeContext) -> list[Shape]:
    settings = context.settings(CropParameter)
    dims, axis = context.dims(), context.axis(settings.axis)
    if len(settings.offset) not in (0, 1, len(dims) - axis):
        context.refuse(
            "list-length",
            f"There are {len(settings.offset)} offsets for the {len(dims) - axis} axes from axis {axis} on; "
            "give one, or one each.",
            ".offset",
        )
    reference = (None,) * len(dims) if context.bottoms[1] is None else context.at_least(len(dims), 1)
    for index, offset in enumerate(crop_offsets(settings, len(dims) - axis), axis):
        have, want = dims[index], reference[index]
        if have and want and offset + want > have:
            context.error(
                "bad-crop",
                f"The crop is out of bounds on axis {index}: offset {offset} plus size {want} of "
                f"{context.describe(1)} exceeds size {have} of {context.describe(0)}.",
                ".offset",
            )
            break
    return [(*dims[:axis], *reference[axis : len(dims)])]


def crop_offsets(settings: CropParameter, axes: int) -> tuple[int, ...]:
    """The offset along each of the cropped axes. A single offset applies to all of them."""
    return settings.offset if len(settings.offset) > 1 else (settings.offset or (0,)) * axes
