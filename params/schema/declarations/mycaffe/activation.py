"""Layers that work on each value alone."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.engine import NO_CUDNN_CODE, EngineParameter
from params.schema.dialect import MYCAFFE, Dialect
from params.schema.markers import Description, Double, InMyCaffe, Usual
from params.schema.parameter import Parameter


class GeluParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    enable_bert_version: Annotated[
        bool,
        Description(
            "Use the tanh approximation of BERT and GPT-2 instead of the exact curve. Match whichever the "
            "weights were trained with."
        ),
    ] = False


_ExpLimit = Annotated[
    Double,
    Description(
        "Above this input the exponential is not worked out, since it could overflow and the curve is all "
        "but straight there."
    ),
]


class MishParameter(EngineParameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    threshold: Annotated[_ExpLimit, Usual(1, 40)] = 20.0
    method: Annotated[
        int,
        Description(
            "How the gradient is worked out: 0 uses a rescaled formula and 1 the plain derivative. MyCaffe "
            "saves the threshold under this key by mistake."
        ),
    ] = 0

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        return NO_CUDNN_CODE


class SerfParameter(EngineParameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    threshold: Annotated[_ExpLimit, Usual(1, 40)] = 20.0

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        return NO_CUDNN_CODE


@naming(mycaffe=".MATH_FUNCTION", fallback="NOP")
class MathFunction(Choice):
    NOP = 0, "No function at all. MyCaffe also takes this for any word that it cannot read."
    ACOS = 1, "The inverse cosine, defined from −1 to 1.", MYCAFFE, ()
    ACOSH = 2, "The inverse hyperbolic cosine, defined from 1 up.", MYCAFFE, ()
    COS = 3, "The cosine of an angle in radians."
    COSH = 4, "The hyperbolic cosine, which is never below 1.", MYCAFFE, ()
    ASIN = 10, "The inverse sine, defined from −1 to 1.", MYCAFFE, ()
    ASINH = 11, "The inverse hyperbolic sine, which grows like a logarithm in both directions.", MYCAFFE, ()
    SIN = 12, "The sine of an angle in radians."
    SINH = 13, "The hyperbolic sine, which overflows for large values.", MYCAFFE, ()
    ATAN = 20, "The inverse tangent, which lies within ±π/2.", MYCAFFE, ()
    ATANH = 21, "The inverse hyperbolic tangent, defined strictly between −1 and 1.", MYCAFFE, ()
    TAN = 22, "The tangent of an angle in radians, unbounded near ±π/2."
    TANH = 23, "The hyperbolic tangent, which lies between −1 and 1.", MYCAFFE, ()
    CEIL = 30, "Round up to a whole number.", MYCAFFE, ()
    FLOOR = 31, "Round down to a whole number.", MYCAFFE, ()
    NEG = 32, "Change each value's sign.", MYCAFFE, ()
    SIGN = 33, "Keep only whether each value is negative, zero or positive.", MYCAFFE, ()
    SQRT = 34, "The square root, defined from 0 up.", MYCAFFE, ()


class MathParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    function: Annotated[
        MathFunction,
        Description(
            "What is applied to each value. MyCaffe saves it under the misspelt key fuction, which it never "
            "reads."
        ),
        InMyCaffe(miswritten="fuction"),
    ] = MathFunction.NOP


class ScalarOp(Choice):
    MUL = 0, "y = x · value. The default value of 0 wipes out the input."
    ADD = 1, "y = x + value, the same shift for every element."


class ScalarParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    value: Annotated[
        Double, Description("The constant that every element is multiplied by or increased by.")
    ] = 0.0
    operation: Annotated[ScalarOp, Description("Whether the constant scales the input or shifts it.")] = (
        ScalarOp.MUL
    )
    passthrough_gradient: Annotated[
        bool,
        Description(
            "Hand the gradient back unchanged. Otherwise the operation is undone on it, by dividing or "
            "subtracting, which is not the true derivative."
        ),
    ] = False


class GradientScaleParameter(Parameter, frozen=True, kw_only=True):
    """The gradient is multiplied by −c, where c rises from lower_bound towards upper_bound."""

    known_to: ClassVar = MYCAFFE

    lower_bound: Annotated[
        Double, Description("How strongly the reversed gradient passes when training starts.")
    ] = 0.0
    upper_bound: Annotated[
        Double, Description("The strength that the reversed gradient approaches as training goes on.")
    ] = 1.0
    alpha: Annotated[
        Double,
        Description("The steepness of the rise from lower_bound to upper_bound; more gets there sooner."),
    ] = 10.0
    max_iter: Annotated[
        Double,
        Description(
            "The iteration at which the rise ends, usually the solver's own max_iter. The default ends it "
            "at once."
        ),
    ] = 1.0
