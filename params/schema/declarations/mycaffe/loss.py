"""MyCaffe's further losses."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    WHOLE_NUMBER,
    Between,
    Category,
    Description,
    Double,
    InMyCaffe,
    NeverUsed,
    Scale,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_PENALTIES = Category("Extra penalties")
_WEIGHTING = Category("Weighting")


@naming(mycaffe="BCEWithLogitsLossParameter.REDUCTION")
class LossReduction(Choice):
    MEAN = 0, "Average the losses, so that the result does not grow with the batch."
    SUM = 1, "Add the losses up, so that a larger batch gives a larger gradient."


class BCEWithLogitsLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    reduction: Annotated[
        LossReduction,
        Description(
            "How the separate losses become one number. A layer never takes this block from text, so a "
            "loaded net averages."
        ),
    ] = LossReduction.MEAN


@naming(mycaffe=".MEAN_ERROR")
class MeanError(Choice):
    MSE = 1, "The mean of the squared errors, which large errors dominate."
    MAE = 2, "The mean of the absolute errors, which is less swayed by outliers."


class MeanErrorLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    mean_error_type: Annotated[
        MeanError, Description("Whether errors are squared or taken as they are before averaging.")
    ] = MeanError.MAE
    axis: Annotated[
        int,
        Description(
            "The axis that holds one item's predictions. Earlier axes count as the batch when the loss is "
            "normalised."
        ),
    ] = 1
    penalize_values_above_threshold: Annotated[
        float | None,
        Description(
            "Turns on an extra squared penalty, meant for errors above this size. It is compared with the "
            "error, not the prediction."
        ),
        _PENALTIES,
    ] = None
    above_penalty_portion_lambda: Annotated[
        float,
        Description(
            "How much of the penalty from penalize_values_above_threshold joins the loss. Unused without "
            "that key."
        ),
        _PENALTIES,
        UsedWhen("penalize_values_above_threshold"),
    ] = 1.0
    penalize_values_below_threshold: Annotated[
        float | None,
        Description(
            "Turns on an extra squared penalty, meant for errors below this size. It is compared with the "
            "error, not the prediction."
        ),
        _PENALTIES,
    ] = None
    below_penalty_portion_lambda: Annotated[
        float,
        Description(
            "How much of the penalty from penalize_values_below_threshold joins the loss. Unused without "
            "that key."
        ),
        _PENALTIES,
        UsedWhen("penalize_values_below_threshold"),
    ] = 1.0
    enable_weighted_loss: Annotated[
        bool,
        Description(
            "Sort targets into ranges, and count those in rare or badly predicted ranges more heavily."
        ),
        _WEIGHTING,
    ] = False
    weight_bucket_count: Annotated[
        int,
        Description("How many ranges the targets are sorted into for weighting."),
        _WEIGHTING,
        UsedWhen("enable_weighted_loss", True),
    ] = 20
    weight_frequency_error_alpha: Annotated[
        float,
        Description("What decides a range's weight: 1 is its rarity alone, and 0 its errors alone."),
        _WEIGHTING,
        UsedWhen("enable_weighted_loss", True),
    ] = 0.7
    max_weight: Annotated[
        float,
        Description("Caps the weight, so that a very rare target cannot swamp a batch."),
        _WEIGHTING,
        UsedWhen("enable_weighted_loss", True),
    ] = 10.0
    weight_max_history: Annotated[
        int,
        Description(
            "How many recent values the ranges remember. Fewer lets the weights follow changes sooner."
        ),
        _WEIGHTING,
        UsedWhen("enable_weighted_loss", True),
    ] = 1000
    weight_warmup_iterations: Annotated[
        int,
        Description("Iterations that run unweighted at first, while the span of the targets is measured."),
        _WEIGHTING,
        UsedWhen("enable_weighted_loss", True),
    ] = 100
    weight_buckets_min_value: Annotated[
        float | None,
        Description(
            "Where the first range begins, in place of the measured value. MyCaffe can read only a whole "
            "number here."
        ),
        _WEIGHTING,
        InMyCaffe(form=WHOLE_NUMBER),
    ] = None
    weight_buckets_max_value: Annotated[
        float | None,
        Description(
            "Where the last range ends, in place of the measured value. MyCaffe can read only a whole "
            "number here."
        ),
        _WEIGHTING,
        InMyCaffe(form=WHOLE_NUMBER),
    ] = None


class NLLLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    axis: Annotated[
        int,
        Description(
            "The axis that runs over the classes. There must be one label for each position along the others."
        ),
    ] = 1


class TripletLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    alpha: Annotated[
        Double,
        Description(
            "The margin: how much further from the anchor the negative must be than the positive for the "
            "loss to be zero."
        ),
        Usual(0.1, 10, Scale.LOG),
    ] = 1.1
    pregen_label_start: Annotated[
        int,
        Description(
            "The label that the first centroid belongs to. Used only when centroids come in as a fifth "
            "bottom."
        ),
    ] = 0


class PairwiseLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    margin: Annotated[
        Double,
        Description(
            "How far apart, in the right order, two predictions should be. Pairs that are closer add to the "
            "loss."
        ),
        Usual(0.1, 10, Scale.LOG),
    ] = 1.0
    weight_by_return_diff: Annotated[
        bool,
        Description(
            "Meant to choose whether pairs with very different returns count more. The layer always weights "
            "them so."
        ),
        NeverUsed(),
    ] = True
    min_return_diff: Annotated[
        Double,
        Description(
            "Meant as the smallest gap in returns for which a pair counts. MyCaffe reads the key, but the "
            "layer does not use it."
        ),
        NeverUsed(),
    ] = 1e-6


class QuantileLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    desired_quantile: Annotated[
        tuple[float, ...],
        Description("A quantile to predict, such as 0.5 for the median. Give one for each output, in order."),
        Between(0, 1),
    ] = ()


class SharpeLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    annualize: Annotated[
        bool,
        Description(
            "Multiply by √252, which turns a ratio of daily returns into a yearly one. The gradient grows "
            "with it."
        ),
    ] = True


class TVLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    beta: Annotated[
        float,
        Description(
            "The power of each pixel's gradient length: 1 keeps edges sharp, and more blurs them. MyCaffe "
            "can read only a whole number here."
        ),
        InMyCaffe(form=WHOLE_NUMBER),
        Usual(1, 3),
    ] = 2.0
