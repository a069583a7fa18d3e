"""The parts of a Temporal Fusion Transformer."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.filler import SMALL_CONSTANT, XAVIER
from params.schema.declarations.mycaffe.common import (
    KEY_LORA,
    OUTPUT_LORA,
    QUERY_LORA,
    VALUE_LORA,
    Biases,
    BiasTerm,
    DenseAxis,
    EnableNoise,
    KeyAdapter,
    OutputAdapter,
    QueryAdapter,
    SigmaInit,
    ValueAdapter,
    Weights,
)
from params.schema.dialect import MYCAFFE
from params.schema.markers import Between, Description, NeverUsed, UInt, UsedWhen
from params.schema.parameter import Parameter

_StateSize = Annotated[
    UInt,
    Description(
        "The length of the vector that each variable becomes. A ChannelEmbedding needs the same for both "
        "kinds of variable."
    ),
]
_Dropout = Annotated[
    float,
    Description(
        "The share of values that are zeroed in training, just before the gate. 0 turns dropout off."
    ),
    Between(0, 1),
]
_ContextSize = Annotated[
    int | None,
    Description("The width of the context in the second bottom. Leave it unset when there is none."),
]
_BatchFirst = Annotated[
    bool,
    Description("Says that the batch axis comes before time. The layer computes the same either way."),
    NeverUsed(),
]


class NumericTransformationParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_input: Annotated[
        UInt, Description("How many numeric variables the bottom holds. Each gets its own dense layer.")
    ] = 0
    state_size: _StateSize = 0


class CategoricalTransformationParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_input: Annotated[
        UInt, Description("How many categorical variables the bottom holds. Each needs one cardinality.")
    ] = 0
    state_size: _StateSize = 0
    cardinality: Annotated[
        tuple[int, ...],
        Description(
            "How many different values a variable can take, and so the rows in its table. Give one for each "
            "variable, in order."
        ),
    ] = ()
    bias_term: Annotated[
        bool, Description("Add a learned offset to the vectors of each variable's table.")
    ] = False


class GateAddNormParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    residual_channel_offset: Annotated[
        int,
        Description(
            "Skips this many leading steps (axis 1) of the residual, for example to keep only the future. "
            "The steps that remain must divide its full length."
        ),
    ] = 0


@naming(mycaffe="GluParameter.MODULATION", fallback="SIGMOID")
class Modulation(Choice):
    SIGMOID = 0, "The gate lies between 0, shut, and 1, open. MyCaffe offers nothing else."


class GluParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    input_dim: Annotated[int, Description("The number of features, going in and coming out.")] = 0
    axis: DenseAxis = 1
    modulation: Annotated[
        Modulation,
        Description("The function that turns one of the two linear maps into a gate for the other."),
    ] = Modulation.SIGMOID
    bias_term: BiasTerm = True
    weight_filler: Weights = XAVIER
    bias_filler: Annotated[Biases, UsedWhen("bias_term", True)] = SMALL_CONSTANT
    enable_noise: EnableNoise = False
    sigma_init: Annotated[SigmaInit, UsedWhen("enable_noise", True)] = 0.017


@naming(mycaffe="GrnParameter.ACTIVATION", fallback="ELU")
class GrnActivation(Choice):
    ELU = 0, "Bend negative values smoothly towards −1, as the original model does."
    RELU = 1, "Set negative values to zero."


class GrnParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    input_dim: Annotated[
        int,
        Description(
            "The number of features coming in. Where it differs from output_dim, the skip connection gets a "
            "dense layer."
        ),
    ] = 0
    hidden_dim: Annotated[
        int, Description("The width between the two dense layers, where the context is added.")
    ] = 0
    output_dim: Annotated[
        int, Description("How many features come out, after the gate and normalisation.")
    ] = 0
    context_dim: _ContextSize = None
    dropout_ratio: _Dropout = 0.05
    activation: Annotated[GrnActivation, Description("The function between the two dense layers.")] = (
        GrnActivation.ELU
    )
    axis: DenseAxis = 1
    batch_first: _BatchFirst = True
    weight_filler: Weights = XAVIER
    bias_filler: Biases = SMALL_CONSTANT
    enable_noise: EnableNoise = False
    sigma_init: Annotated[SigmaInit, UsedWhen("enable_noise", True)] = 0.017


class VarSelNetParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_inputs: Annotated[
        int, Description("How many variables there are to choose among, numeric and categorical together.")
    ] = 0
    input_dim: Annotated[
        int,
        Description(
            "The length of each variable's embedding. The bottom holds num_inputs of them, end to end."
        ),
    ] = 0
    hidden_dim: Annotated[
        int,
        Description("The width of the inner gated residual networks, and so of the weighted sum in the top."),
    ] = 0
    context_dim: _ContextSize = None
    dropout_ratio: _Dropout = 0.05
    axis: DenseAxis = 1
    batch_first: _BatchFirst = True
    weight_filler: Weights = XAVIER
    bias_filler: Biases = SMALL_CONSTANT
    enable_noise: EnableNoise = False
    sigma_init: Annotated[SigmaInit, UsedWhen("enable_noise", True)] = 0.017


class MultiHeadAttentionInterpParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    embed_dim: Annotated[
        UInt, Description("The number of features at each step, going in and coming out.")
    ] = 0
    num_heads: Annotated[
        UInt,
        Description(
            "How many attention patterns are worked out. They share one set of values, and their results "
            "are averaged."
        ),
    ] = 0
    num_historical_steps: Annotated[
        UInt,
        Description(
            "How many steps of the sequence lie in the past. It must be a multiple of num_future_steps, and "
            "the two must add up to the length."
        ),
    ] = 0
    num_future_steps: Annotated[
        UInt,
        Description(
            "How many steps at the sequence's end are forecast, and so make the queries. At 0 every step "
            "does, as in a decoder alone."
        ),
    ] = 0
    enable_self_attention: Annotated[
        bool,
        Description(
            "Make queries, keys, values and the mask from a single bottom, instead of taking each from its "
            "own."
        ),
    ] = True
    weight_filler: Weights = XAVIER
    bias_filler: Biases = SMALL_CONSTANT
    enable_noise: EnableNoise = False
    sigma_init: Annotated[SigmaInit, UsedWhen("enable_noise", True)] = 0.017
    output_adapter_q: QueryAdapter = QUERY_LORA
    output_adapter_k: KeyAdapter = KEY_LORA
    output_adapter_v: ValueAdapter = VALUE_LORA
    output_adapter_out: OutputAdapter = OUTPUT_LORA


@naming(mycaffe="ReshapeTemporalParameter.MODE")
class TemporalMode(Choice):
    BEFORE = 0, "Fold the time steps into the batch axis, and repeat the context for each."
    AFTER = 1, "Split the batch axis into items and time steps again."


class ReshapeTemporalParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    mode: Annotated[
        TemporalMode, Description("Which end of a stretch of per-step layers this one stands at.")
    ] = TemporalMode.BEFORE
    forced_repeat_count: Annotated[
        int,
        Description(
            "How many times the second bottom is repeated in BEFORE mode; −1 repeats it once for each time "
            "step."
        ),
        UsedWhen("mode", TemporalMode.BEFORE),
    ] = -1
    enable_clip_output: Annotated[
        bool, Description("In AFTER mode, add a top that a following LSTM can take as its clip.")
    ] = False
    enable_weight_output: Annotated[
        bool,
        Description(
            "In AFTER mode, add a top with the variable selection weights, unfolded in the same way."
        ),
    ] = False
