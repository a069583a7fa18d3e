"""What a data layer does to each image before the net sees it."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.augmentation import (
    DistortionParameter,
    EmitConstraint,
    ExpansionParameter,
    NoiseParameter,
    ResizeParameter,
)
from params.schema.declarations.optional import OFF, OnUnlessSwitched
from params.schema.dialect import FORKS, MYCAFFE
from params.schema.markers import (
    LABEL_MAPPING,
    Category,
    Description,
    Double,
    FilePath,
    InMyCaffe,
    Only,
    Real,
    Scale,
    Sides,
    UInt,
    UnusedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_DETECTION = Category("Detection")


class MaskParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    option: OnUnlessSwitched = None
    boundary_left: Annotated[int, Description("The first column of the rectangle that is set to zero.")] = 0
    boundary_right: Annotated[
        int,
        Description(
            "The last column of the rectangle that is set to zero. It must be greater than boundary_left."
        ),
    ] = 0
    boundary_top: Annotated[int, Description("The first row of the rectangle that is set to zero.")] = 0
    boundary_bottom: Annotated[
        int,
        Description(
            "The last row of the rectangle that is set to zero. It must be greater than boundary_top."
        ),
    ] = 0


class DataLabelMappingParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    option: OnUnlessSwitched = None
    mapping: Annotated[
        tuple[str, ...],
        Description(
            "One replacement each, such as 3->1. "
            "With ?boost=1 after it, it applies only to items with that boost."
        ),
        InMyCaffe(form=LABEL_MAPPING),
    ] = ()


@naming(mycaffe="SCALE_OPERATOR", fallback="NONE")
class ScaleOperator(Choice):
    NONE = 0, "Leave the values unscaled, whatever scale says."
    MUL = 1, "Multiply each value by scale, as Caffe does."
    POW = 2, "Raise each value to the power of scale. Negative values stay as they are."


@naming(mycaffe="COLOR_ORDER", fallback="RGB")
class ColorOrder(Choice):
    RGB = 0, "Red first: the channels stay as MyCaffe stores them."
    BGR = 1, "Blue first, which weights that were trained in Caffe expect."


class TransformationParameter(Parameter, frozen=True, kw_only=True):
    scale: Annotated[
        Real,
        Description(
            "Multiplies every value once the mean has been subtracted. "
            "0.00390625 brings bytes into the range 0 to 1."
        ),
        Usual(0.001, 1, Scale.LOG),
        UnusedWhen("scale_operator", ScaleOperator.NONE),
    ] = 1.0
    mean_value: Annotated[
        tuple[Real, ...],
        Description(
            "Subtracted before scaling: one value for all channels, or one each (in Caffe: blue, green, "
            "red). Give this or mean_file."
        ),
        Usual(0, 255),
        UnusedWhen("mean_file", conflicts=True),
    ] = ()
    mean_file: Annotated[
        str,
        Description(
            "A binaryproto image, of the inputs' size before cropping, that is subtracted from each. "
            "In MyCaffe it turns on use_imagedb_mean."
        ),
        FilePath(),
        UnusedWhen("mean_value", conflicts=True),
    ] = ""
    crop_size: Annotated[
        UInt,
        Description(
            "The side of a square cut from each image: at random in TRAIN, from the middle in TEST. "
            "0 keeps the whole image."
        ),
        Sides("crop_h", "crop_w"),
        Usual(16, 1024, Scale.BINARY),
    ] = 0
    crop_h: Annotated[
        UInt,
        Description("Rows in a crop that is not square. Give it with crop_w, not crop_size."),
        Only(FORKS),
    ] = 0
    crop_w: Annotated[
        UInt,
        Description("Columns in a crop that is not square. Give it with crop_h, not crop_size."),
        Only(FORKS),
    ] = 0
    mirror: Annotated[
        bool, Description("Flip half of the images left to right, at random. It does so in TEST too.")
    ] = False
    force_color: Annotated[
        bool,
        Description(
            "Decode compressed records to three channels, even grey ones. It cannot be combined with "
            "force_gray."
        ),
        UnusedWhen("force_gray", True, conflicts=True),
    ] = False
    force_gray: Annotated[
        bool,
        Description(
            "Decode compressed records to one channel, even coloured ones. It cannot be combined with "
            "force_color."
        ),
        UnusedWhen("force_color", True, conflicts=True),
    ] = False
    use_imagedb_mean: Annotated[
        bool,
        Description(
            "Subtract the mean image that the database keeps for the data set. Give this or mean_value."
        ),
        Only(MYCAFFE),
        InMyCaffe(aliases=("use_image_mean",)),
    ] = False
    scale_operator: Annotated[
        ScaleOperator | None,
        Description("Whether scale is a factor, an exponent or unused. Left out, it is a factor."),
        Only(MYCAFFE),
    ] = None
    color_order: Annotated[
        ColorOrder,
        Description("The order in which the net gets the channels of a three-channel image."),
        Only(MYCAFFE),
    ] = ColorOrder.RGB
    force_positive_range_max: Annotated[
        Double,
        Description("Unless 0, the values are shifted and stretched to run from 0 up to this."),
        Only(MYCAFFE),
    ] = 0.0
    mask_param: Annotated[
        MaskParameter | None,
        Description("Blanks one rectangle of every image, to hide what the net must not learn from."),
        Only(MYCAFFE),
        InMyCaffe(default=MaskParameter(option=OFF)),
    ] = None
    label_mapping: Annotated[
        DataLabelMappingParameter | None,
        Description(
            "Renumbers or merges classes as they are loaded. It cannot be used beside a LabelMapping layer."
        ),
        Only(MYCAFFE),
        InMyCaffe(default=DataLabelMappingParameter(option=OFF)),
    ] = None
    random_seed: Annotated[
        int | None,
        Description("Makes the random crops and flips repeatable. Only a program can set it."),
        Only(MYCAFFE),
        InMyCaffe(ignored=True),
    ] = None
    resize_param: Annotated[
        ResizeParameter | None,
        Description("Brings each image, and its boxes, to the size that the net takes."),
        Only(FORKS | MYCAFFE),
        _DETECTION,
    ] = None
    distort_param: Annotated[
        DistortionParameter | None,
        Description(
            "Varies the light and colour of each image at random, so that the net does not rely on them."
        ),
        Only(FORKS | MYCAFFE),
        InMyCaffe(key="distortion_param", default=DistortionParameter.defaults(MYCAFFE)),
        _DETECTION,
    ] = None
    expand_param: Annotated[
        ExpansionParameter | None,
        Description("Zooms out at random before cropping, which teaches a detector small objects."),
        Only(FORKS | MYCAFFE),
        InMyCaffe(key="expansion_param"),
        _DETECTION,
    ] = None
    noise_param: Annotated[
        NoiseParameter | None,
        Description("Degrades each image after resizing, with blur, specks, compression and the like."),
        Only(FORKS | MYCAFFE),
        _DETECTION,
    ] = None
    emit_constraint: Annotated[
        EmitConstraint | None,
        Description("Decides which objects keep their boxes when a crop cuts through them."),
        Only(FORKS | MYCAFFE),
        _DETECTION,
    ] = None
