"""Test inputs for dense layers."""

import numpy as np
from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, row_width, valid_values
from params.net.layer import Layer
from params.schema.declarations.dense import EmbedParameter
from params.schema.declarations.mycaffe.fusion import (
    CategoricalTransformationParameter,
    NumericTransformationParameter,
)


@valid_values("Embed", bottom=0, default_shape=lambda first: (1, 16))
def token_indices(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.layer.settings(EmbedParameter).input_dim or 1)


@valid_values("CategoricalTrans", bottom=0, default_shape=lambda first: first)
@valid_values("ChannelEmbedding", bottom=1, default_shape=lambda first: first)
def categories(bottom: BottomContext) -> ArrayLike:
    limits = bottom.layer.settings(CategoricalTransformationParameter).cardinality or (1,)
    return np.asarray(bottom.random.integers(np.maximum(np.resize(limits, bottom.shape), 1)))


@row_width("ChannelEmbedding")
def variable_count(layer: Layer, slot: int) -> int:
    numbers, kinds = (
        layer.settings(NumericTransformationParameter),
        layer.settings(CategoricalTransformationParameter),
    )
    return max(kinds.num_input if slot else numbers.num_input, 1)
