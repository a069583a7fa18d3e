"""SSD's default boxes, and how its predictions become detections."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.augmentation import ResizeParameter
from params.schema.declarations.optional import ON, OffUnlessSwitched
from params.schema.dialect import EVERY, FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Between,
    Description,
    FilePath,
    InMyCaffe,
    OneOf,
    Scale,
    Sides,
    Step,
    UInt,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter


@naming(caffe="PriorBoxParameter.CodeType")
class CodeType(Choice):
    CORNER = 1, "The net predicts how far each corner lies from the prior's."
    CENTER_SIZE = (
        2,
        "The net predicts a shift of the centre and the logarithm of a change in size. "
        "Published SSD models use this.",
    )
    CORNER_SIZE = 3, "The net predicts how far each corner moves, in units of the prior's width and height."


NumClasses = Annotated[
    UInt,
    Description(
        "How many classes there are, background included. "
        "Each confidence layer needs this many outputs for each prior."
    ),
    AtLeast(1),
]
ShareLocation = Annotated[
    bool,
    Description(
        "Predict one box for each prior. "
        "False predicts one for each class too, and needs that many more outputs."
    ),
]
BoxCoding = Annotated[
    CodeType,
    Description(
        "How four predicted numbers change a prior into a box. Training and detection must use the same one."
    ),
]


class PriorBoxParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    min_size: Annotated[
        tuple[float, ...],
        Description(
            "The side of a square prior, in pixels of the input image. "
            "Each gets all the aspect ratios; at least one is needed."
        ),
        Usual(8, 512, Scale.LOG),
    ] = ()
    max_size: Annotated[
        tuple[float, ...],
        Description(
            "Adds a square prior of side sqrt(min_size · max_size). "
            "Give none, or a larger one for each min_size."
        ),
        Usual(8, 512, Scale.LOG),
    ] = ()
    aspect_ratio: Annotated[
        tuple[float, ...],
        Description(
            "Further shapes of prior, as width over height. 1 is always there, and repeats count once."
        ),
        Usual(1, 5),
    ] = ()
    flip: Annotated[
        bool, Description("Add each aspect ratio turned on its side as well: 2 brings 1/2 with it.")
    ] = True
    clip: Annotated[
        bool, Description("Trim priors that reach over the image's edge. Their number stays the same.")
    ] = False
    variance: Annotated[
        tuple[float, ...],
        Description(
            "Factors on the predicted offsets: one for all four, or one each. "
            "With none it is 0.1; SSD uses 0.1, 0.1, 0.2, 0.2."
        ),
        Usual(0, 1),
    ] = ()
    offset: Annotated[
        float,
        Description(
            "Where in its cell a prior's centre lies, in steps from the top left. 0.5 is the middle."
        ),
        Usual(0, 1),
    ] = 0.5
    step: Annotated[
        float | None,
        Description(
            "Image pixels between neighbouring priors. "
            "Left out, it is the image's size over the feature map's."
        ),
        Sides("step_h", "step_w"),
    ] = None
    step_h: Annotated[
        float | None, Description("Image pixels between rows of priors. Give it with step_w, not step.")
    ] = None
    step_w: Annotated[
        float | None, Description("Image pixels between columns of priors. Give it with step_h, not step.")
    ] = None
    img_size: Annotated[
        UInt | None,
        Description(
            "The side of the square image that sizes refer to. Left out, the second bottom's size is used."
        ),
        Sides("img_h", "img_w"),
    ] = None
    img_h: Annotated[
        UInt | None,
        Description("The height of the image that sizes refer to. Give it with img_w, not img_size."),
    ] = None
    img_w: Annotated[
        UInt | None,
        Description("The width of the image that sizes refer to. Give it with img_h, not img_size."),
    ] = None


class NonMaximumSuppressionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    option: OffUnlessSwitched = None
    nms_threshold: Annotated[
        float,
        Description(
            "A box is dropped if its intersection over union with a better one is above this. "
            "Lower leaves fewer boxes."
        ),
        AtLeast(0),
        Step(0.05),
        Usual(0, 1),
    ] = 0.3
    top_k: Annotated[
        int | None,
        Description(
            "Only this many of the best-scoring boxes enter the comparison. Left out, all do, which is slow."
        ),
        Usual(1, 10000, Scale.LOG),
    ] = None
    eta: Annotated[
        float,
        Description(
            "Below 1, the threshold is multiplied by it after each kept box, until it is down to 0.5. "
            "It must be above 0."
        ),
        Between(0, 1),
    ] = 1.0


@naming(mycaffe="OUTPUT_FORMAT")
class OutputFormat(Choice):
    VOC = 0, "One text file for each class, for the PASCAL VOC tools."
    COCO = 1, "One JSON file of all detections, for the COCO tools."
    ILSVRC = 2, "One text file of all detections, for the ImageNet tools.", EVERY, ()


_NameSizeFile = Annotated[
    str,
    Description(
        "A text file with each test image's name, height and width, in the database's order. "
        "It turns boxes back into pixels."
    ),
    FilePath(),
]
_UndoneResize = Annotated[
    ResizeParameter | None,
    Description(
        "A copy of the data layer's resize_param, so that boxes can be mapped back to the original image."
    ),
]


class SaveOutputParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    option: OffUnlessSwitched = None
    output_directory: Annotated[
        str, Description("The folder that result files go to. Left out, nothing is saved."), FilePath()
    ] = ""
    output_name_prefix: Annotated[
        str, Description("The start of each result file's name; in the VOC format the class name follows.")
    ] = ""
    output_format: Annotated[
        str,
        Description("Which benchmark's scoring tools the result files are laid out for."),
        OneOf(OutputFormat),
        InMyCaffe(enum=True, default="VOC"),
    ] = ""
    label_map_file: Annotated[
        str,
        Description("The label map that gives the classes their names. Without it nothing is saved."),
        FilePath(),
    ] = ""
    name_size_file: _NameSizeFile = ""
    num_test_image: Annotated[
        UInt | None,
        Description(
            "The files are written after this many images. Left out, it is all that name_size_file lists."
        ),
    ] = None
    resize_param: _UndoneResize = None


class DetectionOutputParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    num_classes: NumClasses = 0
    confidence_threshold: Annotated[
        float | None,
        Description(
            "Boxes that score no more than this are dropped before suppression. "
            "Left out, none are, which is slow."
        ),
        Step(0.01),
        Usual(0, 1),
    ] = None
    nms_param: Annotated[
        NonMaximumSuppressionParameter | None,
        Description("How overlapping boxes of one class are thinned out to the best."),
        InMyCaffe(default=NonMaximumSuppressionParameter(option=ON)),
    ] = None
    keep_top_k: Annotated[
        int,
        Description(
            "The most detections that an image keeps after suppression, over all classes. −1 sets no limit."
        ),
        Usual(1, 1000, Scale.LOG),
    ] = -1
    background_label_id: Annotated[
        int, Description("The class that means no object, and is never reported. −1 says that there is none.")
    ] = 0
    share_location: ShareLocation = True
    code_type: BoxCoding = CodeType.CORNER
    variance_encoded_in_target: Annotated[
        bool,
        Description(
            "Use the predicted offsets as they are, without the priors' variances. "
            "It must match the loss's encode_variance_in_target."
        ),
    ] = False
    save_output_param: Annotated[
        SaveOutputParameter | None,
        Description("Also writes the detections to files, for a benchmark's own scoring tools."),
        InMyCaffe(default=SaveOutputParameter.defaults(MYCAFFE).clone(option=ON)),
    ] = None
    visualize: Annotated[
        bool,
        Description(
            "Show each image with its boxes in a window. The images must come in as a fourth bottom."
        ),
    ] = False
    visualize_threshold: Annotated[
        float | None,
        Description(
            "The lowest score at which a box is drawn; left out, Caffe takes 0.6. The top is not affected."
        ),
        Usual(0, 1),
        UsedWhen("visualize", True),
    ] = None
    save_file: Annotated[
        str,
        Description("A video file that records the frames that visualize draws."),
        FilePath(),
        UsedWhen("visualize", True),
    ] = ""


class DetectionEvaluateParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    num_classes: NumClasses = 0
    background_label_id: Annotated[
        UInt, Description("The class that means no object, and is left out of the score.")
    ] = 0
    overlap_threshold: Annotated[
        float,
        Description(
            "The intersection over union with a true box at which a detection counts as right. "
            "It must be above 0."
        ),
        Between(0, 1),
        Step(0.05),
    ] = 0.5
    evaluate_difficult_gt: Annotated[
        bool,
        Description("Count objects that are marked difficult too. PASCAL VOC's own scoring leaves them out."),
    ] = True
    name_size_file: _NameSizeFile = ""
    resize_param: Annotated[_UndoneResize, InMyCaffe(default=ResizeParameter.defaults(MYCAFFE))] = None
