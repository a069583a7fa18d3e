"""SSD's prior boxes."""

from math import sqrt

import numpy as np

from compute.arrays import Array
from compute.engine.forward_context import ForwardContext, forward
from params.net.rules.detection import aspect_ratios
from params.schema.declarations.detection import PriorBoxParameter

_DEFAULT_VARIANCE = 0.1


@forward("PriorBox")
def prior_box(context: ForwardContext) -> list[Array]:
    """It depends on its bottoms' sizes alone, so it is worked out on the host. Pairs are (x, y)."""
    settings = context.settings(PriorBoxParameter)
    rows, columns = context.bottom.shape[2:]
    image = (
        _pair(settings.img_size, settings.img_w, settings.img_h)
        or (*context.bottoms[1].shape, 1, 1, 1, 1)[3:1:-1]
    )
    spacing = _pair(settings.step, settings.step_w, settings.step_h) or np.divide(image, (columns, rows))
    centres = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + settings.offset) * spacing
    halves = np.array(_box_sizes(settings)) / 2
    corners = np.concatenate([centres[:, :, None] - halves, centres[:, :, None] + halves], 3) / np.tile(
        image, 2
    )
    variances = np.broadcast_to(settings.variance or _DEFAULT_VARIANCE, corners.shape)
    return [context.device.to_device([corners.clip(0, 1) if settings.clip else corners, variances])]


def _pair(both: float | None, x: float | None, y: float | None) -> tuple[float, float] | None:
    return (x, y) if x and y else (both, both) if both else None


def _box_sizes(settings: PriorBoxParameter) -> list[tuple[float, float]]:
    """For each min_size: its square, the square between it and its max_size, and then the other ratios."""
    sizes = []
    for index, smallest in enumerate(settings.min_size):
        sides = [smallest, *(sqrt(smallest * largest) for largest in settings.max_size[index : index + 1])]
        sizes += [(side, side) for side in sides]
        sizes += [(smallest * root, smallest / root) for root in np.sqrt(aspect_ratios(settings)[1:])]
    return sizes
