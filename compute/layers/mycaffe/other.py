"""MyCaffe's Decode, which classifies by distance."""

import numpy as np

from compute.arrays import Array, Mask
from compute.errors import NotComputed
from compute.forward_context import ForwardContext, forward
from params.schema.declarations.mycaffe.metric import DecodeParameter, DecodeTarget


def ignored_classes(context: ForwardContext) -> Mask:
    """For each centroid, whether ignore_label names it. Refuses a layer whose centroids do not settle it."""
    settings, centroids = context.settings(DecodeParameter), context.weights[0]
    if context.training:
        raise NotComputed("Netwright does not compute how Decode moves its centroids in phase TRAIN")
    if settings.target is DecodeTarget.KNN:
        raise NotComputed("Netwright does not compute Decode with target: KNN")
    if not centroids.ndim or centroids.size != len(centroids) * context.bottom[0].size:
        context.refuse(f"each stored centroid must hold {context.bottom[0].size} values, as an item does")
    return np.isin(np.arange(len(centroids)), settings.ignore_label)


@forward("Decode", sized_by_data=True)
def decode(context: ForwardContext) -> list[Array]:
    """Each item's squared distance from each centroid. The stored centroids decide how many there are."""
    xp, ignored = context.xp, context.device.to_device(ignored_classes(context).astype(np.float32))
    items = context.bottom.reshape(len(context.bottom), 1, -1)
    centroids = context.weights[0].reshape(len(ignored), -1)
    context.require_room("its differences", (len(items), *centroids.shape))
    distances = ((items - centroids) ** 2).sum(2)
    return [xp.where(ignored > 0, np.finfo(np.float32).max, distances)[..., None, None]]
