"""Layers that inspect, pass on or discard their bottoms."""

from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape
from params.schema.declarations.debug import DebugParameter


@shape_rule("Debug")
def debug(context: ShapeContext) -> list[Shape]:
    context.positive(context.settings(DebugParameter).max_stored_batches, ".max_stored_batches")
    return [context.bottoms[0]]


@shape_rule("Silence")
def silence(context: ShapeContext) -> list[Shape]:
    return []


@shape_rule("GSL")
def gradient_scale(context: ShapeContext) -> list[Shape]:
    return [context.bottoms[0]]
