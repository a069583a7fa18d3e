"""Test inputs for dense layers."""

from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, valid_values
from params.schema.declarations.dense import EmbedParameter


@valid_values("Embed", bottom=0, default_shape=lambda first: (1, 16))
def token_indices(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.layer.settings(EmbedParameter).input_dim or 1)
