"""Test inputs for shape and arithmetic layers."""

import numpy as np
from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, valid_values
from params.schema.declarations.mycaffe.shape import GatherParameter


@valid_values("Filter", bottom=-1)
def every_other_item(bottom: BottomContext) -> ArrayLike:
    return np.resize([1, 0], bottom.shape)


@valid_values("BatchReindex", bottom=1)
def item_indices(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.bottom_shapes[0][0])


@valid_values("Gather", bottom=1, default_shape=lambda first: (4,))
def gathered_indices(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.bottom_shapes[0][bottom.layer.settings(GatherParameter).axis])
