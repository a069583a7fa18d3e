"""Test inputs for resizing layers."""

import numpy as np
from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, channelwise, valid_values
from params.net.layer import Layer
from params.schema.declarations.resizing import PSROIPoolingParameter, ROIPoolingParameter


@channelwise("Interp")
def always(layer: Layer) -> bool:
    return True


@valid_values("ROIPooling", bottom=1, default_shape=lambda first: (4, 5))
def roi_regions(bottom: BottomContext) -> ArrayLike:
    return _regions(bottom, bottom.layer.settings(ROIPoolingParameter).spatial_scale or 1)


@valid_values("PSROIPooling", bottom=1, default_shape=lambda first: (4, 5))
def psroi_regions(bottom: BottomContext) -> ArrayLike:
    return _regions(bottom, bottom.layer.settings(PSROIPoolingParameter).spatial_scale or 1)


def _regions(bottom: BottomContext, spatial_scale: float) -> ArrayLike:
    """Rows of item, left, top, right and bottom, each covering the middle of the first item."""
    height, width = bottom.bottom_shapes[0][-2:]
    count = bottom.shape[0]
    near, far = bottom.random.uniform(0, 0.3, (count, 2)), bottom.random.uniform(0.7, 1, (count, 2))
    corners = np.hstack([near, far]) * [width - 1, height - 1, width - 1, height - 1]
    return np.resize(np.hstack([np.zeros((count, 1)), np.floor(corners / spatial_scale)]), bottom.shape)


@valid_values("Upsample", bottom=1, default_shape=lambda first: first)
def unpooling_mask(bottom: BottomContext) -> ArrayLike:
    """The first cell of each 2×2 window."""
    height, width = bottom.shape[-2:]
    row, column = np.ogrid[:height, :width]
    return np.broadcast_to(4 * row * width + 2 * column, bottom.shape).copy()
