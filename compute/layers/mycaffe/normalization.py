"""MyCaffe's own normalisations."""

from compute.arrays import Array
from compute.cancellation import FORMULA_STEPS, map_in_pieces
from compute.forward_context import ForwardContext, forward
from compute.layers.mycaffe.parts import layer_norm, rms_norm
from params.schema.declarations.mycaffe.normalization import LayerNormParameter, RMSNormParameter


@forward("LayerNorm")
def standardize_steps(context: ForwardContext) -> list[Array]:
    settings = context.settings(LayerNormParameter)
    if settings.enable_passthrough:
        return [context.bottom]
    return [layer_norm(context, context.bottom, settings.epsilon)]


@forward("RMSNorm")
def divide_by_root_mean_square(context: ForwardContext) -> list[Array]:
    settings = context.settings(RMSNormParameter)
    scales = context.weights[0] if settings.enable_weights else 1
    return [rms_norm(context, context.bottom, settings.axis, settings.epsilon, scales)]


@forward("Normalization1")
def unit_length(context: ForwardContext) -> list[Array]:
    """MyCaffe takes the L2 norm whatever `norm` says."""

    def normalized(rows: Array) -> Array:
        return rows / context.xp.sqrt((rows * rows).sum(1, keepdims=True))

    items = context.bottom.reshape((*context.bottom.shape, 1)[0], -1)
    return [map_in_pieces(context.xp, normalized, items, items.shape[1] * FORMULA_STEPS)]
