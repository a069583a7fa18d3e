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
    matrix, *biases = _with_noise(context) if settings.enable_noise else context.weights
    if settings.transpose:
        top = matmul(context.xp, context.bottom.reshape(-1, len(matrix)), matrix)
    else:
        top = context.device.kernels.dense(context.bottom.reshape(-1, matrix.shape[1]), matrix)
    return [top + biases[0] if settings.bias_term else top]


def _with_noise(context: ForwardContext) -> list[Array]:
    """The second half of the blobs says how far the first may stray. MyCaffe adds that only in training."""
    half = len(context.weights) // 2
    means, spreads = context.weights[:half], context.weights[half:]
    if not context.training:
        return list(means)
    return [
        mean + spread * (2 * context.uniform(mean.shape) - 1)
        for mean, spread in zip(means, spreads, strict=True)
    ]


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
