"""Layers that inspect, pass on or discard their bottoms."""

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward


@forward("Debug", "GSL")
def unchanged(context: ForwardContext) -> list[Array]:
    return [context.bottom] * len(context.layer.tops)


@forward("Silence")
def silence(context: ForwardContext) -> list[Array]:
    return []
