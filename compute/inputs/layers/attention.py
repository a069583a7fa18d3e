"""Test inputs for MyCaffe's attention layers."""

from math import prod

import numpy as np
from numpy.typing import ArrayLike

from compute.inputs.hooks import SCORE_RANGE, BottomContext, Range, input_range, step_axis, valid_values
from params.net.layer import Layer


@step_axis(
    "TransformerBlock",
    "CausalSelfAttention",
    "MultiheadAttention",
    "MultiheadAttentionInterp",
    "PositionalEncoder",
)
def after_the_batch(layer: Layer) -> int:
    return 1


@input_range("CausalSelfAttention", "MultiheadAttention", "MultiheadAttentionInterp", "Attention")
def telling_scores(layer: Layer) -> Range:
    """With MyCaffe's small starting weights, smaller values would give every key the same share."""
    return SCORE_RANGE


@valid_values("MultiheadAttention", "TransformerBlock", bottom=3, default_shape=lambda first: first[:2])
@valid_values("TransformerBlock", bottom=1, default_shape=lambda first: first[:2])
def mask(bottom: BottomContext) -> ArrayLike:
    """A square mask hides the later steps. One with a value for each key hides none."""
    batch, steps = (*bottom.bottom_shapes[0], 1)[:2]
    if prod(bottom.shape) == batch * steps and bottom.shape != (1, 1, steps, steps):
        return np.ones(bottom.shape)
    return np.resize(np.tri(steps), bottom.shape)


@valid_values("LstmAttention", bottom=3, default_shape=lambda first: first[:2])
@valid_values("Attention", bottom=2, default_shape=lambda first: first[:2])
def every_step(bottom: BottomContext) -> ArrayLike:
    return np.ones(bottom.shape)
