"""Losses and accuracy."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.dialect import FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Description,
    Double,
    FilePath,
    InMyCaffe,
    Only,
    Real,
    Scale,
    UInt,
    Unset,
    UnusedWhen,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter


class NormalizationMode(Choice):
    FULL = 0, "Divide by the number of predictions, ignored ones included."
    VALID = 1, "Divide by the number of predictions whose label is not ignore_label."
    BATCH_SIZE = 2, "Divide by the number of items, so that a loss at every pixel grows with the image."
    NONE = 3, "Keep the plain sum, which grows with the batch."


_IgnoreLabel = Annotated[
    int | None,
    Description(
        "Predictions with this label are not counted, like the 255 that marks void pixels. "
        "Left out, all are counted."
    ),
]


class LossParameter(Parameter, frozen=True, kw_only=True):
    ignore_label: _IgnoreLabel = None
    normalization: Annotated[
        NormalizationMode | None,
        Description(
            "What the summed loss is divided by. "
            "Left out, it is VALID, but BATCH_SIZE for Caffe's SigmoidCrossEntropyLoss."
        ),
        Unset(NormalizationMode.VALID),
    ] = None
    normalize: Annotated[
        bool | None,
        Description(
            "The old form of normalization, used only without it: true is VALID and false BATCH_SIZE. "
            "MyCaffe fails on true and ignores false."
        ),
        InMyCaffe(unset=False),
        UnusedWhen("normalization"),
    ] = None
    loss_scale: Annotated[
        Double,
        Description(
            "Multiplies the loss, to average over accumulated batches. "
            "Only the NLL and pairwise losses apply it."
        ),
        Only(MYCAFFE),
    ] = 1.0


class AccuracyParameter(Parameter, frozen=True, kw_only=True):
    top_k: Annotated[
        UInt,
        Description(
            "A prediction is right if its label is among this many highest scores. "
            "It cannot exceed the number of classes."
        ),
        AtLeast(1),
        Usual(1, 20),
        UnusedWhen("enable_simple_accuracy", True),
    ] = 1
    axis: Annotated[
        int,
        Description("The axis that holds the class scores. Every position on the other axes needs a label."),
    ] = 1
    ignore_label: Annotated[_IgnoreLabel, UnusedWhen("ignore_labels")] = None
    ignore_labels: Annotated[
        str,
        Description(
            "Several labels that are not counted, written as one word without spaces: {1,2,3}. "
            "It overrides ignore_label."
        ),
        Only(MYCAFFE),
    ] = ""
    enable_simple_accuracy: Annotated[
        bool,
        Description(
            "Compare only the best score's class with the label, on the GPU. "
            "top_k is then 1, and one label at most is ignored."
        ),
        Only(MYCAFFE),
    ] = False
    enable_last_element_only: Annotated[
        bool,
        Description("Judge only the final step of each sequence. It needs enable_simple_accuracy."),
        Only(MYCAFFE),
        UsedWhen("enable_simple_accuracy", True),
    ] = False


@naming(mycaffe="CENTROID_LEARNING", fallback="NONE")
class CentroidLearning(Choice):
    NONE = 0, "Always measure the distance between the two items of a pair."
    MATCHING = 1, "Bring in the class centroids for pairs of the same class only."
    NONMATCHING = 2, "Bring in the class centroids for pairs of different classes only."
    ALL = 3, "Bring in the class centroids for every pair."


@naming(mycaffe="DISTANCE_CALCULATION", fallback="EUCLIDEAN")
class DistanceCalculation(Choice):
    EUCLIDEAN = 0, "The straight-line distance, from squared differences, as in Caffe."
    MANHATTAN = 1, "The sum of absolute differences, which one large difference sways less."


class ContrastiveLossParameter(Parameter, frozen=True, kw_only=True):
    margin: Annotated[
        Real,
        Description("The distance beyond which a pair of unlike items costs nothing."),
        Usual(0.1, 10, Scale.LOG),
    ] = 1.0
    legacy_version: Annotated[
        bool, Description("Charge unlike pairs margin − d², as early Caffe did, instead of (margin − d)².")
    ] = False
    distance_calculation: Annotated[
        DistanceCalculation,
        Description("How the distance d between the two items of a pair is measured."),
        Only(MYCAFFE),
    ] = DistanceCalculation.EUCLIDEAN
    matching_distance_scale: Annotated[
        Double,
        Description("Multiplies the distance of like pairs. Above 1, they are drawn together harder."),
        Only(MYCAFFE),
    ] = 1.0
    centroid_learning: Annotated[
        CentroidLearning,
        Description(
            "Which pairs are also trained against their class's centroid. "
            "The centroids come from a fourth bottom."
        ),
        Only(MYCAFFE),
    ] = CentroidLearning.NONE
    output_matches: Annotated[
        bool,
        Description(
            "Fill a second top with one value for each pair, telling whether its distance fell on the right "
            "side of the margin."
        ),
        Only(MYCAFFE),
    ] = False


class Norm(Choice):
    L1 = 1, "Sum the amounts by which scores miss the margin, as a standard SVM does."
    L2 = 2, "Sum the squares of those amounts, which is smooth and punishes big misses more."


class HingeLossParameter(Parameter, frozen=True, kw_only=True):
    norm: Annotated[
        Norm, Description("Whether a score that misses the margin costs in proportion, or by the square.")
    ] = Norm.L1


class InfogainLossParameter(Parameter, frozen=True, kw_only=True):
    source: Annotated[
        str,
        Description(
            "A binaryproto file with the classes × classes matrix that weights each confusion. "
            "Needed unless a third bottom supplies it."
        ),
        FilePath(),
    ] = ""
    axis: Annotated[
        int, Description("The axis that holds the class scores. The layer applies a softmax along it itself.")
    ] = 1


class SmoothL1LossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    sigma: Annotated[
        float,
        Description(
            "Errors below 1/sigma² cost by their square and larger ones in proportion. "
            "Faster R-CNN's proposal net uses 3."
        ),
        Usual(0.5, 5),
    ] = 1.0
