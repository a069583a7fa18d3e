"""The parts of an N-HiTS forecaster."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.mycaffe.common import DenseAxis
from params.schema.dialect import MYCAFFE
from params.schema.markers import AtLeast, Between, Description, InMyCaffe, Scale, Usual
from params.schema.parameter import Parameter


@naming(mycaffe="FcParameter.ACTIVATION")
class FcActivation(Choice):
    RELU = 0, "Set negative values to zero. It is the only one that MyCaffe reads from text."
    PRELU = 1, "A ReLU with a learned slope for negative values.", MYCAFFE, ()
    ELU = 2, "Bend negative values smoothly towards −1.", MYCAFFE, ()
    SOFTPLUS = 3, "A smooth ReLU that stays above zero.", MYCAFFE, ()
    TANH = 4, "Squeeze values into the range −1 to 1.", MYCAFFE, ()
    SIGMOID = 5, "Squeeze values into the range 0 to 1.", MYCAFFE, ()
    GELU = 6, "A smooth ReLU based on the normal distribution.", MYCAFFE, ()
    SWISH = 7, "Each value times its own sigmoid.", MYCAFFE, ()
    MISH = 8, "Each value times the tanh of its softplus.", MYCAFFE, ()


class FcParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_output: Annotated[
        int,
        Description("The width of the dense layer, and so how many features come out."),
        AtLeast(1),
        Usual(1, 4096, Scale.BINARY),
    ] = 512
    axis: DenseAxis = 2
    activation: Annotated[
        FcActivation,
        Description("The function after the dense layer. MyCaffe refuses any but RELU in a file."),
    ] = FcActivation.RELU
    enable_normalization: Annotated[
        bool, Description("Normalise the values between the activation and the dropout.")
    ] = False
    dropout_ratio: Annotated[
        float,
        Description("The share of outputs that are zeroed in training. 0 turns dropout off."),
        Between(0, 1),
    ] = 0.1
    bias_term: Annotated[
        bool,
        Description(
            "Whether the dense layer adds a learned offset. MyCaffe never takes it from text, so it is "
            "always on."
        ),
        InMyCaffe(ignored=True),
    ] = True


@naming(mycaffe="NHitsBlockParameter.DATA_ORDER", any_case=True)
class DataOrder(Choice):
    NTC = 0, "Items, then time steps, then variables.", MYCAFFE, ("NTC", "0")
    NCT = 1, "Items, then variables, then time steps.", MYCAFFE, ("NCT", "1")


class NHitsBlockParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_input_chunks: Annotated[
        int, Description("How many past time steps the block sees and reconstructs."), AtLeast(1)
    ] = 30
    num_output_chunks: Annotated[
        int, Description("How many future time steps the block forecasts."), AtLeast(1)
    ] = 7
    num_layers: Annotated[
        int, Description("How many FC layers follow the pooling, each set up by fc_param.")
    ] = 2
    downsample_size: Annotated[
        int,
        Description(
            "The block predicts only one point for this many steps and interpolates between them. More "
            "gives a smoother forecast."
        ),
        AtLeast(1),
    ] = 1
    data_order: Annotated[
        DataOrder,
        Description(
            "Whether time or the variables come first in the input. Inside a stack, the stack's setting "
            "replaces it."
        ),
    ] = DataOrder.NTC


class NHitsStackParameter(Parameter, frozen=True, kw_only=True):
    """MyCaffe saves nhits_block_param's values in this block, so these are lost."""

    known_to: ClassVar = MYCAFFE

    num_blocks: Annotated[
        int,
        Description("How many blocks are chained in this stack. Their forecasts are added up."),
        AtLeast(1),
    ] = 1
    num_stacks: Annotated[
        int,
        Description(
            "How many stacks the whole model has. It only serves auto_pooling_downsample_index, and adds no "
            "layers."
        ),
    ] = 1
    auto_pooling_downsample_index: Annotated[
        int,
        Description(
            "This stack's place among num_stacks, counted from 0, from which pooling and downsampling sizes "
            "are chosen. −1 keeps those given."
        ),
    ] = -1
    data_order: Annotated[
        DataOrder,
        Description("Whether time or the variables come first in the input. It is passed on to every block."),
    ] = DataOrder.NTC
