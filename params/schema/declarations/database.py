"""The Data layer, which reads a database."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice
from params.schema.declarations.data import (
    LABELS,
    SUPERSEDED,
    BatchSize,
    LabelType,
    OldCropSize,
    OldMeanFile,
    OldMirror,
    OldScale,
    PrimaryData,
    ScoreNormalization,
)
from params.schema.declarations.filler import FillerParameter
from params.schema.dialect import CAFFE, MYCAFFE
from params.schema.markers import (
    Category,
    Description,
    Double,
    FilePath,
    InMyCaffe,
    NeverUsed,
    Only,
    Scale,
    UInt,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_PAIRS = Category("Image pairs")
_DEBUGGING = Category("Debugging")


class DB(Choice):
    LEVELDB = 0, "A LevelDB folder, which only one process can open at a time.", CAFFE
    LMDB = 1, "An LMDB folder: memory-mapped, and open to several readers at once.", CAFFE
    IMAGEDB = (
        2,
        "MyCaffe's in-memory image database. It takes LMDB to mean this too.",
        MYCAFFE,
        ("IMAGEDB", "LMDB"),
    )
    NONE = 3, "No database, for layers such as ImageData that read files themselves.", MYCAFFE


class NormalizationScoreParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    enabled: Annotated[
        bool, Description("Rescale scores before they become labels. While false, method has no effect.")
    ] = False
    method: Annotated[
        ScoreNormalization,
        Description(
            "The formula that rescales a score. The z-scores need statistics stored with the data set."
        ),
        UsedWhen("enabled", True),
    ] = ScoreNormalization.NONE
    pos_shift_mult: Annotated[
        Double,
        Description("The m in POS_SHIFT's (score + 1) · m. Other methods ignore it."),
        UsedWhen("method", ScoreNormalization.POS_SHIFT),
    ] = 100.0


class DataNoiseParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    use_noisy_mean: Annotated[
        bool,
        Description(
            "Multiply the filler's values by the data set's mean image. They should then lie within ±1."
        ),
    ] = True
    noise_filler: Annotated[
        FillerParameter | None,
        Description("Draws the noise image's values, once, when the layer is set up."),
        InMyCaffe(default=FillerParameter(value=1.0)),
    ] = None
    noise_data_label: Annotated[
        int, Description("The class number that the noise image carries. Choose one that no real image has.")
    ] = -1
    noisy_data_path: Annotated[
        str,
        Description(
            "An existing folder that gets a picture of the noise image. "
            "Write ~ for a space and ; for a colon."
        ),
        FilePath(),
    ] = ""


class DataDebugParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    iterations: Annotated[int, Description("How many batches, from the first, have their images saved.")] = 1
    debug_data_path: Annotated[
        str,
        Description(
            "The folder that the images and their details go to. Write ~ for a space and ; for a colon."
        ),
        FilePath(),
    ] = ""


class DataParameter(Parameter, frozen=True, kw_only=True):
    source: Annotated[
        str,
        Description(
            "The database's folder, relative to where Caffe is started. "
            "MyCaffe looks it up by name in its own database."
        ),
        FilePath(),
    ] = ""
    batch_size: Annotated[BatchSize, Usual(1, 512, Scale.BINARY)] = 0
    backend: Annotated[
        DB,
        Description("The kind of database that source names. Caffe assumes LEVELDB, so an LMDB must say so."),
        InMyCaffe(default=DB.IMAGEDB),
    ] = DB.LEVELDB
    prefetch: Annotated[
        UInt,
        Description(
            "Batches that a background thread loads ahead. "
            "More smooths over a slow disk and takes more memory."
        ),
        Usual(1, 16),
    ] = 4
    enable_random_selection: Annotated[
        bool | None,
        Description(
            "True draws items at random and false takes them in order. "
            "Left out, the database's own setting holds."
        ),
        Only(MYCAFFE),
    ] = None
    primary_data: PrimaryData = True
    time_align: Annotated[
        bool,
        Description("Draw the first item of a batch at random, and pick the others to match its time stamp."),
        Only(MYCAFFE),
    ] = False
    output_image_index: Annotated[
        bool,
        Description("Allow a third top, which holds each item's position in the database."),
        Only(MYCAFFE),
    ] = False
    label_type: Annotated[
        LabelType,
        Description("What the label top holds for each item: a class, several values or a score."),
        Only(MYCAFFE),
        InMyCaffe(refuses=(LabelType.NONE,)),
        LABELS,
    ] = LabelType.SINGLE
    one_hot_label_size: Annotated[
        int,
        Description(
            "Above 0, each label is spread over this many values, one for each of its bits, lowest first. "
            "It needs label_type MULTIPLE."
        ),
        Only(MYCAFFE),
        LABELS,
        UsedWhen("label_type", LabelType.MULTIPLE),
    ] = 0
    score_norm_param: Annotated[
        NormalizationScoreParameter | None,
        Description("How scores are rescaled when label_type is SCORE1 or SCORE2."),
        Only(MYCAFFE),
        InMyCaffe(default=NormalizationScoreParameter()),
        LABELS,
        UsedWhen("label_type", (LabelType.SCORE1, LabelType.SCORE2)),
    ] = None
    synchronize_with: Annotated[
        str,
        Description(
            "The name of a later Data layer whose batches are to have the same labels as this one's, in the "
            "same order."
        ),
        Only(MYCAFFE),
        LABELS,
    ] = ""
    synchronize_target: Annotated[
        bool,
        Description(
            "Set this on the layer that another names in synchronize_with. It needs an images_per_blob of 1."
        ),
        Only(MYCAFFE),
        LABELS,
    ] = False
    images_per_blob: Annotated[
        int,
        Description(
            "2 stacks a pair of images along the channel axis, for Siamese nets. Nothing higher is supported."
        ),
        Only(MYCAFFE),
        _PAIRS,
    ] = 1
    enable_pair_selection: Annotated[
        bool | None,
        Description(
            "Ask the database for items two by two, the second following the first. "
            "Left out, its own setting holds."
        ),
        Only(MYCAFFE),
        _PAIRS,
    ] = None
    balance_matches: Annotated[
        bool,
        Description(
            "Alternate pairs of one class with pairs of two classes, so that both are equally common."
        ),
        Only(MYCAFFE),
        _PAIRS,
    ] = True
    output_all_labels: Annotated[
        bool,
        Description(
            "Give the label of each image in a pair. "
            "Otherwise the label is 1 for a matching pair and 0 for any other."
        ),
        Only(MYCAFFE),
        _PAIRS,
    ] = False
    forced_primary_label: Annotated[
        int,
        Description(
            "If 0 or more, it replaces the first image's label in every pair. It needs output_all_labels."
        ),
        Only(MYCAFFE),
        _PAIRS,
        UsedWhen("output_all_labels", True),
    ] = -1
    enable_noise_for_nonmatch: Annotated[
        bool,
        Description("In a pair that is not to match, put a noise image second instead of a real one."),
        Only(MYCAFFE),
        _PAIRS,
    ] = False
    data_noise_param: Annotated[
        DataNoiseParameter | None,
        Description("How the image for enable_noise_for_nonmatch is made and labelled."),
        Only(MYCAFFE),
        InMyCaffe(default=DataNoiseParameter.defaults(MYCAFFE)),
        _PAIRS,
        UsedWhen("enable_noise_for_nonmatch", True),
    ] = None
    display_timing: Annotated[
        bool,
        Description("Log how long each batch takes to read and to transform."),
        Only(MYCAFFE),
        _DEBUGGING,
    ] = False
    output_image_information: Annotated[
        bool,
        Description("Log a line about every item that is read, which slows loading greatly."),
        Only(MYCAFFE),
        _DEBUGGING,
    ] = False
    enable_debug_output: Annotated[
        bool,
        Description("Save the first batches as pictures, to show what the net is really given."),
        Only(MYCAFFE),
        _DEBUGGING,
    ] = False
    data_debug_param: Annotated[
        DataDebugParameter | None,
        Description("Where enable_debug_output saves its pictures, and for how many batches."),
        Only(MYCAFFE),
        InMyCaffe(default=DataDebugParameter()),
        _DEBUGGING,
        UsedWhen("enable_debug_output", True),
    ] = None
    scale: OldScale = None
    mean_file: OldMeanFile = None
    crop_size: OldCropSize = None
    mirror: OldMirror = None
    rand_skip: Annotated[
        UInt,
        Description(
            "In older versions it made reading start at a random record. Caffe still accepts it, but no "
            "longer skips any."
        ),
        Only(CAFFE),
        SUPERSEDED,
        NeverUsed(),
    ] = 0
    force_encoded_color: Annotated[
        bool,
        Description(
            "Accepted but unused. To decode every image in colour, set transform_param's force_color."
        ),
        Only(CAFFE),
        SUPERSEDED,
        NeverUsed(),
    ] = False
