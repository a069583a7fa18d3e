"""Layers that standardise, scale or shift their input."""

from params.net.layer import Layer
from params.net.rules.activation import check_cudnn_rank, reach_along
from params.net.rules.fillers import add_weights
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import MAX_AXES, Dims, Shape, format_shape, shapes_conflict
from params.schema.declarations.engine import Engine
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.fork_layers import BNParameter
from params.schema.declarations.lrn import LRNParameter, NormRegion
from params.schema.declarations.normalization import (
    BatchNormParameter,
    BiasParameter,
    NormalizeParameter,
    ScaleParameter,
)
from params.schema.dialect import Dialect
from params.schema.schema import Schema

_ONES = FillerParameter(value=1.0)
BATCH_NORM_STATISTICS = 3
SEGNET_EPS = 1e-9  # fixed in the code of its BN layer
_CUDNN_SMALLEST_EPS = 1e-5


def scales_and_shifts(settings: BatchNormParameter, dialect: Dialect) -> bool:
    """Whether a BatchNorm also does the work of a Scale layer, as MyCaffe's and NVIDIA's can."""
    asked = settings.scale_bias or settings.scale_filler is not None
    if dialect is not Dialect.MYCAFFE:
        return asked  # a bias_filler alone is Intel's, whose Scale layer is separate
    return (asked or settings.bias_filler is not None) and settings.use_cudnn(dialect)


def uses_global_stats(settings: BatchNormParameter, training: bool) -> bool:
    """Whether a BatchNorm uses its stored statistics rather than the batch's. Unset, it follows the phase."""
    return not training if settings.use_global_stats is None else settings.use_global_stats


def holds_averages(settings: BatchNormParameter, dialect: Dialect) -> bool:
    """Whether a BatchNorm stores its averages, as cuDNN does, rather than sums and their count."""
    return settings.use_cudnn(dialect) if dialect is Dialect.MYCAFFE else scales_and_shifts(settings, dialect)


def batch_norm_eps(settings: BatchNormParameter, dialect: Dialect) -> float:
    """On cuDNN, MyCaffe takes cuDNN's smallest eps for its largest."""
    is_capped = dialect is Dialect.MYCAFFE and settings.use_cudnn(dialect)
    return min(settings.eps, _CUDNN_SMALLEST_EPS) if is_capped else settings.eps


def _batch_norm_has_scale(schema: Schema) -> bool:
    """Whether every BatchNorm can hold a scale and a shift, as in MyCaffe and in NVIDIA's fork."""
    if schema.dialect is Dialect.FORKS and not schema.proto:
        return False
    block = schema.layer.by_key.get("batch_norm_param")
    return block is not None and "scale_filler" in block.message.by_key


@shape_rule("BatchNorm")
def batch_norm(context: ShapeContext) -> list[Shape]:
    settings = context.settings(BatchNormParameter)
    channels = None if context.bottoms[0] is None else context.at_least(2)[1]
    check_cudnn_rank(context, settings)
    for shape in ((channels,), (channels,), (channels if context.mycaffe else 1,)):
        add_weights(context, shape)
    specs = context.layer.parameter.param
    scales = scales_and_shifts(settings, context.layer.schema.dialect)
    if scales:
        add_weights(context, (channels,), settings.scale_filler or _ONES, ".scale_filler")
        add_weights(context, (channels,), settings.bias_filler, ".bias_filler")
    elif settings.scale_bias:
        context.warn("ignored-key", "MyCaffe silently ignores scale_bias with engine: CAFFE.", ".scale_bias")
    # Given exactly three param blocks, Caffe zeroes their rates by itself.
    if len(specs) < BATCH_NORM_STATISTICS and not (scales or _batch_norm_has_scale(context.layer.schema)):
        # Forks give the rates of a learned scale and shift in two blocks, and a rate of 0 would freeze them.
        certain = len(specs) == 1
        for index in (index for index, spec in enumerate(specs) if spec.lr_mult != 0):
            fix = context.fix("Set lr_mult to 0", {f"param[{index}].lr_mult": 0}, certain=certain)
            context.error(
                "learned-statistics",
                "BatchNorm's blobs are statistics, which cannot be learned: lr_mult must be 0.",
                f"param[{index}].lr_mult",
                fix,
            )
    return [context.bottoms[0]]


def bn_stores_statistics(layer: Layer) -> bool:
    """Whether a BN layer is PSPNet's, with four blobs, rather than SegNet's, with two."""
    if layer.schema.proto and (block := layer.schema.layer.by_key.get("bn_param")):
        return "slope_filler" in block.message.by_key
    settings = layer.settings(BNParameter)
    own = settings.slope_filler, settings.bias_filler, settings.momentum, settings.frozen
    return any(value is not None for value in own) or len(layer.parameter.param) > 2


@shape_rule("BN")
def bn(context: ShapeContext) -> list[Shape]:
    settings = context.settings(BNParameter)
    shape = (1, context.padded_to_four()[1], 1, 1)
    if bn_stores_statistics(context.layer):
        add_weights(context, shape, settings.slope_filler, ".slope_filler")
        add_weights(context, shape, settings.bias_filler, ".bias_filler")
        add_weights(context, shape)
        add_weights(context, shape, _ONES)
    else:
        add_weights(context, shape, settings.scale_filler, ".scale_filler")
        add_weights(context, shape, settings.shift_filler, ".shift_filler")
    return [context.bottoms[0]]


@shape_rule("L2Norm")
def l2_norm(context: ShapeContext) -> list[Shape]:
    reach_along(context, 2, 3)
    return [context.bottoms[0]]


@shape_rule("Bias")
def bias(context: ShapeContext) -> list[Shape]:
    settings = context.settings(BiasParameter)
    shape = _broadcast_shape(context, settings.axis, settings.num_axes)
    if len(context.bottoms) == 1:
        add_weights(context, shape, settings.filler, ".filler")
    return [context.bottoms[0]]


@shape_rule("Scale")
def scale(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ScaleParameter)
    shape = _broadcast_shape(context, settings.axis, settings.num_axes)
    if len(context.bottoms) == 1:
        add_weights(context, shape, settings.filler or _ONES, ".filler")
    if settings.bias_term:
        if shape == ():
            context.axis(settings.axis)
        elif (
            context.mycaffe
            and len(context.bottoms) > 1
            and shape
            and context.bottoms[0]
            and not context.errors
        ):
            shape = _broadcast_axes(context, settings.axis, len(shape))  # trailing axes of size 1 count here
        add_weights(context, shape, settings.bias_filler, ".bias_filler")
    return [context.bottoms[0]]


def _broadcast_shape(context: ShapeContext, axis: int, axes: int) -> Shape:
    """The shape of a Scale's factors or a Bias's offsets: some consecutive axes of the first bottom."""
    given = context.bottoms[1] if len(context.bottoms) > 1 else None
    if given == () or (len(context.bottoms) > 1 and given is None):
        return given
    if given is None and axes < -1:
        context.refuse("bad-axis", f"num_axes must be at least 0, or −1 for all, not {axes}.", ".num_axes")
    if context.bottoms[0] is None:
        return given or (None if axes < 0 else (None,) * min(axes, MAX_AXES))
    from_axis: Dims = context.dims()[context.axis(axis) :]
    if given is not None:
        compared = given
        while context.mycaffe and context.layer.type_name == "Scale" and compared[-1:] in ((1,), (None,)):
            compared = compared[:-1]  # MyCaffe ignores trailing axes of size 1
        if shapes_conflict(compared, from_axis[: len(compared)]):
            reason = (
                f"do not fit: from axis {axis} on, the first is {format_shape(from_axis)}, "
                "and the second must match the start of that"
            )
            if given[-1] == 1:
                reason += ". Flatten away its trailing axes of size 1"
            context.mismatch(0, 1, reason)
        return given
    return _broadcast_axes(context, axis, axes)


def _broadcast_axes(context: ShapeContext, axis: int, axes: int) -> Dims:
    """So many of the first bottom's sizes from `axis` on, or with −1 all."""
    from_axis = context.dims()[context.axis(axis) :]
    if axes > len(from_axis):
        context.refuse(
            "bad-axis",
            f"num_axes is {axes}, but {context.describe(0)} has only {len(from_axis)} from axis {axis} on.",
            ".num_axes",
        )
    return from_axis if axes < 0 else from_axis[:axes]


@shape_rule("Normalize")
def normalize(context: ShapeContext) -> list[Shape]:
    settings = context.settings(NormalizeParameter)
    channels = None if context.bottoms[0] is None else context.at_least(2)[1]
    context.padded_to_four()
    add_weights(
        context,
        () if settings.channel_shared else (channels,),
        settings.scale_filler or _ONES,
        ".scale_filler",
    )
    return [context.bottoms[0]]


@shape_rule("MVN")
def mean_variance(context: ShapeContext) -> list[Shape]:
    dims = context.padded_to_four()
    reach_along(context, 2, 3)
    return [context.bottoms[0] if context.mycaffe else dims]


@shape_rule("LRN")
def local_response(context: ShapeContext) -> list[Shape]:
    settings = context.settings(LRNParameter)
    size, within = settings.local_size, settings.norm_region is NormRegion.WITHIN_CHANNEL
    if size % 2 == 0:
        fixes = (context.fix(f"Use {odd}", {".local_size": odd}) for odd in (size + 1, size - 1) if odd > 0)
        context.error(
            "even-size",
            f"local_size must be odd, so that the window has a centre, but it is {size}.",
            ".local_size",
            *fixes,
        )
    if within and settings.k not in (1, LRNParameter.defaults(context.layer.schema.dialect).k):
        context.warn(
            "unused-k",
            f"With WITHIN_CHANNEL, k is not used: it acts as 1, not {settings.k:g}, "
            "except in Caffe on cuDNN.",
            ".k",
            context.fix("Remove k", {".k": None}),
        )
    limit = settings.broken_cudnn_limit()
    on_cudnn = settings.use_cudnn(context.layer.schema.dialect)
    if limit and (on_cudnn or (settings.engine is Engine.CUDNN and not context.mycaffe)):
        key, requirement = limit
        outcome = "fails there" if on_cudnn else "runs on Caffe's own code instead"
        context.warn(
            "cudnn-limit",
            f"{requirement}, so this layer {outcome}.",
            f".{key}",
            context.fix("Use engine: CAFFE", {".engine": "CAFFE"}),
        )
    if within:
        context.receptive_field = (size, 1), (size, 1)
    return [context.image()]
