"""SSD's training loss."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice
from params.schema.declarations.detection import (
    BoxCoding,
    CodeType,
    NonMaximumSuppressionParameter,
    NumClasses,
    ShareLocation,
)
from params.schema.declarations.optional import ON
from params.schema.dialect import FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Between,
    Category,
    Description,
    InMyCaffe,
    Only,
    Scale,
    Step,
    UInt,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_LOSS = Category("Loss")
_MATCHING = Category("Matching")
_MINING = Category("Mining")


class LocLossType(Choice):
    L2 = 0, "The squared error, which a few badly placed boxes can dominate."
    SMOOTH_L1 = 1, "Squared for errors below 1 and linear beyond, so that outliers weigh less."


class ConfLossType(Choice):
    SOFTMAX = 0, "The classes compete: a prior's scores sum to 1."
    LOGISTIC = 1, "Each class gets a sigmoid of its own, independent of the others."


class MatchType(Choice):
    BIPARTITE = 0, "Each object gets the one prior that overlaps it best."
    PER_PREDICTION = (
        1,
        "As BIPARTITE, and then every other prior that reaches overlap_threshold gets its best object.",
    )


class MiningType(Choice):
    NONE = 0, "Train on every unmatched prior, although they far outnumber the matched ones."
    MAX_NEGATIVE = (
        1,
        "Train on the unmatched priors with the worst class loss, up to neg_pos_ratio for each match.",
    )
    HARD_EXAMPLE = 2, "Train on the sample_size priors with the worst total loss, matched or not."


class MultiBoxLossParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    num_classes: NumClasses = 0
    background_label_id: Annotated[
        UInt, Description("The class that priors without an object are trained to predict.")
    ] = 0
    share_location: ShareLocation = True
    code_type: BoxCoding = CodeType.CORNER
    encode_variance_in_target: Annotated[
        bool,
        Description(
            "Leave the priors' variances out of the box coding, and divide the location errors by them "
            "instead."
        ),
    ] = False
    use_gpu: Annotated[bool, Description("Match and mine on the GPU instead of the CPU."), Only(MYCAFFE)] = (
        False
    )
    loc_loss_type: Annotated[
        LocLossType, Description("How a box's distance from its object is turned into a cost."), _LOSS
    ] = LocLossType.SMOOTH_L1
    conf_loss_type: Annotated[
        ConfLossType,
        Description(
            "How the class scores are turned into a cost. The deployed net needs the same activation."
        ),
        _LOSS,
    ] = ConfLossType.SOFTMAX
    loc_weight: Annotated[
        float,
        Description("Multiplies the cost of box positions before the cost of classes is added."),
        _LOSS,
        Usual(0.1, 10, Scale.LOG),
    ] = 1.0
    map_object_to_agnostic: Annotated[
        bool,
        Description(
            "Treat all classes as one, to learn only object or background. "
            "With a background class, num_classes must be 2."
        ),
        _LOSS,
    ] = False
    bp_inside: Annotated[
        bool,
        Description(
            "Pass no gradient for a corner that lies outside the image. "
            "It applies to the two corner codings only."
        ),
        _LOSS,
    ] = False
    match_type: Annotated[
        MatchType,
        Description("Whether an object is assigned one prior, or all that overlap it enough."),
        _MATCHING,
    ] = MatchType.PER_PREDICTION
    overlap_threshold: Annotated[
        float,
        Description("The intersection over union at which PER_PREDICTION gives an object a further prior."),
        Between(0, 1),
        Step(0.05),
        _MATCHING,
        UsedWhen("match_type", MatchType.PER_PREDICTION),
    ] = 0.5
    use_prior_for_matching: Annotated[
        bool,
        Description(
            "Compare objects with the fixed priors. "
            "False compares them with the boxes that the net now predicts."
        ),
        _MATCHING,
    ] = True
    use_difficult_gt: Annotated[
        bool,
        Description("Learn from objects that are marked difficult too. False treats them as absent."),
        _MATCHING,
    ] = True
    ignore_cross_boundary_bbox: Annotated[
        bool,
        Description(
            "Leave priors that reach over the image's edge out of matching. "
            "MyCaffe reads only a misspelt key."
        ),
        InMyCaffe(key="ignore_corss_boundary_bbox", miswritten="ignore_cross_boundary_bbox"),
        _MATCHING,
    ] = False
    mining_type: Annotated[
        MiningType, Description("Which of the many background priors take part in the loss."), _MINING
    ] = MiningType.MAX_NEGATIVE
    neg_pos_ratio: Annotated[
        float,
        Description("How many background priors MAX_NEGATIVE picks for each matched one."),
        AtLeast(0),
        _MINING,
        Usual(0, 10),
        UsedWhen("mining_type", MiningType.MAX_NEGATIVE),
    ] = 3.0
    neg_overlap: Annotated[
        float,
        Description(
            "MAX_NEGATIVE takes a prior as background only if it overlaps every object by less than this."
        ),
        _MINING,
        Usual(0, 1),
        UsedWhen("mining_type", MiningType.MAX_NEGATIVE),
    ] = 0.5
    sample_size: Annotated[
        int,
        Description("How many priors HARD_EXAMPLE keeps from each image. Other kinds of mining ignore it."),
        _MINING,
        Usual(1, 512, Scale.BINARY),
        UsedWhen("mining_type", MiningType.HARD_EXAMPLE),
    ] = 64
    nms_param: Annotated[
        NonMaximumSuppressionParameter | None,
        Description(
            "Thins out overlapping candidates before mining, so that one spot is not picked many times."
        ),
        InMyCaffe(default=NonMaximumSuppressionParameter(option=ON)),
        _MINING,
    ] = None
    use_prior_for_nms: Annotated[
        bool,
        Description("Judge overlap for nms_param by the fixed priors instead of the predicted boxes."),
        _MINING,
    ] = False
    do_neg_mining: Annotated[
        bool | None,
        Description(
            "The old switch that mining_type replaces. "
            "If given, it must be true exactly when mining_type is not NONE."
        ),
        _MINING,
    ] = None
