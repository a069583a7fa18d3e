"""Pooling and SPP."""

from collections.abc import Callable

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.kernels.cells import average_cell, max_cell
from compute.kernels.operations import pooled_shape
from params.net.geometry import PoolGeometry, pool_geometry, pyramid_geometry
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.declarations.resizing import SPPParameter

_PLAIN_CELLS = {PoolMethod.MAX: max_cell, PoolMethod.AVE: average_cell}


@forward("Pooling", replayable=True)
def pooling(context: ForwardContext) -> list[Array]:
    if pooler := context.once(_pooler):
        return [pooler(context.bottom)]
    if len(context.layer.tops) > 1:
        return list(context.device.kernels.masked_max_pool(context.bottom, _geometry(context)))
    return [_pooled(context, context.settings(PoolingParameter).pool, _geometry(context))]


def _geometry(context: ForwardContext) -> PoolGeometry:
    _, _, height, width = context.bottom.shape
    return pool_geometry(context.settings(PoolingParameter), height, width, context.mycaffe)


def _pooler(context: ForwardContext) -> Callable[[Array], Array] | None:
    """On a small tensor, reading the settings takes longer than the pooling."""
    cell = _PLAIN_CELLS.get(context.settings(PoolingParameter).pool)
    if cell is None or len(context.layer.tops) > 1:
        return None
    return context.device.kernels.pooler(cell, context.bottom.shape, _geometry(context))


@forward("SPP")
def spatial_pyramid(context: ForwardContext) -> list[Array]:
    settings = context.settings(SPPParameter)
    batch, _, height, width = context.bottom.shape
    geometries = (pyramid_geometry(level, height, width) for level in range(settings.pyramid_height))
    levels = [_pooled(context, settings.pool, geometry).reshape(batch, -1) for geometry in geometries]
    return [context.xp.concatenate(levels, 1)]


def _pooled(context: ForwardContext, method: PoolMethod, geometry: PoolGeometry) -> Array:
    kernels = context.device.kernels
    if method is PoolMethod.MAX:
        return kernels.max_pool(context.bottom, geometry)
    if method is PoolMethod.AVE:
        return kernels.average_pool(context.bottom, geometry)
    draws = context.uniform(pooled_shape(context.bottom.shape, geometry)) if context.training else None
    if context.wants_extras and draws is not None:
        context.extras["draws"] = draws
    return kernels.stochastic_pool(context.bottom, geometry, draws)
