"""Test inputs for recurrent layers."""

import numpy as np
from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, stacks_streams, valid_values
from params.net.layer import Layer
from params.schema.declarations.mycaffe.recurrent import LSTMSimpleParameter
from params.schema.declarations.recurrent import RecurrentParameter


@valid_values("LSTM", "RNN", "LstmAttention", bottom=1, default_shape=lambda first: first[:2])
def continuation_flags(bottom: BottomContext) -> ArrayLike:
    """0 at the first step of each stream, and 1 after it."""
    cont = np.ones(bottom.bottom_shapes[0][:2])
    by_step = cont.T if bottom.layer.settings(RecurrentParameter).batch_first else cont
    by_step[0] = 0
    return np.resize(cont, bottom.shape)  # MyCaffe lets it have any shape


@valid_values("LSTMUnit", bottom=2)
def always_continue(bottom: BottomContext) -> ArrayLike:
    return np.ones(bottom.shape)


@valid_values("LstmSimple", bottom=1, default_shape=lambda first: first[:1])
def row_flags(bottom: BottomContext) -> ArrayLike:
    """0 in the rows of the first step, and 1 after them."""
    cont = np.ones(bottom.shape)
    cont[: bottom.layer.settings(LSTMSimpleParameter).batch_size] = 0
    return cont


@stacks_streams("LstmSimple")
def always(layer: Layer) -> bool:
    return True
