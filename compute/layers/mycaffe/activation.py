"""MyCaffe's MATH layer, with the function that its text names."""

from compute.arrays import Array
from compute.errors import NotComputed
from compute.forward_context import ForwardContext, elementwise_in_pieces, forward
from params.net.layer import Layer
from params.net.rules.mycaffe.activation import written_function
from params.schema.declarations.mycaffe.activation import MathFunction

_NUMPY_NAMES = {
    MathFunction.ACOS: "arccos",
    MathFunction.ACOSH: "arccosh",
    MathFunction.ASIN: "arcsin",
    MathFunction.ASINH: "arcsinh",
    MathFunction.ATAN: "arctan",
    MathFunction.ATANH: "arctanh",
    MathFunction.NEG: "negative",
}  # the others have their own names in lower case


def required_function(layer: Layer) -> MathFunction:
    if (function := written_function(layer)) is MathFunction.NOP:
        raise NotComputed("The text names no function, as math_param { function: SIN } would")
    return function


@forward("MATH")
@elementwise_in_pieces
def math_function(context: ForwardContext) -> list[Array]:
    function = required_function(context.layer)
    return [getattr(context.xp, _NUMPY_NAMES.get(function, function.name.lower()))(context.bottom)]
