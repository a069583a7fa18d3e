"""InnerProduct and Embed."""

from math import sqrt

from params.net.rules.fillers import add_weights
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import MAX_AXES, Dims, Shape, count
from params.schema.declarations.dense import EmbedParameter, InnerProductParameter
from params.schema.declarations.filler import FillerParameter


@shape_rule("InnerProduct")
def inner_product(context: ShapeContext) -> list[Shape]:
    settings = context.settings(InnerProductParameter)
    # MyCaffe can take the number of outputs from a second bottom.
    outputs = None if len(context.bottoms) > 1 else context.positive(settings.num_output, ".num_output")
    if context.bottoms[0] is None and 0 <= settings.axis < MAX_AXES:
        leading: Dims = (None,) * settings.axis
        inputs = None
    else:
        axis = context.axis(settings.axis)
        leading, inputs = context.dims()[:axis], count(context.dims()[axis:])
    weights = (inputs, outputs) if settings.transpose else (outputs, inputs)
    add_weights(context, weights, settings.weight_filler, ".weight_filler")
    if settings.bias_term:
        add_weights(context, (outputs,), settings.bias_filler, ".bias_filler")
    elif context.mycaffe:
        context.spare_params = 1
    if settings.enable_noise:
        _add_noise_spreads(context, settings.sigma_init, weights)
        if settings.bias_term:
            _add_noise_spreads(context, settings.sigma_init, (outputs,))
    context.multiply_adds = count((*leading, *weights))
    shape = context.bottoms[0] or ()
    height, width = shape[2:] if len(shape) == 4 and len(leading) < 2 else (1, 1)
    context.set_receptive_field(height, width)
    return [(*leading, outputs) + (1,) * (min(settings.min_top_axes, MAX_AXES) - len(leading) - 1)]


def _add_noise_spreads(context: ShapeContext, sigma: float, shape: Dims) -> None:
    add_weights(context, shape, FillerParameter(value=sigma / sqrt(shape[-1] or 1)))


@shape_rule("Embed")
def embed(context: ShapeContext) -> list[Shape]:
    settings = context.settings(EmbedParameter)
    outputs = context.positive(settings.num_output, ".num_output")
    # MyCaffe can take the size of the vocabulary from a second bottom.
    entries = None if len(context.bottoms) > 1 else context.positive(settings.input_dim, ".input_dim")
    add_weights(context, (entries, outputs), settings.weight_filler, ".weight_filler")
    if settings.bias_term:
        add_weights(context, (outputs,), settings.bias_filler, ".bias_filler")
    context.receptive_field = None
    return [None if context.bottoms[0] is None else (*context.dims(), outputs)]
