"""Convolution and its relatives."""

from params.net.geometry import Axis, convolution_axes
from params.net.rules.fillers import learn
from params.net.shape_context import ShapeContext, Undecided, shape_rule
from params.net.shapes import Dims, Shape, Size, count, differ, format_shape
from params.schema.declarations.engine import Engine
from params.schema.declarations.kernel import ConvolutionParameter, KernelParameter, Setting
from params.schema.findings import Fix

LIST_KEYS: dict[Setting, str] = {"kernel": "kernel_size", "stride": "stride", "pad": "pad"}


@shape_rule("Convolution", "Deconvolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def convolution(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ConvolutionParameter)
    reverse = context.layer.type_name == "Deconvolution"
    # This fork makes one group and one output of each channel, whatever the file says.
    by_channel = context.layer.type_name == "ConvolutionDepthwise"
    outputs = None if by_channel else context.positive(settings.num_output, ".num_output")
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
    if by_channel:
        if differ(settings.num_output or None, outputs := channels):
            bottom = context.layer.bottoms[0]
            message = f"num_output is ignored: this layer keeps the {channels} channels of {bottom}."
            context.warn("ignored-key", message, ".num_output")
        per_group: tuple[Size, Size] = 1, 1
    else:
        per_group = _per_group(context, outputs, channels, context.positive(settings.group, ".group"))
    sizes = convolved_sizes(context, dims[channel_axis + 1 :], axes, reverse)
    kernel = tuple(axis.kernel for axis in axes)
    weights = (channels, per_group[0], *kernel) if reverse else (outputs, per_group[1], *kernel)
    learn(context, weights, settings.weight_filler, ".weight_filler")
    if settings.bias_term:
        learn(context, (outputs,), settings.bias_filler, ".bias_filler")
    places = dims[channel_axis + 1 :] if reverse else sizes
    context.multiply_adds = count((context.top_count, *dims[:channel_axis], *places, *weights))
    if len(axes) == 2:
        rows, columns = (
            (-(-a.extent // a.stride), 1 / a.stride) if reverse else (a.extent, a.stride) for a in axes
        )
        context.reach = rows, columns
    else:
        context.reach = None
    return [(*dims[:channel_axis], outputs, *sizes)] * context.top_count


def checked_window(
    context: ShapeContext, settings: ConvolutionParameter
) -> tuple[Dims, int, tuple[Axis, ...]]:
    """The bottom, its channel axis, and the window along each later axis."""
    faults = len(context.findings)
    for setting, key in LIST_KEYS.items():
        _, rows, columns = settings.forms(setting)
        if settings.mixes_forms(setting):
            context.error(
                "both-forms",
                f"Give {key} or {setting}_h and {setting}_w, not both.",
                f".{key}",
                *form_fixes(context, settings, setting),
            )
        elif setting != "pad" and (rows is None) != (columns is None):
            context.error(
                "half-a-pair",
                f"{setting}_h and {setting}_w must be given together.",
                f".{setting}_{'w' if rows is None else 'h'}",
                *pair_fixes(context, settings, setting),
            )
        elif setting != "pad" and 0 in (*settings.forms(setting)[0], rows, columns):
            context.error(
                "zero-size",
                f"The {setting} cannot be 0.",
                f".{key}" if rows is None else f".{setting}_{'h' if rows == 0 else 'w'}",
            )
    if len(context.findings) > faults:
        raise Undecided
    dims = context.dims()
    channel_axis = context.axis(settings.axis)
    spatial = len(dims) - channel_axis - 1
    room = f"{context.describe(0)} has {spatial} after its channels"
    for setting in LIST_KEYS:
        if settings.forms(setting)[1:] != (None, None) and spatial != 2:
            context.refuse(
                "axis-count", f"{setting}_h and {setting}_w are for two axes, but {room}.", f".{setting}_h"
            )
    for key in (*LIST_KEYS.values(), "dilation"):
        if len(listed := getattr(settings, key)) not in (0, 1, spatial):
            context.refuse(
                "axis-count",
                f"{key} is given for {len(listed)} axes, but {room}. Give one value, or one each.",
                f".{key}",
            )
    if spatial and not settings.kernel_size and settings.kernel_h is None:
        context.refuse(
            "no-kernel",
            f"{context.layer.type_name} needs a kernel_size, or kernel_h and kernel_w.",
            ".",
            context.fix("Use a kernel_size of 3", {".kernel_size": 3}),
        )
    return dims, channel_axis, convolution_axes(settings, spatial)[:spatial]


def form_fixes(context: ShapeContext, settings: KernelParameter, setting: Setting) -> tuple[Fix, ...]:
    """Keep one form or the other. That is certain where both say the same."""
    listed, rows, columns = settings.forms(setting)
    key, pair = LIST_KEYS[setting], f"{setting}_h and {setting}_w"
    agree = len({*listed, rows, columns} - {None}) == 1
    keep_list = context.fix(f"Keep {key}", {f".{setting}_h": None, f".{setting}_w": None}, certain=agree)
    completed = (
        {f".{setting}_h": listed[0]}
        if rows is None
        else {f".{setting}_w": listed[-1]}
        if columns is None
        else {}
    )
    return keep_list, context.fix(f"Keep {pair}", {**completed, f".{key}": None})


def pair_fixes(context: ShapeContext, settings: KernelParameter, setting: Setting) -> tuple[Fix, ...]:
    _, rows, columns = settings.forms(setting)
    key, value = (f"{setting}_h", columns) if rows is None else (f"{setting}_w", rows)
    return (context.fix(f"Add {key}: {value}", {f".{key}": value}),)


def _per_group(context: ShapeContext, outputs: Size, channels: Size, group: Size) -> tuple[Size, Size]:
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


def convolved_sizes(context: ShapeContext, inputs: Dims, axes: tuple[Axis, ...], reverse: bool) -> Dims:
    sizes = tuple(
        size and (axis.deconvolved(size) if reverse else axis.convolved(size))
        for size, axis in zip(inputs, axes, strict=True)
    )
    window, pads = format_shape(tuple(axis.extent for axis in axes)), any(axis.pad for axis in axes)
    scene = (
        f"A {window} window on the {format_shape(inputs)} of "
        f"{context.layer.bottoms[0]}{', with its padding,' * pads}"
    )
    if any(size is not None and size < 1 for size in sizes):
        context.error(
            "empty-output",
            f"{scene} does not fit: the output would be {format_shape(sizes)}.",
            ".pad" if reverse else ".kernel_size",
        )
        return (None,) * len(sizes)
    if not reverse and any(
        size and axis.extent > size + 2 * axis.pad for size, axis in zip(inputs, axes, strict=True)
    ):
        context.warn(
            "kernel-above-input",
            f"{scene} does not fit; Caffe rounds its way to one cell, where other frameworks refuse.",
            ".kernel_size",
        )
    return sizes
