"""MyCaffe's Linear, and the dense layers of its temporal fusion transformer."""

from functools import reduce
from operator import add

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from compute.export.layers.functions import softmax
from compute.export.layers.mycaffe.parts import InnerLayers, layer_norm
from params.schema.declarations.activation import DropoutParameter
from params.schema.declarations.mycaffe.fusion import (
    CategoricalTransformationParameter,
    GateAddNormParameter,
    GluParameter,
    GrnActivation,
    GrnParameter,
    NumericTransformationParameter,
    VarSelNetParameter,
)
from params.schema.declarations.mycaffe.learned import LinearParameter
from params.schema.declarations.mycaffe.normalization import LayerNormParameter


@exporter("Linear")
def linear(context: ExportContext) -> list[Value]:
    settings, blob = context.settings(LinearParameter), context.weights[0]
    outputs = settings.num_output
    matrix = blob.reshape(outputs, -1) if settings.transpose else blob.reshape(-1, outputs)
    bias = context.weights[1].reshape(-1) if settings.bias_term else None
    rows = context.bottom.reshape(-1, blob.size // outputs)
    return [rows.apply("Gemm", matrix, bias, transB=int(settings.transpose))]


def _gate(inner: InnerLayers, values: Value, axis: int, bias: bool = True, noisy: bool = False) -> Value:
    opening = inner.project(values, axis, bias=bias, noisy=noisy).apply("Sigmoid")
    return opening * inner.project(values, axis, bias=bias, noisy=noisy)


def _added(values: Value, other: Value) -> Value:
    return values + other.reshape(*values.shape)


@exporter("GLU")
def gated_linear_unit(context: ExportContext) -> list[Value]:
    settings = context.settings(GluParameter)
    return [
        _gate(InnerLayers(context), context.bottom, settings.axis, settings.bias_term, settings.enable_noise)
    ]


@exporter("GateAddNorm")
def gate_add_norm(context: ExportContext) -> list[Value]:
    gate, norm = context.settings(GluParameter), context.settings(LayerNormParameter)
    inner = InnerLayers(context, context.settings(DropoutParameter).dropout_ratio)
    values = _gate(inner, context.bottom, gate.axis, gate.bias_term, gate.enable_noise)
    for residual in context.bottoms[1:2]:
        offset = context.settings(GateAddNormParameter).residual_channel_offset
        values = _added(values, residual.sliced({1: (offset, residual.shape[1])}) if offset > 0 else residual)
    return [values if norm.enable_passthrough else layer_norm(values, norm.epsilon)]


def _gated_residual(
    inner: InnerLayers,
    settings: GrnParameter | VarSelNetParameter,
    values: Value,
    extra: Value | None = None,
    *,
    changes_width: bool,
) -> Value:
    """A gated residual network. `extra` is its context input."""
    axis, noisy = settings.axis, settings.enable_noise
    residual = inner.project(values, axis, noisy=noisy) if changes_width else values
    hidden = inner.project(values, axis, noisy=noisy)
    if extra is not None:
        hidden = _added(hidden, inner.project(extra, axis, bias=False, noisy=noisy))
    uses_elu = isinstance(settings, VarSelNetParameter) or settings.activation is GrnActivation.ELU
    hidden = inner.project(hidden.apply("Elu" if uses_elu else "Relu"), axis, noisy=noisy)
    return layer_norm(_added(_gate(inner, hidden, axis), residual))


@exporter("GRN")
def gated_residual_network(context: ExportContext) -> list[Value]:
    settings = context.settings(GrnParameter)
    inner = InnerLayers(context, settings.dropout_ratio)
    changes_width = settings.input_dim != settings.output_dim
    return [_gated_residual(inner, settings, *context.bottoms, changes_width=changes_width)]


@exporter("VarSelNet")
def variable_selection(context: ExportContext) -> list[Value]:
    settings = context.settings(VarSelNetParameter)
    inner, count = InnerLayers(context, settings.dropout_ratio), settings.num_inputs
    rows = context.bottom.reshape(context.bottom.shape[0], count * settings.input_dim)
    scores = _gated_residual(inner, settings, *context.bottoms, changes_width=settings.input_dim != 1)
    shares, variables = softmax(scores, -1).split([1] * count, 1), rows.split([settings.input_dim] * count, 1)
    parts = (
        share * _gated_residual(inner, settings, variable, changes_width=False)
        for share, variable in zip(shares, variables, strict=True)
    )
    return [reduce(add, parts), scores]


def _variables(bottom: Value, count: int) -> list[Value]:
    """A column for each variable."""
    return bottom.reshape(-1, count).split([1] * count, 1)


def _embedded_numbers(inner: InnerLayers, slot: int) -> list[Value]:
    if not (count := inner.context.settings(NumericTransformationParameter).num_input):
        return []
    return [inner.project(variable) for variable in _variables(inner.context.bottoms[slot], count)]


def _embedded_categories(inner: InnerLayers, slot: int) -> list[Value]:
    settings, tops = inner.context.settings(CategoricalTransformationParameter), []
    if not settings.num_input:
        return []
    for variable in _variables(inner.context.bottoms[slot].cast(np.int64), settings.num_input):
        rows = inner.next_blob().apply("Gather", variable.reshape(-1))
        tops.append(rows + inner.next_blob().reshape(-1) if settings.bias_term else rows)
    return tops


@exporter("NumericTrans")
def numeric_transformation(context: ExportContext) -> list[Value]:
    return _embedded_numbers(InnerLayers(context), 0)


@exporter("CategoricalTrans")
def categorical_transformation(context: ExportContext) -> list[Value]:
    return _embedded_categories(InnerLayers(context), 0)


@exporter("ChannelEmbedding")
def channel_embedding(context: ExportContext) -> list[Value]:
    inner = InnerLayers(context)
    return [context.graph.concat([*_embedded_numbers(inner, 0), *_embedded_categories(inner, 1)], 1)]
