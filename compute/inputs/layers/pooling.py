"""Test inputs for pooling."""

import numpy as np
from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, channelwise, valid_values
from params.net.geometry import pool_geometry
from params.net.layer import Layer
from params.schema.declarations.kernel import PoolingParameter
from params.schema.declarations.mycaffe.learned import UnPoolingParameter


@channelwise("Pooling")
def has_windows(layer: Layer) -> bool:
    """Global pooling would leave only three numbers of a colour picture."""
    return not layer.settings(PoolingParameter).global_pooling


@valid_values("UnPooling", bottom=1, default_shape=lambda first: first)
def pooling_mask(bottom: BottomContext) -> ArrayLike:
    settings = bottom.layer.settings(UnPoolingParameter)
    return _first_cells(bottom, *(settings.unpool_size[:1] * 2 or (settings.unpool_h, settings.unpool_w)))


@valid_values("UnPooling1", bottom=1, default_shape=lambda first: first)
def _first_cells(bottom: BottomContext, rows: int | None = None, columns: int | None = None) -> ArrayLike:
    """The place of each window's first cell, in a top of this size or else of the window's own."""
    height, width = (*bottom.shape, 1, 1, 1, 1)[2:4]
    window = pool_geometry(bottom.layer.settings(UnPoolingParameter), height, width)
    rows, columns = rows or window.rows.unpooled(height), columns or window.columns.unpooled(width)
    row = np.clip(np.arange(height) * window.rows.stride - window.rows.pad, 0, rows - 1)
    column = np.clip(np.arange(width) * window.columns.stride - window.columns.pad, 0, columns - 1)
    return np.resize(row[:, None] * columns + column, bottom.shape)
