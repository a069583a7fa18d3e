"""SSD's prior boxes."""

from math import sqrt

import numpy as np

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from params.net.rules.detection import aspect_ratios
from params.schema.declarations.detection import PriorBoxParameter

_DEFAULT_VARIANCE = 0.1


@forward("PriorBox")
def prior_box(context: ForwardContext) -> list[Array]:
    """The boxes depend only on the bottoms' sizes, so the host computes them. Pairs are (x, y)."""
    settings = context.settings(PriorBoxParameter)
    rows, columns = context.bottom.shape[2:]
    image_height, image_width = (*context.bottoms[1].shape, 1, 1, 1, 1)[2:4]
    image = _pair(settings.img_size, settings.img_w, settings.img_h) or (image_width, image_height)
    spacing = _pair(settings.step, settings.step_w, settings.step_h) or np.divide(image, (columns, rows))
    centres = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + settings.offset) * spacing
    halves = np.array(_box_sizes(settings)) / 2
    corners = np.concatenate([centres[:, :, None] - halves, centres[:, :, None] + halves], 3) / np.tile(
        image, 2
    )
    variances = np.broadcast_to(settings.variance or _DEFAULT_VARIANCE, corners.shape)
    return [context.device.to_device([corners.clip(0, 1) if settings.clip else corners, variances])]


def _pair(both: float | None, x: float | None, y: float | None) -> tuple[float, float] | None:
    if x and y:
        return x, y
    return (both, both) if both else None


def _box_sizes(settings: PriorBoxParameter) -> list[tuple[float, float]]:
    """The width and height of each box at one cell.

    Each min_size gives a square, a larger square if it has a max_size, and a box for each other aspect ratio.
    """
    sizes = []
    for index, smallest in enumerate(settings.min_size):
        sides = [smallest, *(sqrt(smallest * largest) for largest in settings.max_size[index : index + 1])]
        sizes += [(side, side) for side in sides]
        sizes += [(smallest * root, smallest / root) for root in np.sqrt(aspect_ratios(settings)[1:])]
    return sizes
