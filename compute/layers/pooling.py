"""Pooling and SPP."""

from functools import lru_cache

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.kernels.operations import pooled_shape
from params.net.geometry import PoolGeometry, pool_geometry, pyramid_geometry
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.declarations.resizing import SPPParameter

# On a small tensor, reading the settings takes as long as the pooling.
_geometry = lru_cache(1024)(pool_geometry)


@forward("Pooling")
def pooling(context: ForwardContext) -> list[Array]:
    settings = context.settings(PoolingParameter)
    _, _, height, width = context.bottom.shape
    geometry = _geometry(settings, height, width, context.mycaffe)
    if len(context.layer.tops) > 1:
        return list(context.device.kernels.masked_max_pool(context.bottom, geometry))
    return [_pooled(context, settings.pool, geometry)]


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
