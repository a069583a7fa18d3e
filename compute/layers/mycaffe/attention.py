"""MyCaffe's attention layers and its transformer block.

The extras hold each attention map, as batch × heads × queries × keys, from before its dropout.
"""

from collections.abc import Callable, Sequence
from math import prod, sqrt
from typing import Any

import numpy as np

from compute.arrays import Array, HostArray
from compute.cancellation import FORMULA_STEPS, map_in_pieces
from compute.forward_context import ForwardContext, forward
from compute.kernels.matmul import matmul
from compute.layers.functions import gelu, sigmoid, tanh_gelu
from compute.layers.mycaffe.parts import (
    RMS_NORM_EPSILON,
    InnerLayers,
    layer_norm,
    require_size,
    rms_norm,
    softmax_of_rows,
)
from params.net.rules.mycaffe.attention import FEATURES, HeadSettings
from params.schema.declarations.mycaffe.fusion import MultiHeadAttentionInterpParameter
from params.schema.declarations.mycaffe.transformer import (
    BlockActivation,
    BlockNormalization,
    BlockType,
    CausalSelfAttentionParameter,
    MultiheadAttentionParameter,
    PositionalEncoderParameter,
    TransformerBlockParameter,
)

ATTENTION = "attention"
CROSS_ATTENTION = "cross-attention"
POSITION_CODES = "position codes"
MASKED_SCORE = -1e29

_WAVELENGTH_BASE = 10_000.0
_ACTIVATIONS: dict[BlockActivation, Callable[[Any, Array], Array]] = {
    BlockActivation.RELU: lambda xp, x: xp.maximum(x, 0),
    BlockActivation.GELU: gelu,
    BlockActivation.GELU_BERT: tanh_gelu,
    BlockActivation.SILU: lambda xp, x: x * sigmoid(xp, x),
}


def _sequence(context: ForwardContext, settings: HeadSettings, slot: int = 0) -> Array:
    """A bottom as batch × steps × features."""
    bottom = context.bottoms[slot]
    if bottom.shape[:FEATURES] != context.bottom.shape[:FEATURES]:
        context.refuse(f"{context.layer.bottoms[slot]} must have the first bottom's batch and steps")
    require_size(context, "embed", settings.embed, prod(context.bottom.shape[FEATURES:]))
    return bottom.reshape(*bottom.shape[:FEATURES], -1)


def _causal_mask(context: ForwardContext, queries: int, keys: int) -> Array:
    """True where a key is not later than the query. The queries are the last steps."""
    context.require_room("its mask", (queries, keys))
    return context.xp.arange(keys) <= context.xp.arange(keys - queries, keys)[:, None]


def _given_mask(context: ForwardContext, settings: HeadSettings, slot: int) -> Array:
    """True where a bottom lets a query see a key. MyCaffe repeats an item's values over all its scores."""
    batch, steps = context.bottom.shape[:FEATURES]
    mask = context.bottoms[slot] != 0
    if mask.shape == (1, 1, steps, steps):
        return mask
    if settings.enable_cuda_scaled_dot_product_attention:
        mask = mask.ravel()[: batch * steps]  # that code reads one value for each key, and no more
    layouts = ((1, 1, 1), (1, 1, steps), (1, steps, steps), (settings.heads, steps, steps))
    if (shape := next((shape for shape in layouts if mask.size == batch * prod(shape)), None)) is None:
        name = context.layer.bottoms[slot]
        context.refuse(f"the mask {name} must hold {steps} or {steps}×{steps} values for each item")
    return mask.reshape(batch, *shape)


def rotary_angles(steps: int, size: int) -> HostArray:
    """How far each pair of a head's `size` values is turned at each step."""
    rates = _WAVELENGTH_BASE ** -(np.arange(0, size, 2) / size)
    return np.outer(np.arange(steps), rates).astype(np.float32)


def _rotated(context: ForwardContext, heads: Array) -> Array:
    steps, size = heads.shape[-2:]
    if size % 2:
        context.refuse(f"a rotary embedding turns pairs of values, but a head has {size}")
    xp, angles = context.xp, context.device.to_device(rotary_angles(steps, size))
    first, second, cos, sin = heads[..., ::2], heads[..., 1::2], xp.cos(angles), xp.sin(angles)
    return xp.stack([first * cos - second * sin, first * sin + second * cos], -1).reshape(heads.shape)


def _split_heads(sequence: Array, heads: int) -> Array:
    return sequence.reshape(*sequence.shape[:FEATURES], heads, -1).transpose(0, 2, 1, 3)


def _shares(context: ForwardContext, queries: Array, keys: Array, allowed: Array, name: str) -> Array:
    """The attention map of each head."""
    context.require_room("its attention map", (*queries.shape[:-1], keys.shape[-2]))
    scores = matmul(context.xp, queries / sqrt(queries.shape[-1]), keys.swapaxes(-1, -2))
    context.check_cancelled()
    shares = softmax_of_rows(context, context.xp.where(allowed, scores, np.float32(MASKED_SCORE)))
    if context.wants_extras:
        context.extras[name] = shares
    return shares


def _attend(
    inner: InnerLayers, settings: HeadSettings, projected: Sequence[Array], allowed: Array, name: str
) -> Array:
    """Attention from projected queries, keys and values, up to and with the last projection."""
    queries, keys, values = (_split_heads(sequence, settings.heads) for sequence in projected)
    if settings.enable_rotary_positional_embedding:
        queries, keys = _rotated(inner.context, queries), _rotated(inner.context, keys)
    shares = inner.dropout(_shares(inner.context, queries, keys, allowed, name), settings.attn_dropout)
    mixed = matmul(inner.xp, shares, values).transpose(0, 2, 1, 3)
    return inner.dropout(inner.project(mixed, FEATURES, bias=settings.bias_term), settings.resid_dropout)


def _causal(inner: InnerLayers, settings: HeadSettings, sequence: Array) -> Array:
    projected, steps = inner.project(sequence, bias=settings.bias_term), sequence.shape[1]
    allowed = _causal_mask(inner.context, steps, steps)
    return _attend(inner, settings, inner.xp.split(projected, 3, FEATURES), allowed, ATTENTION)


def _multihead(
    inner: InnerLayers, settings: HeadSettings, sources: list[Array], allowed: Array, name: str = ATTENTION
) -> Array:
    projected = [inner.project(source, bias=settings.bias_term) for source in sources]
    return _attend(inner, settings, projected, allowed, name)


@forward("CausalSelfAttention")
def causal_self_attention(context: ForwardContext) -> list[Array]:
    settings = context.settings(CausalSelfAttentionParameter)
    return [_causal(InnerLayers(context), settings, _sequence(context, settings))]


@forward("MultiheadAttention")
def multihead_attention(context: ForwardContext) -> list[Array]:
    settings = context.settings(MultiheadAttentionParameter)
    sources = [_sequence(context, settings, slot) for slot in range(3)]
    return [_multihead(InnerLayers(context), settings, sources, _given_mask(context, settings, 3))]


def _feed_forward(inner: InnerLayers, settings: TransformerBlockParameter, sequence: Array) -> Array:
    hidden, activation = inner.project(sequence, bias=settings.bias_term), _ACTIVATIONS[settings.activation]
    flat = map_in_pieces(inner.xp, lambda part: activation(inner.xp, part), hidden.ravel(), FORMULA_STEPS)
    hidden = flat.reshape(hidden.shape)
    if settings.enable_llama_style_head:
        hidden = hidden * inner.project(sequence, bias=settings.bias_term)
    return inner.dropout(inner.project(hidden, bias=settings.bias_term), settings.resid_dropout)


@forward("TransformerBlock")
def transformer_block(context: ForwardContext) -> list[Array]:
    settings, inner = context.settings(TransformerBlockParameter), InnerLayers(context)
    kind, stream = settings.block_type, _sequence(context, settings)
    uses_rms = settings.normaliation is BlockNormalization.RMS_NORM

    def normalized(values: Array, scales: Array) -> Array:
        if uses_rms:
            return rms_norm(context, values, FEATURES, RMS_NORM_EPSILON, scales)
        return layer_norm(context, values)

    source = normalized(stream, inner.next_blob() if uses_rms else 1)
    if kind is BlockType.CAUSAL_SELF_ATTENTION:
        stream = stream + _causal(inner, settings, source)
    elif kind is BlockType.CAUSAL_SELF_ATTENTION2:
        steps = stream.shape[1]
        stream = stream + _multihead(inner, settings, [source] * 3, _causal_mask(context, steps, steps))
    else:
        stream = stream + _multihead(inner, settings, [source] * 3, _given_mask(context, settings, 1))
    if kind is BlockType.DECODER:
        # The second normalisation's scales are stored after the blobs of the attention that it feeds.
        attention_blobs = 8 if settings.bias_term else 4
        source = normalized(stream, context.weights[1 + 2 * attention_blobs] if uses_rms else 1)
        encoded, allowed = _sequence(context, settings, 2), _given_mask(context, settings, 3)
        stream = stream + _multihead(inner, settings, [source, encoded, encoded], allowed, CROSS_ATTENTION)
    scales = inner.next_blob() if uses_rms else 1
    # The scales of a decoder's third normalisation are not among its blobs, so they stay 1.
    source = normalized(stream, 1 if kind is BlockType.DECODER else scales)
    return [stream + _feed_forward(inner, settings, source)]


def position_codes(steps: int, embed: int) -> HostArray:
    """Sines in the even features and cosines in the odd. Unlike the paper's, each has a rate of its own."""
    features = np.arange(embed)
    angles = np.outer(np.arange(steps), _WAVELENGTH_BASE ** -(2 * features / embed))
    return np.asarray(np.where(features % 2, np.cos(angles), np.sin(angles)), np.float32)


@forward("PositionalEncoder")
def positional_encoder(context: ForwardContext) -> list[Array]:
    settings = context.settings(PositionalEncoderParameter)
    batch, steps = (*context.bottom.shape, 1, 1)[:FEATURES]
    require_size(context, "embed", settings.embed, prod(context.bottom.shape[FEATURES:]))
    if batch > 1 or steps > settings.block_size:  # a single item may stop short
        require_size(context, "block_size", settings.block_size, steps)
    codes = context.device.to_device(position_codes(steps, settings.embed))
    if context.wants_extras:
        context.extras[POSITION_CODES] = codes[None]
    return [context.bottom.reshape(batch, steps, -1) * sqrt(settings.embed) + codes]


def additive_attention(inner: InnerLayers, encoding: Array, state: Array, clip: Array) -> Array:
    """A mix of one stream's steps, by how well each suits a state. `clip` tells how many steps count."""
    context, xp = inner.context, inner.xp
    steps = encoding.reshape(len(encoding), -1)
    if len(state) != 1:
        context.refuse("its state must have one row, as its input has one stream")
    scores = inner.project(xp.tanh(inner.project(steps) + inner.project(state, 1)), bias=False)
    counted = xp.arange(len(steps)) <= (clip.ravel()[1:] != 0).sum()  # the first step always counts
    shares = softmax_of_rows(context, xp.where(counted, scores.T, np.float32(MASKED_SCORE)))
    if context.wants_extras:
        context.extras[ATTENTION] = shares[None, None]
    return matmul(xp, shares, steps)


@forward("Attention")
def attention(context: ForwardContext) -> list[Array]:
    return [additive_attention(InnerLayers(context), *context.bottoms[:3])]


@forward("MultiheadAttentionInterp")
def interpretable_attention(context: ForwardContext) -> list[Array]:
    """The heads share their values, and are averaged. The queries are the future steps, if there are any."""
    settings, inner = context.settings(MultiHeadAttentionInterpParameter), InnerLayers(context)
    sequence = context.bottom.reshape(*context.bottom.shape[:FEATURES], -1)
    steps = sequence.shape[1]
    asking = settings.num_future_steps or steps
    queries, keys, values = (
        inner.project(source, noisy=settings.enable_noise)
        for source in (sequence[:, -asking:], sequence, sequence)
    )
    queries, keys = _split_heads(queries, settings.num_heads), _split_heads(keys, settings.num_heads)
    shares = _shares(context, queries, keys, _causal_mask(context, asking, steps), ATTENTION).mean(1)
    mixed = matmul(context.xp, shares, values)
    return [inner.project(mixed, noisy=settings.enable_noise), mixed, shares]
