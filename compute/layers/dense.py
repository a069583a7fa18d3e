"""InnerProduct and Embed."""

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.fusion import fusable
from compute.kernels.matmul import matmul
from compute.kernels.operations import FEW_ROWS, Windows
from params.net.geometry import Axis
from params.net.shapes import count
from params.schema.declarations.dense import EmbedParameter, InnerProductParameter


@forward("InnerProduct")
def inner_product(context: ForwardContext) -> list[Array]:
    settings = context.settings(InnerProductParameter)
    if context.training:  # outside training the noise is off
        context.refuse_changed(settings, "enable_noise")
    matrix = context.weights[0]
    if settings.transpose:
        top = matmul(context.xp, context.bottom.reshape(-1, len(matrix)), matrix)
    else:
        top = context.device.kernels.dense(context.bottom.reshape(-1, matrix.shape[1]), matrix)
    return [top + context.weights[1] if settings.bias_term else top]


@fusable("InnerProduct")
def as_windows(context: ForwardContext) -> Windows | None:
    """It is a convolution of images of one cell."""
    settings, shapes = context.settings(InnerProductParameter), context.outcome.weights or ()
    if settings.transpose or settings.enable_noise or len(context.top_shape()) != 2 or not shapes:
        return None
    items, outputs = context.top_shape()
    depth = (count(shapes[0]) or 0) // outputs
    return Windows((items, depth, 1, 1), Axis(1), Axis(1), outputs, 1, 1, 1) if items <= FEW_ROWS else None


@forward("Embed")
def embed(context: ForwardContext) -> list[Array]:
    table = context.weights[0]
    top = table[context.indices(context.bottom, len(table), "index").ravel()]
    return [top + context.weights[1] if context.settings(EmbedParameter).bias_term else top]
