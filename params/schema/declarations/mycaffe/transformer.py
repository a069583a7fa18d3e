"""The parts of GPT, Llama and encoder-decoder transformers."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.learning import WeightAdapterParameter
from params.schema.declarations.mycaffe.common import (
    ADAPTERS,
    KEY_LORA,
    OUTPUT_LORA,
    QUERY_LORA,
    VALUE_LORA,
    KeyAdapter,
    OutputAdapter,
    QueryAdapter,
    ValueAdapter,
)
from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    AtLeast,
    Between,
    Category,
    Description,
    Double,
    NeverUsed,
    Scale,
    UInt,
    Usual,
)
from params.schema.parameter import Parameter

_LLAMA = Category("Llama and speed")

_Embed = Annotated[
    UInt,
    Description("The width of each token's vector, going in and coming out. It must be a multiple of heads."),
    AtLeast(1),
]
_Heads = Annotated[
    UInt,
    Description("How many attention patterns are worked out side by side, each on an equal share of embed."),
    AtLeast(1),
]
_BlockSize = Annotated[
    UInt,
    Description("The longest sequence, in tokens. Memory for the attention scores grows with its square."),
    AtLeast(1),
]
_Layers = Annotated[
    UInt,
    Description(
        "How many blocks the whole model has. It only scales down the output projection's initial weights, "
        "and adds no layers."
    ),
]
_AttentionDropout = Annotated[
    Double, Description("The share of attention weights that are zeroed in training."), Between(0, 1)
]
_ResidualDropout = Annotated[
    Double,
    Description(
        "The share of output values that are zeroed in training, before the skip connection is added."
    ),
    Between(0, 1),
]
_ProjectionBias = Annotated[
    bool, Description("Give the projections learned offsets. GPT-2 has them and Llama does not.")
]
_FusedAttention = Annotated[
    bool,
    Description(
        "Work out the attention in one piece of GPU code instead of separate products and a softmax."
    ),
    _LLAMA,
]
_Rotary = Annotated[
    bool,
    Description(
        "Mark positions by rotating queries and keys (RoPE), as Llama does, instead of adding to the "
        "embeddings."
    ),
    _LLAMA,
]
_RotaryIndex = Annotated[
    int,
    Description(
        "Layers with the same number share one table of rotations, which saves memory; −1 gives this layer "
        "its own."
    ),
    _LLAMA,
]
_Cache = Annotated[
    bool,
    Description(
        "Keep earlier tokens' keys and values, so that generating text needs only the newest token as input."
    ),
    _LLAMA,
]


class CausalSelfAttentionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    embed: Annotated[_Embed, Usual(16, 4096, Scale.BINARY)] = 192
    heads: Annotated[_Heads, Usual(1, 32)] = 6
    block_size: Annotated[_BlockSize, Usual(16, 4096, Scale.BINARY)] = 128
    layers: _Layers = 6
    attn_dropout: _AttentionDropout = 0.0
    resid_dropout: _ResidualDropout = 0.0
    bias_term: _ProjectionBias = True
    enable_rotary_positional_embedding: _Rotary = False
    rope_shared_index: _RotaryIndex = 1
    enable_cuda_scaled_dot_product_attention: _FusedAttention = False
    enable_key_value_cache: Annotated[
        bool,
        Description(
            "Meant to keep earlier tokens' keys and values, but this layer ignores it. A TransformerBlock "
            "of type CAUSAL_SELF_ATTENTION2 has such a cache."
        ),
        _LLAMA,
        NeverUsed(),
    ] = False
    weight_adapter_q: Annotated[
        WeightAdapterParameter,
        Description(
            "A small trainable correction, such as LoRA, to the one matrix that makes queries, keys and "
            "values here."
        ),
        ADAPTERS,
    ] = QUERY_LORA
    weight_adapter_k: Annotated[
        WeightAdapterParameter,
        Description(
            "Unused here: keys come from the same matrix as queries, which weight_adapter_q corrects."
        ),
        ADAPTERS,
        NeverUsed(),
    ] = KEY_LORA
    weight_adapter_v: Annotated[
        WeightAdapterParameter,
        Description(
            "Unused here: values come from the same matrix as queries, which weight_adapter_q corrects."
        ),
        ADAPTERS,
        NeverUsed(),
    ] = VALUE_LORA
    weight_adapter_out: OutputAdapter = OUTPUT_LORA


@naming(mycaffe="MultiheadAttentionParameter.WEIGHT_INIT")
class WeightInit(Choice):
    GPT = 0, "Narrow gaussian weights (a standard deviation of 0.02 or less) and zero biases."
    ENCODER_DECODER = 1, "The xavier filler for weights and biases alike, as is usual in translation models."


class MultiheadAttentionParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    embed: Annotated[_Embed, Usual(16, 4096, Scale.BINARY)] = 192
    heads: Annotated[_Heads, Usual(1, 32)] = 6
    block_size: Annotated[_BlockSize, Usual(16, 4096, Scale.BINARY)] = 128
    layers: _Layers = 6
    attn_dropout: _AttentionDropout = 0.0
    resid_dropout: _ResidualDropout = 0.0
    bias_term: _ProjectionBias = True
    weight_init: Annotated[
        WeightInit, Description("How the projections start out. It takes the place of filler blocks.")
    ] = WeightInit.ENCODER_DECODER
    enable_rotary_positional_embedding: _Rotary = False
    rope_shared_index: _RotaryIndex = 1
    enable_cuda_scaled_dot_product_attention: _FusedAttention = False
    enable_key_value_cache: _Cache = False
    weight_adapter_q: QueryAdapter = QUERY_LORA
    weight_adapter_k: KeyAdapter = KEY_LORA
    weight_adapter_v: ValueAdapter = VALUE_LORA
    weight_adapter_out: OutputAdapter = OUTPUT_LORA


@naming(mycaffe="TransformerBlockParameter.BLOCK_TYPE")
class BlockType(Choice):
    CAUSAL_SELF_ATTENTION = (
        0,
        "GPT's block: one bottom, in which each token sees only itself and earlier ones.",
    )
    CAUSAL_SELF_ATTENTION2 = (
        1,
        "The same with separate matrices for queries, keys and values, as adapters and the key-value cache "
        "need.",
    )
    ENCODER = 2, "Each token sees all that the mask in the second bottom allows."
    DECODER = (
        3,
        "Attends to its own input and then to an encoder's output. Bottoms: the input, its mask, that "
        "output and its mask.",
    )


@naming(mycaffe="TransformerBlockParameter.ACTIVATION", fallback="RELU")
class BlockActivation(Choice):
    RELU = 0, "Set negative values to zero, as the first transformers did."
    GELU = 1, "A smooth ReLU based on the normal distribution, worked out exactly."
    GELU_BERT = 2, "GELU by the tanh approximation that BERT and GPT-2 were trained with."
    SILU = 3, "Each value times its own sigmoid, as in Llama."


@naming(mycaffe="TransformerBlockParameter.NORMALIZATION", fallback="LAYER_NORM")
class BlockNormalization(Choice):
    LAYER_NORM = 0, "Give each token's vector zero mean and unit variance."
    RMS_NORM = 1, "Divide each token's vector by its root mean square without centring it, as in Llama."


class TransformerBlockParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    block_type: Annotated[
        BlockType, Description("Which attention the block holds, and so how many bottoms it takes.")
    ] = BlockType.CAUSAL_SELF_ATTENTION
    embed: Annotated[_Embed, Usual(16, 4096, Scale.BINARY)] = 192
    heads: Annotated[_Heads, Usual(1, 32)] = 6
    block_size: Annotated[_BlockSize, Usual(16, 4096, Scale.BINARY)] = 128
    layers: _Layers = 6
    hidden_dim: Annotated[
        UInt,
        Description(
            "The width inside the feed-forward net. At 0 it is four times embed, or about two thirds of "
            "that with the Llama-style head."
        ),
    ] = 0
    activation: Annotated[
        BlockActivation, Description("The function between the feed-forward net's dense layers.")
    ] = BlockActivation.RELU
    normaliation: Annotated[
        BlockNormalization,
        Description(
            "How vectors are normalised before the attention and the feed-forward net. The misspelt key is "
            "the real one."
        ),
    ] = BlockNormalization.LAYER_NORM
    attn_dropout: _AttentionDropout = 0.1
    resid_dropout: _ResidualDropout = 0.1
    bias_term: _ProjectionBias = True
    enable_llama_style_head: Annotated[
        bool,
        Description(
            "Gate the feed-forward net with a third matrix, multiplying two branches together as Llama does."
        ),
        _LLAMA,
    ] = False
    multiple_of: Annotated[
        UInt,
        Description(
            "With the Llama-style head and a hidden_dim of 0, the feed-forward width is rounded up to a "
            "multiple of this."
        ),
        _LLAMA,
    ] = 64
    enable_rotary_positional_embedding: _Rotary = False
    enable_cuda_scaled_dot_product_attention: _FusedAttention = False
    enable_key_value_cache: _Cache = False
    enable_ln_cuda_impl: Annotated[
        bool, Description("Run each LayerNorm in one dedicated piece of GPU code, which is faster."), _LLAMA
    ] = False
    weight_adapter_q: QueryAdapter = QUERY_LORA
    weight_adapter_k: KeyAdapter = KEY_LORA
    weight_adapter_v: ValueAdapter = VALUE_LORA
    weight_adapter_out: OutputAdapter = OUTPUT_LORA


class PositionalEncoderParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    embed: Annotated[
        UInt,
        Description(
            "The width of each token's vector. It must be the bottom's, and its square root scales the input."
        ),
        AtLeast(1),
        Usual(16, 4096, Scale.BINARY),
    ] = 192
    block_size: Annotated[
        UInt,
        Description("How many positions the table of sines and cosines covers; the length of the sequence."),
        AtLeast(1),
        Usual(16, 4096, Scale.BINARY),
    ] = 128
