"""Layers that inspect, pass on or discard their bottoms."""

from params.net.shape_context import ShapeContext, ShapeRule, shape_rule
from params.net.shapes import Shape, count
from params.schema.declarations.data import PythonParameter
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


_REGIONS = (None, 5)  # how many there are depends on the image


def _anchor_targets(context: ShapeContext) -> list[Shape]:
    """A label for each anchor, then box targets and two sets of weights. The bottom has two scores each."""
    batch, scores, height, width = context.padded_to_four()
    anchors = scores and scores // 2
    boxes = (batch, count((4, anchors)), height, width)
    return [(batch, 1, count((anchors, height)), width), boxes, boxes, boxes]


# Faster R-CNN's and ENet's classes, none of which learns. The tops left out differ between their copies.
# Each has its usual number of bottoms, and its rule.
_PYTHON_LAYERS: dict[str, tuple[int, ShapeRule]] = {
    "ProposalLayer": (3, lambda context: [_REGIONS, (None, 1)]),
    "ProposalTargetLayer": (2, lambda context: [_REGIONS]),
    "AnchorTargetLayer": (4, _anchor_targets),
    "RoIDataLayer": (0, lambda context: [(None, 3, None, None)]),
    "SpatialDropoutLayer": (1, lambda context: context.bottoms),
}


@shape_rule("Python")
def python(context: ShapeContext) -> list[Shape]:
    """A well-known class is recognised by its name. No code is ever imported."""
    name = context.settings(PythonParameter).layer
    context.receptive_field = None
    if name not in _PYTHON_LAYERS:
        context.weights = context.multiply_adds = None
        return []
    bottoms, rule = _PYTHON_LAYERS[name]
    # With other bottoms it is a variant, such as FPN's, whose tops mean something else.
    return list(rule(context)) if len(context.bottoms) == bottoms else []
