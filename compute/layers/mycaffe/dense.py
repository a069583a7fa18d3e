"""MyCaffe's Linear, and the dense layers of its temporal fusion transformer."""

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.kernels.matmul import matmul
from compute.layers.functions import sigmoid
from compute.layers.mycaffe.parts import InnerLayers, layer_norm, require_size, softmax_of_rows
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


@forward("Linear")
def linear(context: ForwardContext) -> list[Array]:
    """With `transpose` the values lie as PyTorch's do, a row for each output, whatever the blob's shape."""
    settings, blob = context.settings(LinearParameter), context.weights[0]
    outputs = settings.num_output
    matrix = blob.reshape(outputs, -1).T if settings.transpose else blob.reshape(-1, outputs)
    top = matmul(context.xp, context.bottom.reshape(-1, len(matrix)), matrix)
    return [top + context.weights[1] if settings.bias_term else top]


def _gate(inner: InnerLayers, values: Array, axis: int, bias: bool = True, noisy: bool = False) -> Array:
    opening = sigmoid(inner.xp, inner.project(values, axis, bias=bias, noisy=noisy))
    return opening * inner.project(values, axis, bias=bias, noisy=noisy)


def _added(context: ForwardContext, values: Array, other: Array, what: str) -> Array:
    if other.size != values.size:
        context.refuse(f"its {what} must hold {values.size} values, not {other.size}")
    return values + other.reshape(values.shape)


@forward("GLU")
def gated_linear_unit(context: ForwardContext) -> list[Array]:
    settings = context.settings(GluParameter)
    inner = InnerLayers(context)
    return [_gate(inner, context.bottom, settings.axis, settings.bias_term, settings.enable_noise)]


@forward("GateAddNorm")
def gate_add_norm(context: ForwardContext) -> list[Array]:
    gate, norm, inner = (
        context.settings(GluParameter),
        context.settings(LayerNormParameter),
        InnerLayers(context),
    )
    values = inner.dropout(context.bottom, context.settings(DropoutParameter).dropout_ratio)
    values = _gate(inner, values, gate.axis, gate.bias_term, gate.enable_noise)
    for residual in context.bottoms[1:2]:
        offset = context.settings(GateAddNormParameter).residual_channel_offset
        values = _added(context, values, residual[:, offset:] if offset > 0 else residual, "residual")
    return [values if norm.enable_passthrough else layer_norm(context, values, norm.epsilon)]


def _gated_residual(
    inner: InnerLayers,
    settings: GrnParameter | VarSelNetParameter,
    values: Array,
    extra: Array | None = None,
    *,
    changes_width: bool,
) -> Array:
    """A gated residual network. `extra` is its context input."""
    context, xp, axis, noisy = inner.context, inner.xp, settings.axis, settings.enable_noise
    residual = inner.project(values, axis, noisy=noisy) if changes_width else values
    hidden = inner.project(values, axis, noisy=noisy)
    if extra is not None:
        hidden = _added(context, hidden, inner.project(extra, axis, bias=False, noisy=noisy), "context")
    activated = xp.maximum(hidden, 0)
    if isinstance(settings, VarSelNetParameter) or settings.activation is GrnActivation.ELU:
        activated = activated + xp.expm1(xp.minimum(hidden, 0))
    hidden = inner.dropout(inner.project(activated, axis, noisy=noisy), settings.dropout_ratio)
    return layer_norm(context, _added(context, _gate(inner, hidden, axis), residual, "input"))


@forward("GRN")
def gated_residual_network(context: ForwardContext) -> list[Array]:
    settings = context.settings(GrnParameter)
    changes_width = settings.input_dim != settings.output_dim
    return [_gated_residual(InnerLayers(context), settings, *context.bottoms, changes_width=changes_width)]


@forward("VarSelNet")
def variable_selection(context: ForwardContext) -> list[Array]:
    """The second top has the variables' scores, from before the softmax that makes shares of them."""
    settings, inner = context.settings(VarSelNetParameter), InnerLayers(context)
    rows = context.bottom.reshape(len(context.bottom), -1)
    if rows.shape[1] != settings.num_inputs * settings.input_dim:
        context.refuse(f"a row of {context.layer.bottoms[0]} must hold num_inputs × input_dim values")
    require_size(context, "hidden_dim", settings.hidden_dim, settings.input_dim)
    scores = _gated_residual(inner, settings, *context.bottoms, changes_width=settings.input_dim != 1)
    shares, top = softmax_of_rows(context, scores), 0
    for index, variable in enumerate(context.xp.split(rows, settings.num_inputs, 1)):
        context.check_cancelled()
        top = top + shares[:, index, None] * _gated_residual(inner, settings, variable, changes_width=False)
    return [top, scores]


def _variables(context: ForwardContext, slot: int, count: int) -> Array:
    """A bottom as variables × rows."""
    bottom = context.bottoms[slot]
    if bottom.size != count * (len(bottom) if bottom.ndim == 2 else len(bottom) * bottom.shape[1]):
        context.refuse(f"a row of {context.layer.bottoms[slot]} must hold {count} values, one for each input")
    return bottom.reshape(-1, count).T


def _embedded_numbers(inner: InnerLayers, slot: int) -> list[Array]:
    count = inner.context.settings(NumericTransformationParameter).num_input
    if not count:
        return []
    return [inner.project(variable[:, None]) for variable in _variables(inner.context, slot, count)]


def _embedded_categories(inner: InnerLayers, slot: int) -> list[Array]:
    context, settings = inner.context, inner.context.settings(CategoricalTransformationParameter)
    tops = []
    for variable in _variables(context, slot, settings.num_input) if settings.num_input else ():
        table = inner.next_blob()
        rows = table[context.indices(variable, len(table), "category")]
        tops.append(rows + inner.next_blob() if settings.bias_term else rows)
    return tops


@forward("NumericTrans")
def numeric_transformation(context: ForwardContext) -> list[Array]:
    return _embedded_numbers(InnerLayers(context), 0)


@forward("CategoricalTrans")
def categorical_transformation(context: ForwardContext) -> list[Array]:
    return _embedded_categories(InnerLayers(context), 0)


@forward("ChannelEmbedding")
def channel_embedding(context: ForwardContext) -> list[Array]:
    inner = InnerLayers(context)
    return [context.xp.concatenate([*_embedded_numbers(inner, 0), *_embedded_categories(inner, 1)], 1)]
