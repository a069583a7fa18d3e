"""Type aliases for arrays and their shapes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any  # a NumPy or a CuPy array, whichever the device holds; they share no base class
HostArray: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]  # on the host
Sizes: TypeAlias = tuple[int, ...]  # a shape with every size known

FLOAT = np.dtype(np.float32)  # NumPy takes this faster than the class
FLT_MAX = float(np.finfo(np.float32).max)
FLT_MIN = float(np.finfo(np.float32).tiny)
