"""Layers that score a net, or that turn embeddings into classes."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.dialect import MYCAFFE
from params.schema.markers import AtLeast, Category, Description, Double, UInt, UsedWhen
from params.schema.parameter import Parameter

_BUCKETS = Category("Bucketing")


@naming(mycaffe="AccuracyRegressionParameter.ALGORITHM", any_case=True)
class RegressionAlgorithm(Choice):
    MAPE = 0, "From the error as a share of the target. Targets near zero distort it.", MYCAFFE, ("MAPE", "0")
    SMAPE = (
        1,
        "From the error as a share of the size of target and prediction together, which keeps it bounded.",
        MYCAFFE,
        ("SMAPE", "1"),
    )
    BUCKETING = (
        2,
        "Sort predictions and targets into ranges, and score how often the two agree.",
        MYCAFFE,
        ("BUCKETING", "2"),
    )


class AccuracyRegressionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    algorithm: Annotated[
        RegressionAlgorithm,
        Description("How the closeness of prediction and target is turned into an accuracy."),
    ] = RegressionAlgorithm.MAPE
    bucket_count: Annotated[
        int,
        Description("How many ranges lie between bucket_min and bucket_max. BUCKETING needs at least 2."),
        _BUCKETS,
        UsedWhen("algorithm", RegressionAlgorithm.BUCKETING),
    ] = 10
    bucket_min: Annotated[
        Double,
        Description("Where the lowest range begins."),
        _BUCKETS,
        UsedWhen("algorithm", RegressionAlgorithm.BUCKETING),
    ] = -2.0
    bucket_max: Annotated[
        Double,
        Description("Where the highest range ends."),
        _BUCKETS,
        UsedWhen("algorithm", RegressionAlgorithm.BUCKETING),
    ] = 2.0
    bucket_center: Annotated[
        Double,
        Description(
            "The value that the middle range lies around, when center_bucket_percent_from_mid sets its width."
        ),
        _BUCKETS,
    ] = 0.0
    center_bucket_percent_from_mid: Annotated[
        Double | None,
        Description(
            "With exactly three ranges, how far the middle one reaches each way, as a fraction of "
            "bucket_min and bucket_max."
        ),
        _BUCKETS,
    ] = None
    bucket_ignore_min: Annotated[
        float | None,
        Description(
            "The lower edge of a band of undecided predictions that are left out of the score. Give it with "
            "bucket_ignore_max."
        ),
        _BUCKETS,
    ] = None
    bucket_ignore_max: Annotated[
        float | None,
        Description(
            "The upper edge of a band of undecided predictions that are left out of the score. Give it with "
            "bucket_ignore_min."
        ),
        _BUCKETS,
    ] = None
    enable_override: Annotated[
        bool,
        Description(
            "Take the ranges from the data set's own LabelBucketConfig setting, if it has one, instead of "
            "from this block."
        ),
        _BUCKETS,
    ] = False


@naming(mycaffe="QuantileAccuracyParameter.ACCURACY_TYPE", fallback="QUANTILE")
class QuantileMeasure(Choice):
    QUANTILE = 0, "Count the targets that lie in a band around the middle forecast."
    DIRECTION = (
        1,
        "Count the forecasts that go the same way as the target, whatever their size.",
        MYCAFFE,
        ("DIRECTION", "1"),
    )


class QuantileAccuracyParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    accuracy_range: Annotated[
        tuple[float, ...],
        Description(
            "The band that counts as right, as a multiple of the distance from the middle forecast to the "
            "outer ones. Each entry has its own top."
        ),
    ] = ()
    accuracy_type: Annotated[
        QuantileMeasure, Description("Whether a forecast must be near the target, or only go the same way.")
    ] = QuantileMeasure.QUANTILE
    average_period: Annotated[
        UInt, Description("How many recent passes the reported accuracy is averaged over.")
    ] = 30
    direction_item_count: Annotated[
        UInt, Description("With DIRECTION, only this many leading steps are judged; 0 judges all.")
    ] = 0


@naming(mycaffe="SharpeAccuracyParameter.ACCURACY_TYPE", fallback="SHARPE")
class SharpeMeasure(Choice):
    SHARPE = 0, "The mean return divided by its standard deviation, which rewards steadiness."
    RETURNS = (
        1,
        "What the predicted positions would have earned, with no regard to risk.",
        MYCAFFE,
        ("RETURNS", "1"),
    )


class SharpeAccuracyParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    accuracy_type: Annotated[
        SharpeMeasure, Description("Whether the top reports returns as they are or adjusted for risk.")
    ] = SharpeMeasure.SHARPE
    averaging_periods: Annotated[
        int,
        Description("How many recent results are averaged. More gives a steadier figure that lags further."),
    ] = 4


@naming(mycaffe="DecodeParameter.TARGET", fallback="CENTROID")
class DecodeTarget(Choice):
    PREGEN = 0, "Fixed points, one per class, that are spread apart before training begins."
    CENTROID = 1, "The running mean of each class's embeddings."
    KNN = 2, "The k nearest of each class's stored embeddings. It needs the most memory."


class DecodeParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    target: Annotated[
        DecodeTarget, Description("What stands for a class when an embedding's distance from it is measured.")
    ] = DecodeTarget.CENTROID
    cache_size: Annotated[
        int, Description("How many batches the running means span or, with KNN, are stored.")
    ] = 100
    k: Annotated[
        int,
        Description("With the KNN target, how many of a class's nearest embeddings decide its distance."),
        UsedWhen("target", DecodeTarget.KNN),
    ] = 5
    ignore_label: Annotated[
        tuple[int, ...],
        Description("A label to leave out, such as one that the data never holds. Repeat the key for more."),
    ] = ()
    output_centroids: Annotated[
        bool,
        Description(
            "Give the classes' centroids as a second top, which a contrastive or triplet loss can learn "
            "towards."
        ),
    ] = False
    centroid_output_iteration: Annotated[
        int,
        Description(
            "The centroids are held back until this iteration, since early ones rest on too few items."
        ),
    ] = 300
    enable_centroid_update: Annotated[
        bool,
        Description(
            "Let the centroids follow the embeddings in training. Turn it off to keep PREGEN's points fixed."
        ),
    ] = True
    pregen_label_count: Annotated[
        int,
        Description("With PREGEN, how many points are made. It must be the number of classes."),
        UsedWhen("target", DecodeTarget.PREGEN),
    ] = 0
    pregen_alpha: Annotated[
        Double,
        Description(
            "With PREGEN, the margin by which the points are spread: they are made at least twice this far "
            "apart."
        ),
        UsedWhen("target", DecodeTarget.PREGEN),
    ] = 1.1


class KnnParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_output: Annotated[
        int, Description("The number of classes, each of which gets one score in the top."), AtLeast(1)
    ] = 10
    k: Annotated[
        int,
        Description(
            "How many of a class's nearest stored embeddings are averaged for its distance. 0 takes them all."
        ),
    ] = 100
    max_stored_batches: Annotated[
        int,
        Description(
            "How many training batches are kept to compare with. More is more exact, but slower and larger."
        ),
    ] = 10
