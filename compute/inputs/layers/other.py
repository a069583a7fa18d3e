"""Test inputs for the layers of no other family."""

from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, valid_values


@valid_values("Debug", bottom=1)
def debug_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(10)


@valid_values("Decode", "Knn", "DataSequence", bottom=1, default_shape=lambda first: first[:1])
@valid_values("TripletLoss", bottom=3, default_shape=lambda first: first[:1])
def two_classes(bottom: BottomContext) -> ArrayLike:
    """The fewest that any of these layers has, so that the labels also suit whatever else reads them."""
    return bottom.integers_below(2)
