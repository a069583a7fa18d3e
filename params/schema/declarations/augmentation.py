"""SSD's ways of resizing and varying training images."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.optional import ON, Active, OffUnlessSwitched
from params.schema.dialect import FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Between,
    Description,
    InMyCaffe,
    Int64,
    NeverUsed,
    Only,
    Scale,
    Step,
    UInt,
    UnusedWhen,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_Chance = Annotated[float, Between(0, 1), Step(0.05)]


@naming(caffe="Resize_mode", mycaffe="ResizeMode")
class ResizeMode(Choice):
    WARP = 1, "Stretch to exactly height × width, whatever the image's proportions."
    FIT_SMALL_SIZE = (
        2,
        "Keep the proportions and cover height × width. Sizes then vary, so a batch holds one image.",
    )
    FIT_LARGE_SIZE_AND_PAD = (
        3,
        "Keep the proportions, fit inside height × width and pad the rest: a letterbox.",
    )


@naming(caffe="Pad_mode", mycaffe="PadMode")
class PadMode(Choice):
    CONSTANT = 1, "Fill the border with the colour in pad_value."
    MIRRORED = 2, "Fill the border with a reflection of the image."
    REPEAT_NEAREST = 3, "Fill the border by drawing out the image's edge pixels."


@naming(caffe="Interp_mode", mycaffe="InterpMode")
class InterpMode(Choice):
    LINEAR = 1, "Blend the 2×2 nearest pixels. The usual choice for testing."
    AREA = 2, "Average the pixels that each new one covers. Best for shrinking."
    NEAREST = 3, "Copy the closest pixel: quick, but blocky."
    CUBIC = 4, "Fit a curve through the 4×4 nearest pixels. Sharper than LINEAR, and slower."
    LANCZOS4 = 5, "Filter the 8×8 nearest pixels. The sharpest and slowest."


class ResizeParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    active: Active = None
    option: OffUnlessSwitched = None
    resize_mode: Annotated[
        ResizeMode, Description("What happens when the image's proportions are not those of height × width.")
    ] = ResizeMode.WARP
    height: Annotated[
        UInt,
        Description("Rows that the image is resized to, such as 300 for SSD300."),
        Usual(16, 1024, Scale.BINARY),
    ] = 0
    width: Annotated[
        UInt,
        Description("Columns that the image is resized to, such as 300 for SSD300."),
        Usual(16, 1024, Scale.BINARY),
    ] = 0
    interp_mode: Annotated[
        tuple[InterpMode, ...],
        Description(
            "How new pixels are worked out. Of several, one is drawn for each image; with none it is LINEAR."
        ),
    ] = ()
    pad_mode: Annotated[
        PadMode,
        Description("What fills the border that FIT_LARGE_SIZE_AND_PAD leaves. Other modes leave none."),
        UsedWhen("resize_mode", ResizeMode.FIT_LARGE_SIZE_AND_PAD),
    ] = PadMode.CONSTANT
    pad_value: Annotated[
        tuple[float, ...],
        Description(
            "The colour of a CONSTANT border: one value for all channels, or one each. "
            "MyCaffe repeats the first for all."
        ),
        Usual(0, 255),
        UsedWhen("resize_mode", ResizeMode.FIT_LARGE_SIZE_AND_PAD),
        UsedWhen("pad_mode", PadMode.CONSTANT),
    ] = ()
    height_scale: Annotated[
        UInt,
        Description(
            "With FIT_SMALL_SIZE, the height that box coordinates are relative to. "
            "It counts only if width_scale is set too."
        ),
        UsedWhen("resize_mode", ResizeMode.FIT_SMALL_SIZE),
    ] = 0
    width_scale: Annotated[
        UInt,
        Description(
            "With FIT_SMALL_SIZE, the width that box coordinates are relative to. "
            "It counts only if height_scale is set too."
        ),
        UsedWhen("resize_mode", ResizeMode.FIT_SMALL_SIZE),
    ] = 0
    prob: Annotated[
        _Chance,
        Description("Meant as the chance of resizing, but never looked at: every image is resized."),
        InMyCaffe(default=0.0),
        NeverUsed(),
    ] = 1.0


class SaltPepperParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    option: OffUnlessSwitched = None
    fraction: Annotated[
        float,
        Description("The share of pixels, picked at random, that are overwritten. 0.01 is one in a hundred."),
        AtLeast(0),
        Usual(0, 1),
    ] = 0.0
    value: Annotated[
        tuple[float, ...],
        Description(
            "The colour of the specks, from 0 to 255: one value for all channels, or one each. "
            "MyCaffe repeats the first for all."
        ),
    ] = ()


_DROPPED = InMyCaffe(dropped=True)


class NoiseParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    option: OffUnlessSwitched = None
    decolorize: Annotated[
        bool, Description("Turn the image grey, while keeping its three channels."), _DROPPED
    ] = False
    gauss_blur: Annotated[
        bool, Description("Soften the image with a 7×7 Gaussian whose sigma is 1.5."), _DROPPED
    ] = False
    hist_eq: Annotated[
        bool,
        Description("Spread the brightness evenly over the whole range, by equalising its histogram."),
        _DROPPED,
    ] = False
    clahe: Annotated[
        bool,
        Description("Equalise the brightness tile by tile, with a limit on the gain in contrast."),
        _DROPPED,
    ] = False
    jpeg: Annotated[
        float,
        Description(
            "Above 0, the image is compressed at this JPEG quality, up to 100, and decoded again to add "
            "artefacts."
        ),
        _DROPPED,
    ] = -1.0
    erode: Annotated[
        bool,
        Description("Give each pixel the darkest value among its neighbours, which thins bright details."),
        _DROPPED,
    ] = False
    posterize: Annotated[
        bool, Description("Round each channel to a few levels, so that gradients turn into bands."), _DROPPED
    ] = False
    inverse: Annotated[
        bool, Description("Make a negative of the image: each value v becomes 255 − v."), _DROPPED
    ] = False
    saltpepper: Annotated[
        bool,
        Description("Scatter specks of one colour over the image, as saltpepper_param describes."),
        _DROPPED,
    ] = False
    saltpepper_param: Annotated[
        SaltPepperParameter | None,
        Description("How many specks there are, and their colour. It needs saltpepper: true."),
        InMyCaffe(default=SaltPepperParameter(option=ON), dropped=True),
        UsedWhen("saltpepper", True),
    ] = None
    convert_to_hsv: Annotated[
        bool,
        Description("After the other effects, change the channels from BGR to hue, saturation and value."),
        _DROPPED,
    ] = False
    convert_to_lab: Annotated[
        bool,
        Description("After the other effects, change the channels from BGR to the L*a*b* colour space."),
        _DROPPED,
    ] = False
    prob: Annotated[
        _Chance,
        Description(
            "Meant as the chance of adding noise, but never looked at: the chosen effects always apply."
        ),
        NeverUsed(),
    ] = 0.0


class DistortionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    active: Active = None
    option: OffUnlessSwitched = None
    brightness_prob: Annotated[
        _Chance, Description("The chance that an image is made lighter or darker, by up to brightness_delta.")
    ] = 0.0
    brightness_delta: Annotated[
        float,
        Description(
            "The most that is added to or taken from every pixel, on the scale of 0 to 255. SSD uses 32."
        ),
        AtLeast(0),
        Usual(0, 64),
        UnusedWhen("brightness_prob", 0),
    ] = 0.0
    contrast_prob: Annotated[
        _Chance,
        Description(
            "The chance that an image is multiplied by a factor between contrast_lower and contrast_upper."
        ),
    ] = 0.0
    contrast_lower: Annotated[
        float,
        Description("The smallest contrast factor that can be drawn. Below 1 flattens the image."),
        AtLeast(0),
        InMyCaffe(default=0.5),
        Usual(0, 2),
        UnusedWhen("contrast_prob", 0),
    ] = 0.0
    contrast_upper: Annotated[
        float,
        Description("The largest contrast factor that can be drawn. It cannot be below contrast_lower."),
        AtLeast(0),
        InMyCaffe(default=1.5),
        Usual(0, 2),
        UnusedWhen("contrast_prob", 0),
    ] = 0.0
    saturation_prob: Annotated[
        _Chance, Description("The chance that an image's colours are made duller or more vivid.")
    ] = 0.0
    saturation_lower: Annotated[
        float,
        Description("The smallest saturation factor that can be drawn. 0 would leave only grey."),
        AtLeast(0),
        InMyCaffe(default=0.5),
        Usual(0, 2),
        UnusedWhen("saturation_prob", 0),
    ] = 0.0
    saturation_upper: Annotated[
        float,
        Description("The largest saturation factor that can be drawn. It cannot be below saturation_lower."),
        AtLeast(0),
        InMyCaffe(default=1.5),
        Usual(0, 2),
        UnusedWhen("saturation_prob", 0),
    ] = 0.0
    hue_prob: Annotated[
        _Chance,
        Description(
            "The chance that an image's colours are turned round the colour wheel, by up to hue_delta."
        ),
        Only(FORKS),
    ] = 0.0
    hue_delta: Annotated[
        float,
        Description("The largest turn either way, on OpenCV's wheel of 180 units. SSD uses 18."),
        AtLeast(0),
        Only(FORKS),
        Usual(0, 36),
        UnusedWhen("hue_prob", 0),
    ] = 0.0
    random_order_prob: Annotated[
        _Chance, Description("The chance that an image's three colour channels are shuffled.")
    ] = 0.0
    use_gpu: Annotated[
        bool,
        Description("Distort the whole batch on the GPU, instead of one image at a time on the CPU."),
        Only(MYCAFFE),
    ] = True
    random_seed: Annotated[
        Int64,
        Description("Seeds the distortions made on the GPU, so that a test can be repeated."),
        Only(MYCAFFE),
    ] = 0


class ExpansionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    option: OffUnlessSwitched = None
    prob: Annotated[
        _Chance,
        Description(
            "The chance that an image is set on a larger canvas of the mean colour, which makes its objects "
            "smaller."
        ),
        InMyCaffe(default=0.0),
    ] = 1.0
    max_expand_ratio: Annotated[
        float,
        Description(
            "The canvas's sides are from 1 to this many times the image's. 1 turns expansion off; SSD uses 4."
        ),
        Usual(1, 8),
    ] = 1.0


class EmitType(Choice):
    CENTER = 0, "Keep a box if its midpoint lies inside the crop."
    MIN_OVERLAP = 1, "Keep a box if more than emit_overlap of its area lies inside the crop."


class EmitConstraint(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    option: OffUnlessSwitched = None
    emit_type: Annotated[
        EmitType,
        Description("The test that decides whether an object that a crop cuts through keeps its box."),
    ] = EmitType.CENTER
    emit_overlap: Annotated[
        float,
        Description("The share of a box's area that must survive the crop. Only MIN_OVERLAP uses it."),
        Between(0, 1),
        UsedWhen("emit_type", EmitType.MIN_OVERLAP),
    ] = 0.0
