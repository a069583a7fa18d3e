"""Layers that are fed by the program, make their own values or read image files."""

from __future__ import annotations

from typing import Annotated

from params.schema.choice import Choice, naming
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.filler import FillerParameter
from params.schema.dialect import CAFFE, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Category,
    Description,
    FilePath,
    InMyCaffe,
    NeverUsed,
    Only,
    Scale,
    UInt,
    Unset,
    Usual,
)
from params.schema.parameter import Parameter

SUPERSEDED = Category("Superseded")
LABELS = Category("Labels")

BatchSize = Annotated[
    UInt,
    Description("Items in each forward pass: axis 0 of every top. Memory use grows in proportion."),
    AtLeast(1),
]
OldScale = Annotated[
    float | None,
    Description(
        "The old place of transform_param's scale. Caffe moves it there when it upgrades an old layers "
        "block, but ignores it in a layer block."
    ),
    Unset(1.0),
    Only(CAFFE),
    SUPERSEDED,
]
OldMeanFile = Annotated[
    str | None,
    Description(
        "The old place of transform_param's mean_file. Caffe moves it there when it upgrades an old layers "
        "block, but ignores it in a layer block."
    ),
    FilePath(),
    Only(CAFFE),
    SUPERSEDED,
]
OldCropSize = Annotated[
    UInt | None,
    Description(
        "The old place of transform_param's crop_size. Caffe moves it there when it upgrades an old layers "
        "block, but ignores it in a layer block."
    ),
    Unset(0),
    Only(CAFFE),
    SUPERSEDED,
]
OldMirror = Annotated[
    bool | None,
    Description(
        "The old place of transform_param's mirror. Caffe moves it there when it upgrades an old layers "
        "block, but ignores it in a layer block."
    ),
    Unset(False),
    Only(CAFFE),
    SUPERSEDED,
]
RootFolder = Annotated[
    str,
    Description("Put in front of every path in the list just as it is, so end it with a slash."),
    FilePath(),
]
PrimaryData = Annotated[
    bool,
    Description(
        "In a project with two data sets, true ties this layer to the main set and false to the target set."
    ),
    Only(MYCAFFE),
]


class InputParameter(Parameter, frozen=True, kw_only=True):
    shape: Annotated[
        tuple[BlobShape, ...],
        Description(
            "The size of what the program will feed in: one shape for all tops, or one each. "
            "With none, the program must size the tops itself."
        ),
    ] = ()


@naming(mycaffe="LayerParameterBase.LABEL_TYPE")
class LabelType(Choice):
    NONE = 0, "The items have no labels, so none are given out."
    SINGLE = 1, "One number for each item, usually its class."
    MULTIPLE = 2, "Several numbers for each item, such as a segmentation mask."
    ONLY_ONE = 3, "One number for the whole batch, however many items it holds."
    SCORE1 = 4, "The first score stored with each item, as a target for regression."
    SCORE2 = 5, "The second score stored with each item, as a target for regression."


@naming(mycaffe=".SCORE_AS_LABEL_NORMALIZATION")
class ScoreNormalization(Choice):
    NONE = 0, "Scores are passed on as they are stored."
    Z_SCORE = 1, "Subtract the data set's mean score and divide by its standard deviation."
    Z_SCORE_POSNEG = 2, "Standardise positive and negative scores apart, each by its own mean and deviation."
    POS_SHIFT = 3, "Add 1, then multiply, so that scores from −1 upwards become positive."


class ImageDataParameter(Parameter, frozen=True, kw_only=True):
    source: Annotated[
        str,
        Description("A text file with an image's path, a space and its class number on each line."),
        FilePath(),
        Only(CAFFE),
    ] = ""
    batch_size: Annotated[BatchSize, Only(CAFFE), Usual(1, 512, Scale.BINARY)] = 1
    root_folder: RootFolder = ""
    new_height: Annotated[
        UInt,
        Description(
            "Rows that each image is stretched to before cropping. Give it with new_width; 0 keeps the size."
        ),
        Usual(16, 1024, Scale.BINARY),
    ] = 0
    new_width: Annotated[
        UInt,
        Description(
            "Columns that each image is stretched to before cropping. "
            "Give it with new_height; 0 keeps the size."
        ),
        Usual(16, 1024, Scale.BINARY),
    ] = 0
    is_color: Annotated[
        bool,
        Description(
            "True loads every image with three channels, and false with one, whatever the file holds."
        ),
    ] = True
    shuffle: Annotated[
        bool, Description("Mix the list at the start, and again each time that it has been gone through.")
    ] = False
    rand_skip: Annotated[
        UInt,
        Description(
            "Skip a random number of lines, fewer than this, so that parallel runs see different images. The "
            "list must have more lines than are skipped."
        ),
    ] = 0
    scale: OldScale = None
    mean_file: OldMeanFile = None
    crop_size: OldCropSize = None
    mirror: OldMirror = None


class MemoryDataParameter(Parameter, frozen=True, kw_only=True):
    batch_size: Annotated[
        UInt,
        Description(
            "Items in each forward pass. "
            "The array that the program supplies must hold a whole number of batches."
        ),
        AtLeast(1),
        Usual(1, 512, Scale.BINARY),
    ] = 0
    channels: Annotated[
        UInt,
        Description(
            "Axis 1 of the data top: 3 for colour images, 1 for grey. The supplied array must agree."
        ),
        AtLeast(1),
    ] = 0
    height: Annotated[
        UInt,
        Description("Rows in each item of the data top. The supplied array must agree."),
        AtLeast(1),
        Usual(16, 1024, Scale.BINARY),
    ] = 0
    width: Annotated[
        UInt,
        Description("Columns in each item of the data top. The supplied array must agree."),
        AtLeast(1),
        Usual(16, 1024, Scale.BINARY),
    ] = 0
    primary_data: PrimaryData = True
    clip_length1: Annotated[
        UInt,
        Description(
            "Above 0, adds a top that marks where sequences start, for a recurrent layer. "
            "This is the size of its axis 0."
        ),
        Only(MYCAFFE),
    ] = 0
    clip_length2: Annotated[
        UInt,
        Description(
            "The size of axis 1 of the top that marks where sequences start, normally the number of streams."
        ),
        Only(MYCAFFE),
    ] = 0
    label_type: Annotated[
        LabelType,
        Description(
            "Whether each item has no label, one number, or a tensor of label_channels × label_height × "
            "label_width."
        ),
        Only(MYCAFFE),
        InMyCaffe(refuses=(LabelType.ONLY_ONE, LabelType.SCORE1, LabelType.SCORE2)),
        LABELS,
    ] = LabelType.SINGLE
    label_channels: Annotated[
        UInt,
        Description("Axis 1 of the label top. Leave it at 1 unless label_type is MULTIPLE."),
        Only(MYCAFFE),
        LABELS,
    ] = 1
    label_height: Annotated[
        UInt,
        Description("Axis 2 of the label top. Leave it at 1 unless label_type is MULTIPLE."),
        Only(MYCAFFE),
        LABELS,
    ] = 1
    label_width: Annotated[
        UInt,
        Description("Axis 3 of the label top. Leave it at 1 unless label_type is MULTIPLE."),
        Only(MYCAFFE),
        LABELS,
    ] = 1


class DummyDataParameter(Parameter, frozen=True, kw_only=True):
    shape: Annotated[
        tuple[BlobShape, ...],
        Description(
            "The size of the tops: one shape for all, or one each. "
            "Do not mix it with num, channels, height and width."
        ),
    ] = ()
    data_filler: Annotated[
        tuple[FillerParameter, ...],
        Description(
            "What the tops hold: one filler for all, one each, or none for zeros. "
            "Random fillers draw afresh on every pass."
        ),
    ] = ()
    force_refill: Annotated[
        bool,
        Description(
            "Fill constant tops again on every pass too, in case a later layer has overwritten them."
        ),
        Only(MYCAFFE),
    ] = True
    primary_data: PrimaryData = True
    num: Annotated[
        tuple[UInt, ...],
        Description("Axis 0 in the old four-axis form: one value for all tops, or one each."),
        SUPERSEDED,
    ] = ()
    channels: Annotated[
        tuple[UInt, ...],
        Description("Axis 1 in the old four-axis form: one value for all tops, or one each."),
        SUPERSEDED,
    ] = ()
    height: Annotated[
        tuple[UInt, ...],
        Description("Axis 2 in the old four-axis form: one value for all tops, or one each."),
        SUPERSEDED,
    ] = ()
    width: Annotated[
        tuple[UInt, ...],
        Description("Axis 3 in the old four-axis form: one value for all tops, or one each."),
        SUPERSEDED,
    ] = ()


class PythonParameter(Parameter, frozen=True, kw_only=True):
    """In Caffe, the class behind a Python layer. In MyCaffe, the interpreter that a tokeniser uses."""

    module: Annotated[
        str,
        Description(
            "The module to import, without .py. "
            "It must be on PYTHONPATH, and Caffe must be built with Python layers."
        ),
        Only(CAFFE),
    ] = ""
    layer: Annotated[
        str,
        Description(
            "The class in that module whose setup, reshape, forward and backward methods run the layer."
        ),
        Only(CAFFE),
    ] = ""
    param_str: Annotated[
        str,
        Description(
            "Free text that the class finds in self.param_str and parses itself; often YAML or a Python dict."
        ),
        Only(CAFFE),
    ] = ""
    share_in_parallel: Annotated[
        bool,
        Description(
            "In older versions it let several GPUs use one instance of the layer. Caffe still accepts it, "
            "but it does nothing."
        ),
        Only(CAFFE),
        NeverUsed(),
    ] = False
    python_path: Annotated[
        str,
        Description(
            "The Python runtime library to load. $Default$ means the current Windows user's Python 3.9."
        ),
        FilePath(),
        Only(MYCAFFE),
    ] = "$Default$"
