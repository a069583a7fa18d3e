"""MyCaffe's two ways to undo a pooling."""

import numpy as np

from compute.arrays import Array, HostArray
from compute.forward_context import ForwardContext, forward
from compute.kernels.matmul import matmul
from params.net.geometry import Axis, PoolGeometry, pool_geometry, window_start, window_stop
from params.schema.declarations.kernel import PoolMethod
from params.schema.declarations.mycaffe.learned import UnPoolingParameter


def _planes(context: ForwardContext) -> Array:
    batch, channels, height, width = (*context.bottom.shape, 1, 1, 1, 1)[:4]
    return context.bottom.reshape(batch * channels, height, width)


def _scattered(context: ForwardContext, unmasked_places: Array) -> Array:
    """Put each value at the place in its plane that the mask gives, or else at `unmasked_places`."""
    xp, planes, (rows, columns) = context.xp, _planes(context), context.top_shape()[2:]
    places = unmasked_places.reshape(1, -1)
    if len(context.bottoms) > 1:
        if context.bottoms[1].size != planes.size:
            context.refuse(f"the mask {context.layer.bottoms[1]} must have the first bottom's shape")
        places = context.indices(context.bottoms[1], rows * columns, "mask value").reshape(len(planes), -1)
    top = xp.zeros((len(planes), rows * columns), np.float32)
    top[xp.arange(len(planes))[:, None], places] = planes.reshape(len(planes), -1)
    return top


def _window(context: ForwardContext) -> PoolGeometry:
    """MyCaffe uses one stride and one pad for both axes, whatever else is given."""
    settings = context.settings(UnPoolingParameter).clone(
        stride_h=None, stride_w=None, pad_h=None, pad_w=None
    )
    return pool_geometry(settings, *_planes(context).shape[1:])


def _window_starts(axis: Axis, size: int, cells: int) -> Array:
    return np.clip([window_start(index, axis.stride, axis.pad) for index in range(size)], 0, cells - 1)


def _spreading(axis: Axis, size: int, cells: int) -> HostArray:
    """A matrix of size × cells that shares each value equally among the cells of its window."""
    matrix = np.zeros((size, cells), np.float32)
    for index in range(size):
        start = window_start(index, axis.stride, axis.pad)
        stop = window_stop(start, axis.kernel, cells, axis.pad)
        matrix[index, start:stop] = 1 / max(stop - start, 1)
    return matrix


def spreading_matrices(context: ForwardContext) -> tuple[HostArray, HostArray]:
    """The matrices with which AVE unpooling spreads the rows and the columns."""
    window, (height, width), (rows, columns) = (
        _window(context),
        _planes(context).shape[1:],
        context.top_shape()[2:],
    )
    return _spreading(window.rows, height, rows), _spreading(window.columns, width, columns)


@forward("UnPooling")
def unpooling(context: ForwardContext) -> list[Array]:
    xp, planes, window = context.xp, _planes(context), _window(context)
    (_, height, width), (rows, columns) = planes.shape, context.top_shape()[2:]
    if context.settings(UnPoolingParameter).pool is PoolMethod.MAX:
        starts = _window_starts(window.rows, height, rows), _window_starts(window.columns, width, columns)
        return [_scattered(context, xp.asarray(starts[0][:, None] * columns + starts[1]))]
    down, across = map(context.device.to_device, spreading_matrices(context))
    widened = matmul(xp, planes.reshape(-1, width), across).reshape(-1, height, columns)
    top = matmul(xp, down.T, widened).reshape(-1)
    top[planes.size :] = 0  # MyCaffe fills only as many cells as its bottom has
    return [top]


@forward("UnPooling1")
def first_unpooling(context: ForwardContext) -> list[Array]:
    """Without a mask, each plane's values come first in its larger plane, in their order."""
    if context.settings(UnPoolingParameter).pool is not PoolMethod.MAX:
        context.refuse("MyCaffe's UnPooling1 undoes only MAX pooling")
    return [_scattered(context, context.xp.arange(_planes(context)[0].size))]
