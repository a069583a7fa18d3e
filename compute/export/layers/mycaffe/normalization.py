"""MyCaffe's own normalisations."""

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from compute.export.layers.mycaffe.parts import layer_norm, rms_norm
from params.schema.declarations.mycaffe.normalization import LayerNormParameter, RMSNormParameter


@exporter("LayerNorm")
def standardize_steps(context: ExportContext) -> list[Value]:
    settings = context.settings(LayerNormParameter)
    return [context.bottom if settings.enable_passthrough else layer_norm(context.bottom, settings.epsilon)]


@exporter("RMSNorm")
def divide_by_root_mean_square(context: ExportContext) -> list[Value]:
    settings = context.settings(RMSNormParameter)
    scales = context.weights[0] if settings.enable_weights else None
    return [rms_norm(context.bottom, settings.axis, settings.epsilon, scales)]


@exporter("Normalization1")
def unit_length(context: ExportContext) -> list[Value]:
    items = context.bottom.reshape((*context.bottom.shape, 1)[0], -1)
    return [items / items.reduce("ReduceL2", [1])]
