"""MyCaffe's attention layers and its transformer block."""

from collections.abc import Callable, Sequence
from math import prod, sqrt

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Graph, Value, integers
from compute.export.layers.activation import gelu_of
from compute.export.layers.functions import softmax, where
from compute.export.layers.mycaffe.parts import InnerLayers, layer_norm, rms_norm
from compute.layers.mycaffe.attention import MASKED_SCORE, position_codes, rotary_angles
from compute.layers.mycaffe.parts import RMS_NORM_EPSILON
from params.net.rules.mycaffe.attention import FEATURES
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

_HeadSettings = CausalSelfAttentionParameter | MultiheadAttentionParameter | TransformerBlockParameter
_ACTIVATIONS: dict[BlockActivation, Callable[[Value], Value]] = {
    BlockActivation.RELU: lambda x: x.apply("Relu"),
    BlockActivation.GELU: lambda x: gelu_of(x, approximate=False),
    BlockActivation.GELU_BERT: lambda x: gelu_of(x, approximate=True),
    BlockActivation.SILU: lambda x: x * x.apply("Sigmoid"),
}


def _inner_layers(context: ExportContext, settings: _HeadSettings) -> InnerLayers:
    return InnerLayers(context, settings.attn_dropout, settings.resid_dropout)


def _sequence(bottom: Value) -> Value:
    """As batch × steps × features."""
    return bottom.reshape(*bottom.shape[:FEATURES], -1)


def _causal_mask(graph: Graph, queries: int, keys: int) -> Value:
    """True where a key is not later than the query. The queries are the last steps."""
    return graph.constant(np.tri(queries, keys, keys - queries), "causal mask", np.bool_)


def _given_mask(context: ExportContext, settings: _HeadSettings, slot: int) -> Value:
    """True where a bottom lets a query see a key. MyCaffe repeats an item's values over all its scores."""
    batch, steps = context.bottom.shape[:FEATURES]
    mask = context.bottoms[slot].cast(np.bool_)
    if mask.shape == (1, 1, steps, steps):
        return mask
    if settings.enable_cuda_scaled_dot_product_attention and mask.size > batch * steps:
        mask = mask.reshape(-1).sliced({0: (0, batch * steps)})  # that code reads one value for each key
    shapes = (1, 1, 1), (1, 1, steps), (1, steps, steps), (settings.heads, steps, steps)
    if not (fitting := [shape for shape in shapes if mask.size == batch * prod(shape)]):
        context.refuse(f"the mask {context.layer.bottoms[slot]} does not fit its {steps} steps")
    return mask.reshape(batch, *fitting[0])


def _rotated(context: ExportContext, heads: Value) -> Value:
    steps, size = heads.shape[-2:]
    if size % 2:
        context.refuse(f"a rotary embedding turns pairs of values, but a head has {size}")
    angles = np.repeat(rotary_angles(steps, size), 2, 1)
    partners = heads.apply("Gather", integers(range(size)) ^ 1, axis=3)
    cosines = context.graph.constant(np.cos(angles), "cosines")
    sines = context.graph.constant(np.sin(angles) * np.resize([-1, 1], size), "sines")
    return heads * cosines + partners * sines


def _split_heads(sequence: Value, heads: int) -> Value:
    return sequence.reshape(*sequence.shape[:FEATURES], heads, -1).transpose(0, 2, 1, 3)


def _shares(queries: Value, keys: Value, allowed: Value) -> Value:
    """The attention map of each head."""
    scores = (queries / sqrt(queries.shape[-1])).apply("MatMul", keys.swap_axes(2, 3))
    return softmax(where(allowed, scores, MASKED_SCORE), -1)


def _attend(inner: InnerLayers, settings: _HeadSettings, projected: Sequence[Value], allowed: Value) -> Value:
    """Attention from projected queries, keys and values, up to and with the last projection."""
    queries, keys, values = (_split_heads(sequence, settings.heads) for sequence in projected)
    if settings.enable_rotary_positional_embedding:
        queries, keys = _rotated(inner.context, queries), _rotated(inner.context, keys)
    mixed = _shares(queries, keys, allowed).apply("MatMul", values).transpose(0, 2, 1, 3)
    return inner.project(mixed, FEATURES, bias=settings.bias_term)


def _causal(inner: InnerLayers, settings: _HeadSettings, sequence: Value) -> Value:
    projected, steps = inner.project(sequence, bias=settings.bias_term), sequence.shape[1]
    thirds = projected.split([projected.shape[FEATURES] // 3] * 3, FEATURES)
    return _attend(inner, settings, thirds, _causal_mask(sequence.graph, steps, steps))


def _multihead(inner: InnerLayers, settings: _HeadSettings, sources: list[Value], allowed: Value) -> Value:
    return _attend(
        inner, settings, [inner.project(each, bias=settings.bias_term) for each in sources], allowed
    )


@exporter("CausalSelfAttention")
def causal_self_attention(context: ExportContext) -> list[Value]:
    settings = context.settings(CausalSelfAttentionParameter)
    return [_causal(_inner_layers(context, settings), settings, _sequence(context.bottom))]


@exporter("MultiheadAttention")
def multihead_attention(context: ExportContext) -> list[Value]:
    settings = context.settings(MultiheadAttentionParameter)
    sources = [_sequence(bottom) for bottom in context.bottoms[:3]]
    return [
        _multihead(_inner_layers(context, settings), settings, sources, _given_mask(context, settings, 3))
    ]


def _feed_forward(inner: InnerLayers, settings: TransformerBlockParameter, sequence: Value) -> Value:
    hidden = _ACTIVATIONS[settings.activation](inner.project(sequence, bias=settings.bias_term))
    if settings.enable_llama_style_head:
        hidden *= inner.project(sequence, bias=settings.bias_term)
    return inner.project(hidden, bias=settings.bias_term)


@exporter("TransformerBlock")
def transformer_block(context: ExportContext) -> list[Value]:
    settings = context.settings(TransformerBlockParameter)
    inner, kind, stream = _inner_layers(context, settings), settings.block_type, _sequence(context.bottom)
    uses_rms, steps = settings.normaliation is BlockNormalization.RMS_NORM, stream.shape[1]

    def normalized(values: Value, scales: Value | None) -> Value:
        return rms_norm(values, FEATURES, RMS_NORM_EPSILON, scales) if uses_rms else layer_norm(values)

    source = normalized(stream, inner.next_blob() if uses_rms else None)
    if kind is BlockType.CAUSAL_SELF_ATTENTION:
        stream += _causal(inner, settings, source)
    elif kind is BlockType.CAUSAL_SELF_ATTENTION2:
        stream += _multihead(inner, settings, [source] * 3, _causal_mask(context.graph, steps, steps))
    else:
        stream += _multihead(inner, settings, [source] * 3, _given_mask(context, settings, 1))
    if kind is BlockType.DECODER:
        # The second normalisation's scales are stored after the blobs of the attention that it feeds.
        attention_blobs = 8 if settings.bias_term else 4
        source = normalized(stream, context.weights[1 + 2 * attention_blobs] if uses_rms else None)
        encoded = _sequence(context.bottoms[2])
        stream += _multihead(inner, settings, [source, encoded, encoded], _given_mask(context, settings, 3))
    scales = inner.next_blob() if uses_rms else None
    # The scales of a decoder's third normalisation are not among its blobs, so they stay 1.
    source = normalized(stream, None if kind is BlockType.DECODER else scales)
    return [stream + _feed_forward(inner, settings, source)]


@exporter("PositionalEncoder")
def positional_encoder(context: ExportContext) -> list[Value]:
    embed = context.settings(PositionalEncoderParameter).embed
    batch, steps = (*context.bottom.shape, 1, 1)[:2]
    codes = context.graph.constant(position_codes(steps, embed), "position codes")
    return [context.bottom.reshape(batch, steps, embed) * sqrt(embed) + codes]


def additive_attention(inner: InnerLayers, encoding: Value, state: Value, clip: Value) -> Value:
    """A mix of one stream's steps, by how well each suits a state. `clip` tells how many steps count."""
    steps = encoding.reshape(count := encoding.shape[0], -1)
    scores = inner.project((inner.project(steps) + inner.project(state, 1)).apply("Tanh"), bias=False)
    later_steps = clip.reshape(1, -1).cast(np.bool_).cast(np.float32) * (np.arange(clip.size) > 0)
    counted = later_steps.reduce("ReduceSum", [1]).apply("Greater", np.arange(count, dtype=np.float32) - 1)
    return softmax(where(counted, scores.reshape(1, count), MASKED_SCORE), 1).apply("MatMul", steps)


@exporter("Attention")
def attention(context: ExportContext) -> list[Value]:
    return [additive_attention(InnerLayers(context), *context.bottoms[:3])]


@exporter("MultiheadAttentionInterp")
def interpretable_attention(context: ExportContext) -> list[Value]:
    settings, inner = context.settings(MultiHeadAttentionInterpParameter), InnerLayers(context)
    sequence = _sequence(context.bottom)
    steps = sequence.shape[1]
    asking = settings.num_future_steps or steps
    queries, keys, values = (
        inner.project(source, noisy=settings.enable_noise)
        for source in (sequence.sliced({1: (steps - asking, steps)}), sequence, sequence)
    )
    queries, keys = _split_heads(queries, settings.num_heads), _split_heads(keys, settings.num_heads)
    by_head = _shares(queries, keys, _causal_mask(context.graph, asking, steps))
    shares = by_head.reduce("ReduceMean", [1], keep=False)
    mixed = shares.apply("MatMul", values)
    return [inner.project(mixed, noisy=settings.enable_noise), mixed, shares]
