"""Convolution and its relatives."""

from params.net.geometry import Axis, convolution_axes
from params.net.rules.fillers import add_weights
from params.net.shape_context import ShapeContext, ShapesUnknown, shape_rule
from params.net.shapes import Dims, Shape, Size, count, format_shape, sizes_conflict
from params.schema.declarations.engine import Engine
from params.schema.declarations.kernel import ConvolutionParameter, KernelParameter, Setting
from params.schema.findings import Fix
from params.wording import counted

LIST_KEYS: dict[Setting, str] = {"kernel": "kernel_size", "stride": "stride", "pad": "pad"}


@shape_rule("Convolution", "Deconvolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def convolution(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ConvolutionParameter)
    transposed = context.layer.traits.is_transposed
    # This fork makes one group and one output of each channel, whatever the file says.
    depthwise = context.layer.type_name == "ConvolutionDepthwise"
    outputs = None if depthwise else context.positive(settings.num_output, ".num_output")
    if context.top_count != len(context.bottoms):
        context.refuse(
            "top-count",
            f"{context.layer.type_name} needs one top for each bottom: {len(context.bottoms)}, "
            f"not {context.top_count}.",
            "top",
        )
    if (
        settings.engine is Engine.CUDNN
        and any(step > 1 for step in settings.dilation)
        and not context.mycaffe
    ):
        context.error(
            "engine",
            "Caffe cannot run a dilated convolution on cuDNN.",
            ".engine",
            context.fix("Remove engine", {".engine": None}, certain=True),
        )
    context.require_equal_bottoms()
    dims, channel_axis, axes = checked_window(context, settings)
    channels = dims[channel_axis]
    if depthwise:
        if sizes_conflict(settings.num_output or None, outputs := channels):
            bottom = context.layer.bottoms[0]
            message = f"num_output is ignored: this layer keeps the {channels} channels of {bottom}."
            context.warn("ignored-key", message, ".num_output")
        per_group: tuple[Size, Size] = 1, 1
    else:
        per_group = split_into_groups(context, outputs, channels, context.positive(settings.group, ".group"))
    sizes = convolved_sizes(context, dims[channel_axis + 1 :], axes, transposed)
    kernel = tuple(axis.kernel for axis in axes)
    weights = (channels, per_group[0], *kernel) if transposed else (outputs, per_group[1], *kernel)
    add_weights(context, weights, settings.weight_filler, ".weight_filler")
    if settings.bias_term:
        add_weights(context, (outputs,), settings.bias_filler, ".bias_filler")
    elif context.mycaffe:
        context.spare_params = 1
    positions = dims[channel_axis + 1 :] if transposed else sizes
    context.multiply_adds = count((context.top_count, *dims[:channel_axis], *positions, *weights))
    if len(axes) == 2:
        rows, columns = (
            (-(-a.extent // a.stride), 1 / a.stride) if transposed else (a.extent, a.stride) for a in axes
        )
        context.receptive_field = rows, columns
    else:
        context.receptive_field = None
    return [(*dims[:channel_axis], outputs, *sizes)] * context.top_count


def checked_window(
    context: ShapeContext, settings: ConvolutionParameter
) -> tuple[Dims, int, tuple[Axis, ...]]:
    """Check the kernel settings. Return the bottom's shape, its channel axis and each spatial window."""
    reported, pairs = len(context.findings), []
    for setting, key in LIST_KEYS.items():
        listed, rows, columns = settings.forms(setting)
        if paired := (rows, columns) != (None, None):
            pairs.append(setting)
        if paired and settings.mixes_forms(setting):
            report_both_forms(context, settings, setting)
        elif (setting != "pad" or context.mycaffe) and (rows is None) != (columns is None):
            report_half_a_pair(context, settings, setting)
        elif setting != "pad" and 0 in (*listed, rows, columns):
            side = "h" if rows == 0 else "w"
            context.error(
                "zero-size",
                f"The {setting} cannot be 0.",
                f".{key}" if rows is None else f".{setting}_{side}",
            )
    if len(context.findings) > reported:
        raise ShapesUnknown
    dims = context.dims()
    channel_axis = context.axis(settings.axis)
    spatial = len(dims) - channel_axis - 1
    if pairs and spatial != 2:
        context.refuse(
            "axis-count",
            f"{pairs[0]}_h and {pairs[0]}_w are for two axes, but {_spatial_axes(context, spatial)}.",
            f".{pairs[0]}_h",
        )
    check_list_lengths(context, settings, spatial)
    if spatial and not settings.kernel_size and settings.kernel_h is None:
        context.refuse(
            "no-kernel",
            f"{context.layer.type_name} needs a kernel_size, or kernel_h and kernel_w.",
            ".",
            context.fix("Use a kernel_size of 3", {".kernel_size": 3}),
        )
    return dims, channel_axis, convolution_axes(settings, spatial)[:spatial]


def _spatial_axes(context: ShapeContext, spatial: int) -> str:
    return f"{context.describe(0)} has {counted(spatial, 'axis')} after its channels"


def check_list_lengths(context: ShapeContext, settings: ConvolutionParameter, spatial: int) -> None:
    """Each list of the window must have one value, or one for each spatial axis."""
    for key in (*LIST_KEYS.values(), "dilation"):
        if len(listed := getattr(settings, key)) not in (0, 1, spatial):
            context.refuse(
                "axis-count",
                f"{key} is given for {len(listed)} axes, but {_spatial_axes(context, spatial)}. "
                "Give one value, or one each.",
                f".{key}",
            )


def form_fixes(context: ShapeContext, settings: KernelParameter, setting: Setting) -> tuple[Fix, ...]:
    """The fixes for a setting written both as a list and as an _h and _w pair: keep one or the other.

    Keeping the list is certain to be right where all the values agree.
    """
    listed, rows, columns = settings.forms(setting)
    key, pair = LIST_KEYS[setting], f"{setting}_h and {setting}_w"
    agree = len({*listed, rows, columns} - {None}) == 1
    keep_list = context.fix(f"Keep {key}", {f".{setting}_h": None, f".{setting}_w": None}, certain=agree)
    completed = {}
    if rows is None:
        completed[f".{setting}_h"] = listed[0]
    elif columns is None:
        completed[f".{setting}_w"] = listed[-1]
    return keep_list, context.fix(f"Keep {pair}", {**completed, f".{key}": None})


def report_both_forms(context: ShapeContext, settings: KernelParameter, setting: Setting) -> None:
    key = LIST_KEYS[setting]
    message = f"Give {key} or {setting}_h and {setting}_w, not both."
    context.error("both-forms", message, f".{key}", *form_fixes(context, settings, setting))


def report_half_a_pair(context: ShapeContext, settings: KernelParameter, setting: Setting) -> None:
    """The fix adds the other half of the _h and _w pair, with the same value."""
    _, rows, columns = settings.forms(setting)
    height, width = f"{setting}_h", f"{setting}_w"
    given, missing, value = (width, height, columns) if rows is None else (height, width, rows)
    fix = context.fix(f"Add {missing}: {value}", {f".{missing}": value})
    context.error("half-a-pair", f"{height} and {width} must be given together.", f".{given}", fix)


def split_into_groups(context: ShapeContext, outputs: Size, channels: Size, group: Size) -> tuple[Size, Size]:
    """The outputs and the input channels of one group, after checking that both divide evenly."""
    if not group:
        return None, None
    if channels and channels % group:
        context.error(
            "uneven-groups",
            f"The {channels} channels of {context.layer.bottoms[0]} "
            f"cannot be split into {group} equal groups.",
            ".group",
        )
        return None, None
    if outputs and outputs % group:
        even = outputs + -outputs % group
        context.error(
            "uneven-groups",
            f"{outputs} outputs cannot be split into {group} equal groups.",
            ".num_output",
            context.fix(f"Use {even} outputs", {".num_output": even}),
        )
        outputs = None
    return outputs and outputs // group, channels and channels // group


def convolved_sizes(context: ShapeContext, inputs: Dims, axes: tuple[Axis, ...], transposed: bool) -> Dims:
    """The output's size along each spatial axis. Reports a window that does not fit."""
    sizes = tuple(
        size and (axis.deconvolved(size) if transposed else axis.convolved(size))
        for size, axis in zip(inputs, axes, strict=True)
    )
    smallest = min((size for size in sizes if size is not None), default=1)
    if smallest == 0 and context.mycaffe and context.layer.traits.is_projection and not transposed:
        sizes = tuple(size if size is None else max(size, 1) for size in sizes)
    elif smallest < 1:
        message = f"{_does_not_fit(context, inputs, axes)}: the output would be {format_shape(sizes)}."
        key = ".pad" if transposed else ".kernel_size"
        if smallest == 0 and context.mycaffe:  # MyCaffe builds the empty top, and only a reader fails
            context.warn("empty-output", message, key)
            return sizes
        context.error("empty-output", message, key)
        return (None,) * len(sizes)
    if not transposed and any(
        size and axis.extent > size + 2 * axis.pad for size, axis in zip(inputs, axes, strict=True)
    ):
        context.warn(
            "kernel-above-input",
            f"{_does_not_fit(context, inputs, axes)}. {context.layer.schema.dialect.framework} rounds the "
            "output up to one cell; other frameworks refuse.",
            ".kernel_size",
        )
    return sizes


def _does_not_fit(context: ShapeContext, inputs: Dims, axes: tuple[Axis, ...]) -> str:
    window = format_shape(tuple(axis.extent for axis in axes))
    padded = "padded " if any(axis.pad for axis in axes) else ""
    source = f"the {padded}{format_shape(inputs)} input {context.layer.bottoms[0]}"
    return f"A {window} window does not fit in {source}"
