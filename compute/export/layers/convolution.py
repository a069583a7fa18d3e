"""Convolution and its relatives."""

from collections.abc import Sequence

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from params.net.geometry import Axis, convolution_axes
from params.schema.declarations.kernel import ConvolutionParameter


def window_layout(context: ExportContext, bottom: Value) -> tuple[Value, tuple[Axis, ...]]:
    """The bottom as images × channels × spatial axes, and each spatial axis's window."""
    settings = context.settings(ConvolutionParameter)
    sizes = bottom.shape[settings.axis % bottom.ndim :]
    if len(sizes) == 1:
        return bottom.reshape(-1, *sizes, 1), (Axis(1),)
    return bottom.reshape(-1, *sizes), convolution_axes(settings, len(sizes) - 1)


def _window(axes: Sequence[Axis], end_pads: Sequence[int], groups: int) -> dict[str, object]:
    return {
        "kernel_shape": [axis.kernel for axis in axes],
        "strides": [axis.stride for axis in axes],
        "pads": [*(axis.pad for axis in axes), *end_pads],
        "dilations": [axis.dilation for axis in axes],
        "group": groups,
    }


def _kernels(filters: Value, axes: Sequence[Axis]) -> Value:
    return filters.reshape(*filters.shape[:2], *(axis.kernel for axis in axes))


def convolved(images: Value, axes: Sequence[Axis], filters: Value, bias: Value | None = None) -> Value:
    # Caffe gives one cell for a kernel that is slightly larger than the padded input.
    ends = [max(a.pad, a.extent - size - a.pad) for a, size in zip(axes, images.shape[2:], strict=True)]
    window = _window(axes, ends, images.shape[1] // filters.shape[1])
    return images.apply("Conv", _kernels(filters, axes), bias, **window)


def _bias(context: ExportContext) -> Value | None:
    return context.weights[1].reshape(-1) if len(context.weights) > 1 else None


@exporter("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def convolution(context: ExportContext) -> list[Value]:
    return [
        convolved(*window_layout(context, bottom), context.weights[0], _bias(context))
        for bottom in context.bottoms
    ]


@exporter("Deconvolution")
def deconvolution(context: ExportContext) -> list[Value]:
    tops = []
    for bottom in context.bottoms:
        images, axes = window_layout(context, bottom)
        window = _window(axes, [axis.pad for axis in axes], context.settings(ConvolutionParameter).group)
        tops.append(
            images.apply("ConvTranspose", _kernels(context.weights[0], axes), _bias(context), **window)
        )
    return tops
