"""InnerProduct and Embed."""

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.kernels.matmul import matmul
from params.schema.declarations.dense import EmbedParameter, InnerProductParameter


@forward("InnerProduct")
def inner_product(context: ForwardContext) -> list[Array]:
    settings = context.settings(InnerProductParameter)
    if context.training:  # outside training the noise is off
        context.refuse_changed(settings, "enable_noise")
    matrix = context.weights[0] if settings.transpose else context.weights[0].T
    top = matmul(context.xp, context.bottom.reshape(-1, len(matrix)), matrix)
    return [top + context.weights[1] if settings.bias_term else top]


@forward("Embed")
def embed(context: ForwardContext) -> list[Array]:
    table = context.weights[0]
    top = table[context.indices(context.bottom, len(table), "index").ravel()]
    return [top + context.weights[1] if context.settings(EmbedParameter).bias_term else top]
