"""MyCaffe's attention layers and its transformer block."""

from math import sqrt

from params.net.geometry import Axis
from params.net.rules.fillers import add_weights
from params.net.rules.mycaffe.convolution import convolve
from params.net.rules.mycaffe.parts import (
    ONES,
    ZEROS,
    Fillers,
    add_multiply_adds,
    check_dropout,
    expect_size,
    needed,
    project,
    require_count,
    up_to_four,
    warn_of_misfit,
)
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Dims, Shape, Size, count, shapes_conflict, sizes_conflict, without_last_ones
from params.schema.declarations.filler import XAVIER, FillerParameter
from params.schema.declarations.mycaffe.fusion import MultiHeadAttentionInterpParameter
from params.schema.declarations.mycaffe.learned import SpatialAttentionParameter
from params.schema.declarations.mycaffe.recurrent import AttentionParameter
from params.schema.declarations.mycaffe.transformer import (
    BlockNormalization,
    BlockType,
    CausalSelfAttentionParameter,
    MultiheadAttentionParameter,
    PositionalEncoderParameter,
    TransformerBlockParameter,
    WeightInit,
)

HeadSettings = CausalSelfAttentionParameter | MultiheadAttentionParameter | TransformerBlockParameter
FEATURES = 2  # the axis after the batch and the steps
_GPT_STD = 0.02
_BLOCK_BOTTOMS = {BlockType.ENCODER: 2, BlockType.DECODER: 4}


def _fillers(settings: HeadSettings, gpt: bool) -> tuple[Fillers, Fillers]:
    """Those of the inner projections, and of the ones whose result is added back to the input."""
    if not gpt:
        return Fillers(XAVIER, XAVIER), Fillers(XAVIER, XAVIER)
    spreads = _GPT_STD, _GPT_STD / sqrt(2 * max(settings.layers, 1))
    inner, last = (Fillers(FillerParameter(type="gaussian", std=std), ZEROS) for std in spreads)
    return inner, last


def _check_heads(context: ShapeContext, settings: HeadSettings, dims: Dims) -> None:
    embed, heads = needed(context, settings.embed, ".embed"), needed(context, settings.heads, ".heads")
    if embed % heads:
        context.error("uneven-groups", f"An embed of {embed} cannot be split among {heads} heads.", ".heads")
    check_dropout(context, settings.attn_dropout, ".attn_dropout")
    check_dropout(context, settings.resid_dropout, ".resid_dropout")
    expect_size(context, embed, ".embed", count(dims[FEATURES:]), "values for each step")


def _mix_steps(context: ShapeContext, batch: Size, queries: Size, keys: Size, features: Size) -> None:
    """Count the two products of attention: queries by keys, and scores by values."""
    add_multiply_adds(context, 2, batch, queries, keys, features)


def _causal(context: ShapeContext, settings: HeadSettings, dims: Dims) -> Dims:
    """Attention with one projection for queries, keys and values."""
    inner, last = _fillers(settings, gpt=True)
    project(context, dims, FEATURES, 3 * settings.embed, inner, bias=settings.bias_term)
    _mix_steps(context, dims[0], dims[1], dims[1], settings.embed)
    return project(context, dims, FEATURES, settings.embed, last, bias=settings.bias_term)


def _multihead(context: ShapeContext, settings: HeadSettings, sources: list[Dims], gpt: bool) -> Dims:
    """Attention with a projection each for queries, keys and values. The sources have four axes."""
    inner, last = _fillers(settings, gpt)
    for source in sources:
        project(context, source, FEATURES, settings.embed, inner, bias=settings.bias_term)
    queries, keys, _ = sources
    _mix_steps(context, queries[0], queries[1], keys[1], settings.embed)
    return project(context, queries[:3], FEATURES, settings.embed, last, bias=settings.bias_term)


def _expect_same_steps(context: ShapeContext, bottom: int) -> None:
    if shapes_conflict(context.padded_to_four()[:2], context.padded_to_four(bottom)[:2]):
        fault = f"{context.describe(bottom)} must have the batch and the steps of {context.describe(0)}."
        warn_of_misfit(context, fault, f"bottom[{bottom}]")


@shape_rule("CausalSelfAttention")
def causal_self_attention(context: ShapeContext) -> list[Shape]:
    settings, dims = context.settings(CausalSelfAttentionParameter), up_to_four(context, 3)
    _check_heads(context, settings, dims)
    return [_causal(context, settings, dims)]


@shape_rule("MultiheadAttention")
def multihead_attention(context: ShapeContext) -> list[Shape]:
    settings = context.settings(MultiheadAttentionParameter)
    for bottom in range(3):
        up_to_four(context, 2, bottom)
        _expect_same_steps(context, bottom)
    sources = [context.padded_to_four(bottom) for bottom in range(3)]
    _check_heads(context, settings, sources[0])
    return [_multihead(context, settings, sources, gpt=settings.weight_init is WeightInit.GPT)]


def hidden_size(settings: TransformerBlockParameter) -> int:
    """The width of a transformer block's feed-forward part."""
    if settings.hidden_dim:
        return settings.hidden_dim
    if not settings.enable_llama_style_head:
        return 4 * settings.embed
    return -(-(8 * settings.embed // 3) // settings.multiple_of) * settings.multiple_of


@shape_rule("TransformerBlock")
def transformer_block(context: ShapeContext) -> list[Shape]:
    settings = context.settings(TransformerBlockParameter)
    kind = settings.block_type
    require_count(context, "bottom", (_BLOCK_BOTTOMS.get(kind, 1),), f"With block_type: {kind.name}")
    dims, padded, gpt = up_to_four(context, 3), context.padded_to_four(), kind not in _BLOCK_BOTTOMS
    _check_heads(context, settings, dims)
    if settings.enable_llama_style_head and not settings.hidden_dim:
        needed(context, settings.multiple_of, ".multiple_of")

    def normalize() -> None:
        if settings.normaliation is BlockNormalization.RMS_NORM:
            add_weights(context, (count(dims[FEATURES:]),), ONES)

    normalize()
    if kind is BlockType.CAUSAL_SELF_ATTENTION:
        _causal(context, settings, dims)
    else:
        _multihead(context, settings, [padded] * 3, gpt)
    if kind is BlockType.DECODER:
        _expect_same_steps(context, 2)
        encoded = context.padded_to_four(2)
        _multihead(context, settings, [padded, encoded, encoded], gpt)
    normalize()  # a decoder's third normalisation is not among its blobs
    inner, last = _fillers(settings, gpt)
    hidden = project(context, dims, FEATURES, hidden_size(settings), inner, bias=settings.bias_term)
    if settings.enable_llama_style_head:
        project(context, dims, FEATURES, hidden_size(settings), inner, bias=settings.bias_term)
    project(context, hidden, FEATURES, settings.embed, last, bias=settings.bias_term)
    return [dims]


@shape_rule("PositionalEncoder")
def positional_encoder(context: ShapeContext) -> list[Shape]:
    settings, dims = context.settings(PositionalEncoderParameter), context.padded_to_four()
    expect_size(context, settings.block_size, ".block_size", dims[1], "steps")
    expect_size(context, settings.embed, ".embed", count(dims[FEATURES:]), "values for each step")
    return [context.bottoms[0]]


def attend(
    context: ShapeContext, encoding: int, clip: int, state: Dims, width: Size, fillers: Fillers
) -> Dims:
    """Additive attention of a state to the steps of a bottom. `encoding` and `clip` are bottoms' indices."""
    steps = context.at_least(3, encoding)
    if sizes_conflict(steps[1], 1):
        message = f"Attention takes one stream, so the second size of {context.describe(encoding)} must be 1."
        context.error("shape-mismatch", message, f"bottom[{encoding}]")
    elif (flags := context.bottoms[clip]) is not None and (
        (len(without_last_ones(flags, 2)) != 2 and None not in flags)
        or sizes_conflict(count(flags), count(steps[:2]))
    ):
        context.mismatch(encoding, clip, "do not fit: the second must be steps × streams")
    scores = project(context, steps, FEATURES, width, fillers)
    project(context, state, 1, width, fillers)
    project(context, scores, FEATURES, 1, fillers, bias=False)
    add_multiply_adds(context, *steps)
    return (1, *steps[1:])


@shape_rule("Attention")
def attention(context: ShapeContext) -> list[Shape]:
    settings = context.settings(AttentionParameter)
    fillers = Fillers(settings.weight_filler, settings.bias_filler)
    return [attend(context, 0, 2, context.at_least(2, 1), context.positive(settings.dim, ".dim"), fillers)]


@shape_rule("MultiheadAttentionInterp")
def interpretable_attention(context: ShapeContext) -> list[Shape]:
    settings = context.settings(MultiHeadAttentionInterpParameter)
    if not settings.enable_self_attention:
        context.refuse(
            "bad-value",
            "MyCaffe cannot set this layer up without enable_self_attention, whatever its bottoms.",
            ".enable_self_attention",
        )
    require_count(context, "bottom", (1,), "With self-attention")
    width = needed(context, settings.embed_dim, ".embed_dim")
    heads = needed(context, settings.num_heads, ".num_heads")
    past, future = (
        needed(context, settings.num_historical_steps, ".num_historical_steps"),
        settings.num_future_steps,
    )
    dims = up_to_four(context, 3)
    if sizes_conflict(past + future, dims[1]):
        message = f"{past} historical and {future} future steps are not the steps of {context.describe(0)}."
        context.error("shape-mismatch", message, ".num_historical_steps")
    elif future and past % future:
        message = f"num_historical_steps, {past}, must be a multiple of num_future_steps, {future}."
        context.error("bad-value", message, ".num_historical_steps")
    fillers = Fillers(settings.weight_filler, settings.bias_filler, settings.enable_noise)
    batch, queries, keys = dims[0], future or past, past + future
    project(context, (batch, queries, *dims[FEATURES:]), FEATURES, heads * width, fillers)
    project(context, dims, FEATURES, heads * width, fillers)
    project(context, dims, FEATURES, width, fillers)  # the heads share their values
    _mix_steps(context, batch, queries, keys, heads * width)
    mixed = (batch, queries, width)
    return [project(context, mixed, FEATURES, width, fillers), mixed, (batch, queries, keys)]


@shape_rule("SpatialAttention")
def spatial_attention(context: ShapeContext) -> list[Shape]:
    settings, dims = context.settings(SpatialAttentionParameter), up_to_four(context, 2)
    axis, kernel = context.axis(settings.axis), needed(context, settings.kernel_size, ".kernel_size")
    window = (Axis(kernel, pad=1),) * (len(dims) - axis - 1)
    convolve(context, dims, dims[axis], window)  # the branch of the maxima
    top = convolve(context, dims, dims[axis], window)
    for _ in range(2):
        top = convolve(context, top, dims[axis], window, bias=False)
    if shapes_conflict(top, dims):
        fault = (
            f"The pad is always 1, so a kernel_size of {kernel} gives a map of another size than the bottom."
        )
        warn_of_misfit(context, fault, ".kernel_size")
    return [top]
