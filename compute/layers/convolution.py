"""Convolution and its relatives, for any number of axes: by a device's kernel, or as matrix products."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from math import ceil, prod

import numpy as np
from msgspec.structs import replace

from compute.arrays import Array
from compute.cancellation import end_piece
from compute.forward_context import ForwardContext, forward
from compute.fusion import fusable
from compute.kernels.epilogue import Epilogue
from compute.kernels.matmul import matmul
from compute.kernels.operations import Windows, spans
from params.net.costs import BYTES_PER_VALUE
from params.net.geometry import Axis, convolution_axes
from params.net.shapes import known
from params.schema.declarations.kernel import ConvolutionParameter

# Windows are unrolled in pieces of about this many values, so memory stays small whatever the image.
_PIECE_VALUES = 2**22
_MOST_UNROLLED_BYTES = 2**28  # of a whole image, which a kernel for deconvolution needs at once
_FEWEST_CELLS = 512  # in a piece that is cut to fit a cache, since BLAS repacks the filters for each
_ONE_CELL_WINDOW = Axis(1)
_axes = lru_cache(1024)(convolution_axes)


@forward("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def convolution(context: ForwardContext) -> list[Array]:
    return [_convolved(context, bottom) for bottom in context.bottoms]


@fusable("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def planar_windows(context: ForwardContext) -> Windows | None:
    """None unless it convolves a batch of images in two dimensions."""
    settings = context.settings(ConvolutionParameter)
    shape, filters = known(context.outcome.bottoms[0]), known((context.outcome.weights or (None,))[0])
    if shape is None or filters is None or len(shape) != 4 or settings.axis % 4 != 1:
        return None
    y, x = _axes(settings, 2)
    _, outputs, rows, columns = context.top_shape()
    return Windows(shape, y, x, outputs, shape[1] // filters[1], rows, columns)


@forward("Deconvolution")
def deconvolution(context: ForwardContext) -> list[Array]:
    return [_deconvolved(context, bottom) for bottom in context.bottoms]


def window_layout(context: ForwardContext, bottom: Array) -> tuple[Array, tuple[Axis, ...], tuple[int, ...]]:
    """The bottom as images × channels × spatial axes, each spatial axis's window, and the output sizes."""
    settings = context.settings(ConvolutionParameter)
    channel_axis = settings.axis % bottom.ndim
    images = bottom.reshape(-1, *bottom.shape[channel_axis:])
    if not (spatial := images.ndim - 2):
        return images[..., None], (_ONE_CELL_WINDOW,), (1,)
    return images, _axes(settings, spatial), context.top_shape()[-spatial:]


def unrolled_windows(
    context: ForwardContext, images: Array, axes: Sequence[Axis], sizes: Sequence[int]
) -> Array:
    """Copy each window of the images into a column, as Caffe's im2col does."""
    context.require_room("its padded input", images.shape[:2] + spans(axes, sizes))
    return context.device.kernels.unrolled(images, axes, sizes)


def _unpadded(axes: Sequence[Axis], sizes: Sequence[int]) -> tuple[slice, ...]:
    return (
        slice(None),
        slice(None),
        *(slice(a.pad, a.pad + size) for a, size in zip(axes, sizes, strict=True)),
    )


def _pieces(
    context: ForwardContext, images: int, rows: int, row_values: int, most: int
) -> Iterator[tuple[slice, slice]]:
    """Split the work into (images, rows) slices of about `most` values, with whole images where they fit."""
    context.require_room("one row of its unrolled windows", (row_values,))
    band = max(min(most, context.budget // BYTES_PER_VALUE) // row_values, 1)
    batch = max(band // rows, 1)
    band = ceil(rows / ceil(rows / band))  # evenly, or the last could be a sliver
    for image, row in product(range(0, images, batch), range(0, rows, band)):
        context.check_cancelled()
        yield slice(image, image + batch), slice(row, min(row + band, rows))


def _convolved(context: ForwardContext, bottom: Array) -> Array:
    windows = context.once(planar_windows)
    for convolve in context.device.kernels.convolvers(windows, False, False) if windows else ():
        if convolve.room * BYTES_PER_VALUE <= context.budget:
            weights, *bias = context.weights
            top = context.xp.empty(context.top_shape(), np.float32)
            convolve(bottom, top, weights, Epilogue(1.0, *bias).table(top.shape[1]), bottom)
            return top
    return _with_bias(context, _multiplied(context, bottom))


def _multiplied(context: ForwardContext, bottom: Array) -> Array:
    images, axes, sizes = window_layout(context, bottom)
    weights = context.weights[0]
    groups = images.shape[1] // weights.shape[1]
    filters = weights.reshape(groups, len(weights) // groups, -1)
    # Most of a modern net's windows are single cells. Only a long job needs pieces, to be cancellable.
    if axes.count(_ONE_CELL_WINDOW) == len(axes) and images.size <= _PIECE_VALUES:
        columns = images.reshape(len(images), groups, filters.shape[2], -1)
        return matmul(context.xp, filters, columns).reshape(len(images), len(weights), -1)
    row_cells, depth = prod(sizes[1:]), groups * filters.shape[2]
    most = min(max(context.device.kernels.cached_values, _FEWEST_CELLS * depth), _PIECE_VALUES)
    top = context.xp.empty((len(images), *filters.shape[:2], prod(sizes)), np.float32)
    for batch, rows in _pieces(context, len(images), sizes[0], depth * row_cells, most):
        shifted = replace(axes[0], pad=axes[0].pad - rows.start * axes[0].stride)
        columns = unrolled_windows(
            context, images[batch], (shifted, *axes[1:]), (rows.stop - rows.start, *sizes[1:])
        )
        columns = columns.reshape(len(columns), groups, filters.shape[2], -1)
        matmul(
            context.xp, filters, columns, out=top[batch, :, :, rows.start * row_cells : rows.stop * row_cells]
        )
        del columns  # so that the next piece takes its place in the cache
    return top.reshape(len(images), len(weights), -1)


def _deconvolved(context: ForwardContext, bottom: Array) -> Array:
    windows = context.once(_reversed_windows)
    deconvolve = context.device.kernels.deconvolver(windows) if windows else None
    if deconvolve and deconvolve.room * BYTES_PER_VALUE <= min(context.budget, _MOST_UNROLLED_BYTES):
        weights, *bias = context.weights
        return deconvolve(
            bottom, weights, bias[0] if bias else context.xp.zeros(context.top_shape()[1], np.float32)
        )
    return _with_bias(context, _spread(context, bottom))


def _reversed_windows(context: ForwardContext) -> Windows | None:
    """For a deconvolution of images in two dimensions, the convolution from its top back to its bottom."""
    settings = context.settings(ConvolutionParameter)
    if context.bottom.ndim != 4 or settings.axis % 4 != 1:
        return None
    y, x = _axes(settings, 2)
    _, channels, rows, columns = context.bottom.shape
    return Windows(context.top_shape(), y, x, channels, settings.group, rows, columns)


def _spread(context: ForwardContext, bottom: Array) -> Array:
    """Each input cell adds its weights to a window of the padded output."""
    images, axes, sizes = window_layout(context, bottom)
    groups, input_sizes = context.settings(ConvolutionParameter).group, images.shape[2:]
    filters = context.weights[0].reshape(groups, images.shape[1] // groups, -1).transpose(0, 2, 1)
    outputs = groups * context.weights[0].shape[1]
    shape = (len(images), outputs, *(size + 2 * axis.pad for axis, size in zip(axes, sizes, strict=True)))
    context.require_room("its padded output", shape)
    padded = context.xp.zeros(shape, np.float32)
    row_values = groups * filters.shape[1] * prod(input_sizes[1:])
    is_huge = row_values > _PIECE_VALUES and prod(input_sizes) < prod(axis.kernel for axis in axes)
    if is_huge and all(axis.dilation for axis in axes):  # Caffe accepts a dilation of 0, but a slice does not
        _add_by_cell(context, padded, images, filters, axes)
    else:
        _add_by_tap(context, padded, images, filters, axes)
    return padded[_unpadded(axes, sizes)].reshape(len(images), outputs, -1)


def _add_by_cell(
    context: ForwardContext, padded: Array, images: Array, filters: Array, axes: Sequence[Axis]
) -> None:
    """Deconvolve into `padded` one input cell at a time. This suits a huge kernel on a small input."""
    kernel = [axis.kernel for axis in axes]
    for image, *cell in np.ndindex(len(images), *images.shape[2:]):
        end_piece()
        values = matmul(context.xp, filters, images[image, :, *cell].reshape(len(filters), -1, 1))
        window = (
            slice(place * axis.stride, place * axis.stride + axis.extent, axis.dilation)
            for place, axis in zip(cell, axes, strict=True)
        )
        padded[image, :, *window] += values.reshape(-1, *kernel)


def _add_by_tap(
    context: ForwardContext, padded: Array, images: Array, filters: Array, axes: Sequence[Axis]
) -> None:
    """Deconvolve into `padded` one kernel cell (tap) at a time, for many input cells at once."""
    (groups, _, per_group), outputs, input_sizes = filters.shape, padded.shape[1], images.shape[2:]
    taps = [[tap * axis.dilation for tap in range(axis.kernel)] for axis in axes]
    row_values = groups * filters.shape[1] * prod(input_sizes[1:])
    for batch, rows in _pieces(context, len(images), input_sizes[0], row_values, _PIECE_VALUES):
        piece = images[batch, :, rows]
        columns = matmul(context.xp, filters, piece.reshape(len(piece), groups, per_group, -1))
        columns = columns.reshape(len(piece), outputs, -1, *piece.shape[2:])
        runs = [(rows.start, rows.stop), *((0, size) for size in input_sizes[1:])]
        for place, offsets in enumerate(product(*taps)):
            context.check_cancelled()
            cells = (
                slice(offset + first * axis.stride, offset + (stop - 1) * axis.stride + 1, axis.stride)
                for offset, (first, stop), axis in zip(offsets, runs, axes, strict=True)
            )
            padded[batch, :, *cells] += columns[:, :, place]


def _with_bias(context: ForwardContext, top: Array) -> Array:
    """Add the bias, if there is one. `top` has three axes, and may be overwritten."""
    if len(context.weights) > 1:
        top += context.weights[1][:, None]
    return top
