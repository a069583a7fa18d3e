"""MyCaffe's octave convolution."""

from math import ceil

from params.net.geometry import Axis, PoolGeometry, convolution_axes
from params.net.rules.convolution import check_list_lengths, convolved_sizes, split_into_groups
from params.net.rules.fillers import add_weights
from params.net.rules.mycaffe.parts import (
    DEFAULT_FILLERS,
    Fillers,
    add_multiply_adds,
    needed,
    require_count,
    up_to_four,
)
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Dims, Shape, Size, count, format_shape, shapes_conflict
from params.schema.declarations.kernel import ConvolutionParameter
from params.schema.declarations.mycaffe.learned import ConvolutionOctaveParameter

_HALVING = PoolGeometry(Axis(2, 2), Axis(2, 2), at_least_one=True)


def convolve(
    context: ShapeContext,
    dims: Dims,
    outputs: Size,
    window: tuple[Axis, ...],
    fillers: Fillers = DEFAULT_FILLERS,
    *,
    group: int = 1,
    bias: bool = True,
) -> Dims:
    """Learn the blobs of an inner Convolution over the last axes, and give its top."""
    axis = len(dims) - len(window) - 1
    _, inputs = split_into_groups(context, outputs, dims[axis], group)
    weights = (outputs, inputs, *(step.kernel for step in window))
    add_weights(context, weights, fillers.weights, ".weight_filler")
    if bias:
        add_weights(context, (outputs,), fillers.biases, ".bias_filler")
    sizes = convolved_sizes(context, dims[axis + 1 :], window, transposed=False)
    add_multiply_adds(context, *dims[:axis], *sizes, *weights)
    context.receptive_field = None
    return (*dims[:axis], outputs, *sizes)


def _halved(context: ShapeContext, dims: Dims, bottom: int = 0) -> Dims:
    context.image(bottom)
    return (*dims[:2], *(size and _HALVING.pooled(_HALVING.rows, size) for size in dims[2:]))


def _shares(context: ShapeContext) -> tuple[float, float]:
    """The part of the inputs, and of the outputs, that has the low resolution."""
    settings = context.settings(ConvolutionOctaveParameter)
    for key in ("alpha_in", "alpha_out"):
        if not 0 <= (share := getattr(settings, key)) < 1:
            context.refuse("bad-value", f"{key} must be at least 0 and below 1, not {share:g}.", f".{key}")
    return settings.alpha_in, settings.alpha_out


@shape_rule("ConvolutionOctave")
def octave_convolution(context: ShapeContext) -> list[Shape]:
    low_in, low_out = _shares(context)
    if low_out:
        require_count(context, "top", (2,), "With an alpha_out above 0")
    settings = context.settings(ConvolutionParameter)
    outputs, group = (
        needed(context, settings.num_output, ".num_output"),
        needed(context, settings.group, ".group"),
    )
    if settings.stride[:1] not in ((1,), (2,)):
        context.refuse("missing-value", "ConvolutionOctave needs a stride of 1 or 2.", ".stride")
    halves = settings.stride[0] == 2
    high = up_to_four(context, 2)
    # The inner convolutions take only these settings, and none of the forms with _h and _w.
    inner = ConvolutionParameter(
        kernel_size=settings.kernel_size, pad=settings.pad, dilation=settings.dilation
    )
    needed(context, min(settings.kernel_size, default=0), ".kernel_size")
    check_list_lengths(context, inner, len(high) - 2)
    window = convolution_axes(inner, len(high) - 2)[: len(high) - 2]

    def branch(dims: Dims, channels: int, groups: int, divided: Size) -> Dims:
        """One of the four convolutions. It goes without groups where they do not divide `divided`."""
        if not channels or not groups:
            context.refuse("bad-value", "alpha_in or alpha_out leaves a resolution without channels.", ".")
        groups = 1 if divided and divided % groups else groups
        fillers = Fillers(biases=settings.bias_filler)
        return convolve(context, dims, channels, window, fillers, group=groups, bias=settings.bias_term)

    low_outputs = int(low_out * outputs)
    high = _halved(context, high) if halves else high
    tops = [branch(high, outputs - low_outputs, ceil(group - low_in * group), high[1])]
    if low_out:
        tops.append(branch(_halved(context, high), low_outputs, group, low_outputs))
    if len(context.bottoms) > 1:
        low, added = context.image(1), []
        context.image()
        if low_out:
            source = _halved(context, low, 1) if halves else low
            added.append(branch(source, low_outputs, ceil(low_in * group), low_outputs))
        raised = branch(low, outputs - low_outputs, group, outputs - low_outputs)
        added.insert(0, raised if halves else (*raised[:2], *(count((size, 2)) for size in raised[2:])))
        for top, other in zip(tops, added, strict=True):
            if shapes_conflict(top, other):
                sizes = f"{format_shape(top)} and {format_shape(other)}"
                context.mismatch(0, 1, f"do not fit: they give {sizes}, which cannot be added")
                break
    return list(tops)
