"""Dense and convolutional layers, and the reverse of pooling."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.filler import SMALL_CONSTANT, XAVIER
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.declarations.mycaffe.common import Biases, BiasTerm, DenseAxis, Weights
from params.schema.dialect import MYCAFFE
from params.schema.markers import AtLeast, Between, Description, Double, Scale, UInt, UsedWhen, Usual
from params.schema.parameter import Parameter


class LinearParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_output: Annotated[
        UInt,
        Description("How many features come out for each position; the size of the top's last axis."),
        AtLeast(1),
        Usual(1, 4096, Scale.BINARY),
    ] = 0
    axis: DenseAxis = 2
    bias_term: BiasTerm = True
    weight_filler: Weights = XAVIER
    bias_filler: Annotated[Biases, UsedWhen("bias_term", True)] = SMALL_CONSTANT
    transpose: Annotated[
        bool,
        Description(
            "Store the weights as inputs × outputs instead of outputs × inputs. Loaded weights must be laid "
            "out to match."
        ),
    ] = True
    enable_fused_comp: Annotated[
        bool,
        Description(
            "Hand the matrix product to MyCaffe's fused GPU operations instead of running it as a plain call."
        ),
    ] = False
    output_contains_predictions: Annotated[
        bool,
        Description(
            "Mark the top as the net's prediction, so that tools can find it. The values do not change."
        ),
    ] = False


class ConvolutionOctaveParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    alpha_in: Annotated[
        Double,
        Description(
            "The share of input channels that arrive at half resolution, in the second bottom. Use 0 in the "
            "first octave layer."
        ),
        Between(0, 1),
    ] = 0.5
    alpha_out: Annotated[
        Double,
        Description(
            "The share of num_output that leaves at half resolution, in the second top. It must be below 1; "
            "use 0 in the last octave layer."
        ),
        Between(0, 1),
    ] = 0.5


@naming(mycaffe="SpatialAttentionParameter.ACTIVATION")
class SpatialActivation(Choice):
    RELU = 0, "Set negative values to zero. MyCaffe offers nothing else here."


class SpatialAttentionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    kernel_size: Annotated[
        UInt,
        Description(
            "The side of the inner convolutions' window. They always pad by 1, so only 3 keeps the map's "
            "size."
        ),
        AtLeast(1),
    ] = 3
    axis: Annotated[
        int,
        Description(
            "The channel axis of the inner convolutions. The softmax runs over axis 1 whatever is given here."
        ),
    ] = 1
    activation: Annotated[
        SpatialActivation,
        Description("The function between the two convolutions that work out the attention weights."),
    ] = SpatialActivation.RELU


class UnPoolingParameter(PoolingParameter, frozen=True, kw_only=True):
    """Kernel, stride and pad are those of the pooling that is undone."""

    known_to: ClassVar = MYCAFFE

    pool: Annotated[
        PoolMethod,
        Description(
            "The kind of pooling to undo: MAX puts each value in one cell of its window, and AVE spreads it "
            "over all."
        ),
    ] = PoolMethod.MAX
    unpool_size: Annotated[
        tuple[UInt, ...],
        Description(
            "The side of the square output, since several sizes pool to the same one. Only the first entry "
            "counts; unset, it is worked out from the window."
        ),
    ] = ()
    unpool_h: Annotated[
        UInt | None,
        Description(
            "The output's height in rows, in place of the one worked out from the window. unpool_size "
            "overrides it."
        ),
    ] = None
    unpool_w: Annotated[
        UInt | None,
        Description(
            "The output's width in columns, in place of the one worked out from the window. unpool_size "
            "overrides it."
        ),
    ] = None
