"""MyCaffe's attention layers and its transformer block."""

from params.schema.dialect import MYCAFFE
from params.schema.layer_type import Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "Attention",
        Family.RECURRENT,
        "Weights an encoder's steps by how well they suit a decoder's state, and sums them. Bottoms: the "
        "encoding, the state and the encoding's clip.",
        blocks=("attention_param",),
        bottoms=(3, 3),
        known_to=MYCAFFE,
        starter="attention_param { dim: 32 }",
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "TransformerBlock",
        Family.RECURRENT,
        "A whole transformer block: attention and a feed-forward net, each with normalisation and a skip "
        "connection. Bottoms: the input; an encoder adds its mask, and a decoder its mask and the "
        "encoder's output and mask.",
        blocks=("transformer_block_param",),
        bottoms=(1, 4),
        known_to=MYCAFFE,
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "CausalSelfAttention",
        Family.RECURRENT,
        "Multi-head attention of a sequence to itself, as in GPT: each position sees only itself and "
        "earlier ones.",
        blocks=("causal_self_attention_param",),
        known_to=MYCAFFE,
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
        weight_names=(
            ("Query, key and value weights", "Output weights"),
            (
                "Query, key and value weights",
                "Query, key and value biases",
                "Output weights",
                "Output biases",
            ),
        ),
    ),
    LayerType(
        "MultiheadAttention",
        Family.RECURRENT,
        "Scaled dot-product attention with several heads and learned projections. Bottoms: queries, keys, "
        "values and a mask.",
        blocks=("multihead_attention_param",),
        bottoms=(4, 4),
        known_to=MYCAFFE,
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "MultiheadAttentionInterp",
        Family.RECURRENT,
        "The attention of a Temporal Fusion Transformer, whose heads share their values so that the scores "
        "can be interpreted. Bottoms: one sequence, or queries, keys, values and a mask.",
        blocks=("multihead_attention_interp_param",),
        bottoms=(1, 4),
        tops=(3, 3),
        known_to=MYCAFFE,
        starter=(
            "multihead_attention_interp_param { embed_dim: 64 num_heads: 4 "
            "num_historical_steps: 90 num_future_steps: 30 }"
        ),
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "PositionalEncoder",
        Family.RECURRENT,
        "Multiplies embeddings by the square root of their width and adds fixed sine and cosine waves that "
        "mark each position.",
        blocks=("positional_encoder_param",),
        known_to=MYCAFFE,
        takes_sequences=True,
        tolerates_in_place=True,
    ),
    LayerType(
        "SpatialAttention",
        Family.RECURRENT,
        "Works out weights for a feature map with a few convolutions and a softmax over the channels, and "
        "applies them to it.",
        blocks=("spatial_attention_param",),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("spatialattention", "spatial_attention")),
        has_weights=True,
        is_projection=True,
    ),
)
