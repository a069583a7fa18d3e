"""The tops of data layers that are the same for any data."""

import numpy as np

from compute.arrays import HostArray, Sizes
from compute.inputs.hooks import fixed_values


@fixed_values("TokenizedData")
def positions(slot: int, shape: Sizes) -> HostArray | None:
    if slot != 1 or not shape:
        return None
    return np.resize(np.arange(shape[-1], dtype=np.float32), shape)
