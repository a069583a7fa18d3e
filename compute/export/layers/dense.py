"""InnerProduct and Embed."""

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from params.schema.declarations.dense import EmbedParameter, InnerProductParameter


@exporter("InnerProduct")
def inner_product(context: ExportContext) -> list[Value]:
    settings, matrix = context.settings(InnerProductParameter), context.weights[0]
    if context.training and settings.enable_noise:
        context.refuse_random()
    rows = context.bottom.reshape(-1, matrix.shape[0 if settings.transpose else 1])
    bias = context.weights[1].reshape(-1) if settings.bias_term else None
    return [rows.apply("Gemm", matrix, bias, transB=int(not settings.transpose))]


@exporter("Embed")
def embed(context: ExportContext) -> list[Value]:
    top = context.weights[0].apply("Gather", context.bottom.cast(np.int64))
    return [top + context.weights[1].reshape(-1) if context.settings(EmbedParameter).bias_term else top]
