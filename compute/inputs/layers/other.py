"""Test inputs for the layers of no other family."""

from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, valid_values


@valid_values("Debug", bottom=1)
def debug_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(10)
