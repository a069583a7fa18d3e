"""Calm notes for a layer that has no picture although nothing is wrong with it."""

from compute.engine.dependencies import is_fed, obstacle
from compute.errors import ComputeError, NotComputed
from compute.forward_context import FORWARDS
from compute.preview.cards import Preview
from compute.preview.hooks import why_not_computed
from compute.preview.request import Request, Route
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import format_shape


def limit_note(request: Request, error: Exception) -> Preview | None:
    """The note to show in place of an error; None if the error is a fault of the net or its inputs."""
    if not isinstance(error, ComputeError) or error.layer is None:
        return None
    layer, outcome = request.snapshot.layers[error.layer], request.snapshot.outcomes[error.layer]
    if outcome is None or is_fed(layer) or not (reason := _limit(layer, outcome, error)):
        return None
    if error.layer != request.layer:
        text = f"{reason}, so the net stops at {layer.name}. Choose “{Route.ALONE.value}” to see this layer."
        return Preview(fault=text, is_limit=True)
    paragraphs = [f"{reason}, so {layer.name} has no picture.", layer.traits.description.replace("`", "")]
    tops = zip(layer.tops, outcome.tops, strict=True)
    if shapes := ", ".join(f"{name} {format_shape(shape)}" for name, shape in tops if shape):
        paragraphs.append(f"It gives {shapes}.")
    return Preview(fault="\n\n".join(filter(None, paragraphs)), is_limit=True)


def _limit(layer: Layer, outcome: LayerInference, error: BaseException | None) -> str:
    """What keeps Netwright from computing the layer; empty if the layer itself is at fault."""
    if layer.traits.runs_user_code:
        return "Netwright never runs a Python layer's code"
    if hook := why_not_computed.of(layer):
        return hook(layer)
    if layer.type_name not in FORWARDS:
        return f"Netwright does not compute layers of type {layer.type_name}"
    if any(finding.prevents_running for finding in (*layer.findings, *outcome.findings)):
        return ""
    while error and not isinstance(error, NotComputed):  # the engine wraps it to name the layer
        error = error.__cause__
    return str(error) if error else obstacle(layer, outcome)
