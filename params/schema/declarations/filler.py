"""How learned blobs get their first values."""

from __future__ import annotations

from typing import Annotated

from params.schema.choice import Choice
from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    AtLeast,
    Description,
    InMyCaffe,
    OneOf,
    Real,
    Required,
    Scale,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter


class FillerType(Choice):
    constant = (
        0,
        "Fills the blob with the number in value. Right for biases, but weights that start equal stay equal.",
    )
    gaussian = 1, "A normal distribution with mean and std, thinned out if sparse is given."
    xavier = 2, "Uniform within ±sqrt(3/n), where variance_norm picks n. Keeps the scale of a linear layer."
    msra = 3, "Normal with variance 2/n, where variance_norm picks n. Keeps the scale through a ReLU."
    uniform = 4, "Evenly spread from min to max. MyCaffe turns the default range into −1 to 1."
    positive_unitball = 5, "Random positive values, scaled so that each slice along axis 0 sums to 1."
    bilinear = 6, "The kernel that makes a Deconvolution upsample bilinearly. Needs a square 4-axis blob."
    sequence = (
        7,
        "Starts at value and rises by 0.01 from one element to the next. Meant for tests.",
        MYCAFFE,
    )


class VarianceNorm(Choice):
    FAN_IN = 0, "n is the number of inputs per output, which keeps the forward signal's scale."
    FAN_OUT = 1, "n is the number of outputs per input, which keeps the gradient's scale."
    AVERAGE = 2, "n is the mean of fan-in and fan-out, a compromise between both directions."


class FillerParameter(Parameter, frozen=True, kw_only=True):
    type: Annotated[
        str,
        Description("The distribution that initial values are drawn from. Loaded weights replace them."),
        OneOf(FillerType),
        Required(MYCAFFE),
    ] = "constant"
    value: Annotated[
        Real,
        Description("The number that a constant filler writes. Random fillers ignore it."),
        Usual(-1, 1),
        UsedWhen("type", ("constant", "sequence")),
    ] = 0.0
    std: Annotated[
        Real,
        Description("Standard deviation of a gaussian filler. The default is far too wide for most weights."),
        AtLeast(0),
        Usual(0.0001, 1, Scale.LOG),
        UsedWhen("type", "gaussian"),
    ] = 1.0
    mean: Annotated[
        Real,
        Description("The centre of a gaussian filler's distribution."),
        Usual(-1, 1),
        UsedWhen("type", "gaussian"),
    ] = 0.0
    min: Annotated[
        Real,
        Description("The lowest value that a uniform filler can draw."),
        Usual(-1, 1),
        UsedWhen("type", "uniform"),
    ] = 0.0
    max: Annotated[
        Real,
        Description("The highest value that a uniform filler can draw."),
        Usual(-1, 1),
        UsedWhen("type", "uniform"),
    ] = 1.0
    variance_norm: Annotated[
        VarianceNorm,
        Description("Which count of connections a xavier or msra filler divides its variance by."),
        UsedWhen("type", ("xavier", "msra")),
    ] = VarianceNorm.FAN_IN
    sparse: Annotated[
        int,
        Description(
            "Keeps each gaussian value with probability sparse / (size of axis 0) and zeroes the rest; "
            "−1 keeps all. Caffe refuses it for every other type of filler."
        ),
        AtLeast(-1),
        UsedWhen("type", "gaussian", conflicts=True),
    ] = -1


XAVIER = FillerParameter(type="xavier")
SMALL_CONSTANT = FillerParameter(value=0.1)

WeightFiller = Annotated[
    FillerParameter | None,
    Description("How the weights start out. Without one Caffe uses zeros, from which a net cannot learn."),
    InMyCaffe(default=XAVIER),
]
BiasFiller = Annotated[
    FillerParameter | None,
    Description("How the biases start out, where the layer has any. Without one Caffe uses zeros."),
    InMyCaffe(default=SMALL_CONSTANT),
]
