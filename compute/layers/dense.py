"""InnerProduct and Embed."""

from compute.arrays import Array
from compute.products import matmul
from compute.step import Step, forward
from params.schema.declarations.dense import EmbedParameter, InnerProductParameter


@forward("InnerProduct")
def inner_product(step: Step) -> list[Array]:
    settings = step.settings(InnerProductParameter)
    if step.training:  # outside training the noise is off
        step.refuse_changed(settings, "enable_noise")
    matrix = step.weights[0] if settings.transpose else step.weights[0].T
    top = matmul(step.xp, step.bottom.reshape(-1, len(matrix)), matrix)
    return [top + step.weights[1] if settings.bias_term else top]


@forward("Embed")
def embed(step: Step) -> list[Array]:
    table = step.weights[0]
    top = table[step.indices(step.bottom, len(table), "index").ravel()]
    return [top + step.weights[1] if step.settings(EmbedParameter).bias_term else top]
