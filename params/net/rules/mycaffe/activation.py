"""MyCaffe's MATH layer, whose function a file can state but not set."""

from params.net.layer import Layer
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape
from params.schema.declarations.mycaffe.activation import MathFunction


def written_function(layer: Layer) -> MathFunction:
    """The function that the text names. It is not among the layer's settings, as MyCaffe never reads it."""
    blocks = (entry for entry in layer.entry.children if entry.key == "math_param") if layer.entry else ()
    words = (entry.literal or "" for block in blocks for entry in block.children if entry.key == "function")
    return MathFunction.__members__.get(next(words, "").strip('"'), MathFunction.NOP)


@shape_rule("MATH")
def math_function(context: ShapeContext) -> list[Shape]:
    message = (
        "MyCaffe never reads math_param from a file, so this layer fails in its first pass "
        "unless your program sets the function."
    )
    context.warn("missing-value", message, "type")
    return [context.bottoms[0]]
