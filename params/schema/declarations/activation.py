"""Functions of each value by itself, and Softmax and Dropout."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.engine import Engine, EngineParameter, MyCaffeEngine, OwnCodeParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.dialect import CAFFE, FORKS, MYCAFFE, Dialect
from params.schema.markers import (
    Between,
    Description,
    InMyCaffe,
    Int64,
    NeverUsed,
    Only,
    Real,
    Required,
    Scale,
    Step,
    Unset,
    Usual,
)
from params.schema.parameter import Parameter


class ReLUParameter(EngineParameter, frozen=True, kw_only=True):
    negative_slope: Annotated[
        Real,
        Description(
            "What negative inputs are multiplied by. "
            "0 is a plain ReLU; a small value such as 0.1 makes it leaky."
        ),
        Step(0.01),
        Usual(0, 1),
    ] = 0.0

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        return "cuDNN has no leaky ReLU" if self.negative_slope else ""


class ReLU6Parameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    negative_slope: Annotated[
        float,
        Description("What negative inputs are multiplied by; 0 cuts them off. The cap at 6 stays as it is."),
        Step(0.01),
        Usual(0, 1),
    ] = 0.0


_QUARTER = FillerParameter(value=0.25)


class PReLUParameter(Parameter, frozen=True, kw_only=True):
    filler: Annotated[
        FillerParameter | None,
        Description("How the learned slopes for negative inputs start out. Without one they are all 0.25."),
        Unset(_QUARTER),
        InMyCaffe(default=_QUARTER),
    ] = None
    channel_shared: Annotated[
        bool, Description("Learn one slope for the whole layer instead of one for each channel.")
    ] = False


class ELUParameter(EngineParameter, frozen=True, kw_only=True):
    mycaffe_name: ClassVar = "EluParameter"

    alpha: Annotated[
        Real,
        Description("Negative inputs give alpha · (eˣ − 1), so the output levels off at −alpha."),
        Usual(0, 2),
    ] = 1.0
    engine: MyCaffeEngine = Engine.DEFAULT

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        if dialect is not Dialect.MYCAFFE:
            return "Caffe has no cuDNN code for ELU"
        return "" if self.alpha == 1 else "MyCaffe gives ELU to cuDNN only when alpha is 1"


class SigmoidParameter(EngineParameter, frozen=True, kw_only=True):
    """y = 1 / (1 + e⁻ˣ), which has no settings of its own."""


class TanHParameter(EngineParameter, frozen=True, kw_only=True):
    mycaffe_name: ClassVar = "TanhParameter"


class SwishParameter(EngineParameter, frozen=True, kw_only=True):
    beta: Annotated[
        Real,
        Description("The β in x · sigmoid(β · x). 1 gives SiLU, and large values approach a ReLU."),
        Usual(0.1, 10, Scale.LOG),
    ] = 1.0
    engine: MyCaffeEngine = Engine.DEFAULT

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        return "" if dialect is Dialect.MYCAFFE else "Caffe has no cuDNN code for Swish"


class ClipParameter(OwnCodeParameter, frozen=True, kw_only=True):
    min: Annotated[
        Real,
        Description("The floor: smaller inputs are raised to it and pass no gradient."),
        Required(CAFFE),
        Usual(-10, 10),
    ] = 0.0
    max: Annotated[
        Real,
        Description(
            "The ceiling: larger inputs are lowered to it and pass no gradient. 0 to 6 makes a ReLU6."
        ),
        Required(CAFFE),
        Usual(-10, 10),
    ] = 0.0
    engine: Annotated[
        Engine,
        Description(
            "Has no effect on this layer: MyCaffe checks that the word is valid and then discards it."
        ),
        Only(MYCAFFE),
        NeverUsed(),
    ] = Engine.DEFAULT


class ThresholdParameter(Parameter, frozen=True, kw_only=True):
    threshold: Annotated[
        Real,
        Description(
            "Inputs above it become 1; all others, equal ones too, become 0. The layer has no gradient."
        ),
        Usual(-1, 1),
    ] = 0.0


_Base = Annotated[
    Real, Description("−1 stands for e. Any other base must be above 0, and a logarithm's cannot be 1.")
]
_Scale = Annotated[
    Real, Description("Multiplies the input first: the layer's function is applied to shift + scale · x.")
]
_Shift = Annotated[
    Real, Description("Added after scaling: the layer's function is applied to shift + scale · x.")
]


class PowerParameter(Parameter, frozen=True, kw_only=True):
    power: Annotated[
        Real,
        Description(
            "The exponent in (shift + scale · x)^power. A fractional one turns negative values into NaN."
        ),
        Usual(-2, 4),
    ] = 1.0
    scale: Annotated[_Scale, Usual(-2, 2)] = 1.0
    shift: Annotated[_Shift, Usual(-2, 2)] = 0.0


class ExpParameter(Parameter, frozen=True, kw_only=True):
    base: _Base = -1.0
    scale: Annotated[_Scale, Usual(-2, 2)] = 1.0
    shift: Annotated[_Shift, Usual(-2, 2)] = 0.0


class LogParameter(Parameter, frozen=True, kw_only=True):
    base: _Base = -1.0
    scale: Annotated[_Scale, Usual(-2, 2)] = 1.0
    shift: Annotated[_Shift, Usual(-2, 2)] = 0.0


@naming(mycaffe=".SOFTMAX_ALGORITHM", fallback="DEFAULT")
class SoftmaxAlgorithm(Choice):
    FAST = 0, "Exponentiate the inputs as they are, so that large ones can overflow."
    DEFAULT = (
        1,
        "Subtract the largest input first, which avoids overflow. ACCURATE means the same.",
        MYCAFFE,
        ("DEFAULT", "ACCURATE"),
    )
    LOG = 2, "Give the logarithms of the probabilities, as an NLL loss expects."


class SoftmaxParameter(EngineParameter, frozen=True, kw_only=True):
    axis: Annotated[
        int,
        Description(
            "The axis along which the outputs sum to 1, normally the classes. "
            "Negative values count from the end."
        ),
    ] = 1
    algorithm: Annotated[
        SoftmaxAlgorithm,
        Description(
            "Whether overflow is guarded against, and whether probabilities or their logarithms come out."
        ),
        Only(MYCAFFE),
    ] = SoftmaxAlgorithm.DEFAULT
    algorithm_train: Annotated[
        SoftmaxAlgorithm | None,
        Description("Where given, it takes the place of algorithm in the TRAIN phase."),
        Only(MYCAFFE),
    ] = None


class DropoutParameter(EngineParameter, frozen=True, kw_only=True):
    dropout_ratio: Annotated[
        Real,
        Description(
            "The chance that a value is zeroed in training; the rest are scaled up to keep the mean. Keep it "
            "below 1."
        ),
        Between(0, 1),
        Step(0.05),
    ] = 0.5
    scale_train: Annotated[
        bool,
        Description(
            "False leaves the kept values unscaled in training, and multiplies by 1 − dropout_ratio in "
            "testing instead."
        ),
        Only(FORKS),
    ] = True
    active: Annotated[
        bool, Description("False makes the layer pass everything through, in training too."), Only(MYCAFFE)
    ] = True
    seed: Annotated[
        Int64,
        Description("Makes cuDNN drop the same values in every run. 0 takes a seed from the clock."),
        Only(MYCAFFE),
    ] = 0
    engine: MyCaffeEngine = Engine.DEFAULT

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        if dialect is not Dialect.MYCAFFE:
            return "Caffe has no cuDNN code for Dropout"
        return (
            "engine is DEFAULT, and only CUDNN asks for cuDNN here" if self.engine is Engine.DEFAULT else ""
        )
