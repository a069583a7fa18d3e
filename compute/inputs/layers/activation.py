"""Test inputs for MyCaffe's MATH layer."""

from compute.inputs.hooks import SCORE_RANGE, UNIT_RANGE, Range, input_range, result_note
from params.net.layer import Layer
from params.net.rules.mycaffe.activation import written_function
from params.schema.declarations.mycaffe.activation import MathFunction

_DOMAINS: dict[MathFunction, Range] = {
    MathFunction.ACOS: UNIT_RANGE,
    MathFunction.ASIN: UNIT_RANGE,
    MathFunction.ATANH: (-0.99, 0.99),
    MathFunction.TAN: (-1.4, 1.4),
    MathFunction.ACOSH: (1, 5),
    MathFunction.SQRT: (0, 4),
}


@input_range("MATH")
def domain(layer: Layer) -> Range:
    return _DOMAINS.get(written_function(layer), SCORE_RANGE)


@result_note("MATH")
def as_written(layer: Layer) -> str:
    function = written_function(layer).name
    return f"{layer.name} applies {function} as written, but MyCaffe does so only if your program sets it"
