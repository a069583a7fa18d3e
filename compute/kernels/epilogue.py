"""What a kernel does to each value as it stores it, in place of the layers that would follow it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from compute.arrays import HostArray


class Epilogue(NamedTuple):
    """Scale and shift a value, add another tensor's, multiply by `slope` if that is negative, and clamp it.

    Each field is one number, or one for each channel. NaN stays NaN.
    """

    scale: ArrayLike = 1.0
    shift: ArrayLike = 0.0
    slope: ArrayLike = 1.0
    floor: ArrayLike = -np.inf
    ceiling: ArrayLike = np.inf

    def table(self, channels: int) -> HostArray:
        """As kernels take it: flat, with the fields of one channel after those of another."""
        table = np.empty((channels, len(self)), np.float32)
        for column, values in enumerate(self):
            table[:, column] = values
        return table.ravel()


SCALES, SHIFTS = (slice(field, None, len(Epilogue._fields)) for field in (0, 1))  # in a table
