"""MyCaffe's own LSTM layers, and the attention that goes with them."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.declarations.filler import SMALL_CONSTANT, XAVIER
from params.schema.declarations.mycaffe.common import Biases, Weights
from params.schema.dialect import MYCAFFE
from params.schema.markers import AtLeast, Description, Double, InMyCaffe, NeverUsed, Scale, UInt, Usual
from params.schema.parameter import Parameter

_StateSize = Annotated[
    UInt, Description("The size of the hidden state and of the cell state, for each stream."), AtLeast(1)
]
_Clipping = Annotated[
    Double,
    Description(
        "Gradients at the gates are cut off at ± this value, to keep them from exploding. 0 leaves them "
        "alone."
    ),
]
_OpenForgetGate = Annotated[
    bool, Description("Start the forget gate's bias at 5, so that a new cell remembers almost everything.")
]


class LSTMSimpleParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_output: Annotated[_StateSize, Usual(1, 4096, Scale.BINARY)] = 0
    batch_size: Annotated[
        UInt,
        Description(
            "How many streams share axis 0 of the input. That axis divided by this is the number of steps."
        ),
        AtLeast(1),
        Usual(1, 512, Scale.BINARY),
    ] = 1
    weight_filler: Weights = XAVIER
    bias_filler: Biases = SMALL_CONSTANT
    clipping_threshold: _Clipping = 0.0
    enable_clockwork_forgetgate_bias: Annotated[_OpenForgetGate, InMyCaffe(dropped=True)] = False


class LSTMAttentionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_output: Annotated[_StateSize, Usual(1, 4096, Scale.BINARY)] = 0
    enable_attention: Annotated[
        bool,
        Description(
            "At each step, also feed the cell a weighted sum of the encoder's output, which comes from the "
            "third and fourth bottoms."
        ),
    ] = False
    num_output_ip: Annotated[
        UInt,
        Description(
            "Above 0, a dense layer maps each step's state to this many outputs, such as one per word. A "
            "fifth bottom overrides the number."
        ),
    ] = 0
    weight_filler: Weights = XAVIER
    bias_filler: Biases = SMALL_CONSTANT
    clipping_threshold: _Clipping = 0.0
    enable_clockwork_forgetgate_bias: _OpenForgetGate = False


class AttentionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    dim: Annotated[
        UInt,
        Description(
            "The width to which encoding and state are projected before they are compared. Make it the "
            "LSTM's num_output."
        ),
        AtLeast(1),
    ] = 1
    axis: Annotated[
        int,
        Description(
            "Meant to choose the softmax's axis. MyCaffe reads the key, but the layer does not use it."
        ),
        NeverUsed(),
    ] = 2
    weight_filler: Weights = XAVIER
    bias_filler: Biases = SMALL_CONSTANT
