"""Layers that bring values to a common scale."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.data import ScoreNormalization
from params.schema.declarations.engine import OwnCodeParameter
from params.schema.dialect import MYCAFFE
from params.schema.markers import Description, Double, InMyCaffe, NeverUsed, Scale, UsedWhen, Usual
from params.schema.parameter import Parameter


class LayerNormParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    epsilon: Annotated[
        Double,
        Description(
            "A small number that keeps the divisor above zero. PyTorch's default is 0.00001, so set that "
            "for weights from there."
        ),
        Usual(1e-12, 0.01, Scale.LOG),
    ] = 1e-10
    enable_cuda_impl: Annotated[
        bool,
        Description(
            "Normalise in one dedicated piece of GPU code instead of many small steps, which is faster."
        ),
    ] = False
    enable_passthrough: Annotated[
        bool,
        Description(
            "Skip the normalisation and copy values and gradients straight through. Meant for tracking down "
            "faults."
        ),
    ] = False


class RMSNormParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    epsilon: Annotated[
        Double,
        Description(
            "A small number added under the square root, so that an all-zero vector is not divided by zero."
        ),
        Usual(1e-12, 0.01, Scale.LOG),
    ] = 1e-5
    axis: Annotated[
        int,
        Description(
            "This axis and all later ones form the vector that is normalised; earlier axes are treated apart."
        ),
    ] = 2
    enable_weights: Annotated[
        bool, Description("Multiply the normalised vector by a learned factor per feature.")
    ] = True


@naming(mycaffe="Normalization1Parameter.Norm", any_case=True, fallback="L2")
class VectorNorm(Choice):
    L1 = 1, "Meant to divide by the sum of absolute values, but the layer uses L2 all the same."
    L2 = 2, "Divide by the square root of the sum of squares."


class Normalization1Parameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    norm: Annotated[
        VectorNorm,
        Description(
            "How an item's length is meant to be measured. MyCaffe reads the key, but its layer always uses "
            "L2."
        ),
        NeverUsed(),
    ] = VectorNorm.L2


@naming(mycaffe="RevINParameter.MODE")
class RevINMode(Choice):
    NORMALIZE = 0, "At the net's start: take out each series' own mean and spread."
    DENORMALIZE = 1, "At the net's end: put the mean and spread back into the forecast."


class RevINParameter(Parameter, frozen=True, kw_only=True):
    """Settings for a layer that MyCaffe has not finished."""

    known_to: ClassVar = MYCAFFE

    mode: Annotated[RevINMode, Description("Which half of the reversible pair this layer is.")] = (
        RevINMode.NORMALIZE
    )
    num_features: Annotated[
        int, Description("How many variables the series has at each step; each is normalised apart.")
    ] = 0
    eps: Annotated[
        float,
        Description("A small number that keeps a constant series from being divided by zero."),
        Usual(1e-12, 0.01, Scale.LOG),
    ] = 1e-5
    affine: Annotated[bool, Description("Also learn a scale and a shift for each variable.")] = False
    subtract_last: Annotated[
        bool, Description("Centre each series on its latest value instead of its mean.")
    ] = False


class ZScoreParameter(OwnCodeParameter, frozen=True, kw_only=True):
    """The statistics are not given here, but looked up by name beside a data source's mean image."""

    known_to: ClassVar = MYCAFFE

    source: Annotated[
        str,
        Description(
            "The data source in MyCaffe's database that holds the statistics. It must have a mean image."
        ),
    ] = "Data"
    score_method: Annotated[
        ScoreNormalization,
        Description("Which formula is used, and so whether negative values get statistics of their own."),
        InMyCaffe(lenient=True),
    ] = ScoreNormalization.Z_SCORE
    mean_pos_param: Annotated[
        str,
        Description(
            "The name under which the mean is stored: that of all values or, with Z_SCORE_POSNEG, of the "
            "positive ones."
        ),
        InMyCaffe(aliases=("mean_param",)),
    ] = "Mean"
    stdev_pos_param: Annotated[
        str,
        Description(
            "The name under which the standard deviation is stored: that of all values or, with "
            "Z_SCORE_POSNEG, of the positive ones."
        ),
        InMyCaffe(aliases=("stdev_param",)),
    ] = "StdDev"
    mean_neg_param: Annotated[
        str,
        Description("The name under which the mean of the negative values is stored, for Z_SCORE_POSNEG."),
        UsedWhen("score_method", ScoreNormalization.Z_SCORE_POSNEG),
    ] = "Mean"
    stdev_neg_param: Annotated[
        str,
        Description(
            "The name under which the standard deviation of the negative values is stored, for "
            "Z_SCORE_POSNEG."
        ),
        UsedWhen("score_method", ScoreNormalization.Z_SCORE_POSNEG),
    ] = "StdDev"
    enabled: Annotated[
        bool, Description("Turn this off to let values through as they are, without taking the layer out.")
    ] = True


@naming(mycaffe="DataNormalizerParameter.NORMALIZATION_STEP", any_case=True)
class NormalizationStep(Choice):
    CENTER = 0, "Subtract the mean, so that values lie around zero."
    STDEV = 1, "Scale the values so that their standard deviation is 1."
    RANGE = 2, "Meant to map the input range on to output_min to output_max."
    ADDITIVE = 3, "Meant to turn a series into its running total."
    RETURNS = 4, "Meant to turn a series into its relative change from step to step."
    LOG = 5, "Replace each value by its logarithm, which needs positive input."


class DataNormalizerParameter(Parameter, frozen=True, kw_only=True):
    """Only a program can set these: a layer never takes the block from text."""

    known_to: ClassVar = MYCAFFE

    step: Annotated[
        tuple[NormalizationStep, ...],
        Description("The operations to apply; give the key once for each, first to last."),
    ] = ()
    across_data_and_label: Annotated[
        bool,
        Description(
            "Take one set of statistics from data and labels together, so that both end up on the same scale."
        ),
    ] = False
    ignore_ch: Annotated[
        tuple[int, ...], Description("The index of a channel to leave as it is. Repeat the key for more.")
    ] = ()
    input_mean: Annotated[
        Double | None, Description("A known mean for the CENTER step. Unset, it is measured from the data.")
    ] = None
    input_stdev: Annotated[
        Double | None,
        Description("A known standard deviation for the STDEV step. Unset, it is measured from the data."),
    ] = None
    input_min: Annotated[
        Double,
        Description(
            "The lowest input to expect, for the RANGE step. With input_max also 0, the range is left to "
            "the data."
        ),
    ] = 0.0
    input_max: Annotated[
        Double,
        Description(
            "The highest input to expect, for the RANGE step. With input_min also 0, the range is left to "
            "the data."
        ),
    ] = 0.0
    output_min: Annotated[Double, Description("What the RANGE step is to make of the lowest input.")] = 0.0
    output_max: Annotated[Double, Description("What the RANGE step is to make of the highest input.")] = 1.0
    label_data_channel: Annotated[
        int | None,
        Description(
            "Which channel of the data the labels belong with. Unset, labels need a channel for each of the "
            "data's."
        ),
    ] = None
