"""MyCaffe's own normalisations."""

from params.net.rules.fillers import add_weights
from params.net.rules.mycaffe.parts import ONES, ZEROS, require_count, up_to_four
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape, count
from params.schema.declarations.mycaffe.normalization import RevINParameter, RMSNormParameter
from params.wording import counted


@shape_rule("LayerNorm")
def layer_norm(context: ShapeContext) -> list[Shape]:
    context.receptive_field = None
    return [None if context.bottoms[0] is None else up_to_four(context, 2)]


@shape_rule("RMSNorm")
def rms_norm(context: ShapeContext) -> list[Shape]:
    settings = context.settings(RMSNormParameter)
    context.receptive_field = None
    axis = context.axis(settings.axis)
    if axis == 0:
        context.error("bad-axis", "RMSNorm needs an axis before the ones that it normalises.", ".axis")
    if settings.enable_weights:
        add_weights(context, (count(context.dims()[axis:]),), ONES)
    return [context.bottoms[0]]


@shape_rule("Normalization1")
def unit_length(context: ShapeContext) -> list[Shape]:
    context.set_receptive_field(*context.padded_to_four()[2:])
    return [context.bottoms[0]]


@shape_rule("GlobResNet")
def global_response_norm(context: ShapeContext) -> list[Shape]:
    context.padded_to_four()
    return [context.bottoms[0]]


@shape_rule("RevIN")
def reversible_instance_norm(context: ShapeContext) -> list[Shape]:
    settings = context.settings(RevINParameter)
    context.set_receptive_field(*context.padded_to_four()[2:])
    if settings.affine:
        features = context.positive(settings.num_features, ".num_features")
        add_weights(context, (features, 1, 1, 1), ONES)
        add_weights(context, (features, 1, 1, 1), ZEROS)
    return [context.bottoms[0]]


@shape_rule("ZScore")
def z_score(context: ShapeContext) -> list[Shape]:
    return [context.bottoms[0]]


@shape_rule("DataNormalizer")
def data_normalizer(context: ShapeContext) -> list[Shape]:
    context.receptive_field = None
    require_count(context, "top", (len(context.bottoms),), f"With {counted(len(context.bottoms), 'bottom')}")
    return list(context.bottoms)
