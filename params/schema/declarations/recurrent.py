"""RNN and LSTM."""

from __future__ import annotations

from typing import Annotated

from params.schema.declarations.engine import Engine, EngineParameter
from params.schema.declarations.filler import BiasFiller, WeightFiller
from params.schema.dialect import MYCAFFE, Dialect
from params.schema.markers import (
    AtLeast,
    Between,
    Category,
    Description,
    Double,
    Int64,
    Only,
    Scale,
    UInt,
    Unset,
    UsedWhen,
    Usual,
)

_CUDNN = Category("cuDNN only")


class RecurrentParameter(EngineParameter, frozen=True, kw_only=True):
    num_output: Annotated[
        UInt,
        Description("The size of the hidden state, and so of each time step's output."),
        AtLeast(1),
        Usual(1, 4096, Scale.BINARY),
    ] = 0
    weight_filler: WeightFiller = None
    bias_filler: BiasFiller = None
    expose_hidden: Annotated[
        bool,
        Description(
            "Take the initial state from extra bottoms and give the last as extra tops. Otherwise the layer "
            "keeps the state for the next batch itself."
        ),
    ] = False
    expose_hidden_input: Annotated[
        bool | None,
        Description("Take the initial state from extra bottoms. Where given, it overrides expose_hidden."),
        Unset(False),
        Only(MYCAFFE),
    ] = None
    expose_hidden_output: Annotated[
        bool | None,
        Description("Give the last state as extra tops. Where given, it overrides expose_hidden."),
        Unset(False),
        Only(MYCAFFE),
    ] = None
    batch_first: Annotated[
        bool,
        Description("Input, cont and output are streams × steps instead of steps × streams."),
        Only(MYCAFFE),
    ] = False
    engine: Annotated[
        Engine,
        Description(
            "Only CUDNN runs on cuDNN here. That allows stacking and two directions, stores the weights "
            "differently, and turns an RNN's tanh into a ReLU."
        ),
        Only(MYCAFFE),
    ] = Engine.DEFAULT
    debug_info: Annotated[
        bool, Description("Log the magnitude of every blob of the unrolled net on each pass.")
    ] = False
    num_layers: Annotated[
        UInt,
        Description("How many recurrent layers are stacked. Ignored without engine: CUDNN."),
        AtLeast(1),
        Only(MYCAFFE),
        _CUDNN,
        Usual(1, 8),
        UsedWhen("engine", Engine.CUDNN),
    ] = 1
    bidirectional: Annotated[
        bool,
        Description(
            "Also run through the sequence backwards. MyCaffe's top stays sized for one direction, and so "
            "holds half of the result. Ignored without engine: CUDNN."
        ),
        Only(MYCAFFE),
        _CUDNN,
        UsedWhen("engine", Engine.CUDNN),
    ] = False
    dropout_ratio: Annotated[
        Double,
        Description(
            "The share of values dropped between stacked layers in training. Ignored without engine: CUDNN."
        ),
        Between(0, 1),
        Only(MYCAFFE),
        _CUDNN,
        UsedWhen("engine", Engine.CUDNN),
    ] = 0.0
    dropout_seed: Annotated[
        Int64,
        Description(
            "Seeds the dropout between stacked layers, to make runs repeatable. "
            "Ignored without engine: CUDNN."
        ),
        Only(MYCAFFE),
        _CUDNN,
        UsedWhen("engine", Engine.CUDNN),
    ] = 0
    auto_repeat_hidden_states_across_layers: Annotated[
        bool,
        Description(
            "Copy one given initial state to every stacked layer. MyCaffe fails on it without engine: CUDNN."
        ),
        Only(MYCAFFE),
        _CUDNN,
        UsedWhen("engine", Engine.CUDNN, conflicts=True),
    ] = False
    cudnn_enable_tensor_cores: Annotated[
        bool,
        Description(
            "Let cuDNN use the GPU's tensor cores: faster, at lower precision. "
            "Not used with the cuDNN 8 interface."
        ),
        Only(MYCAFFE),
        _CUDNN,
        UsedWhen("engine", Engine.CUDNN),
    ] = False
    use_cudnn_rnn8_if_supported: Annotated[
        bool,
        Description(
            "Use the cuDNN 8 interface. "
            "It never looks at cont, and takes only constant, xavier and gaussian fillers."
        ),
        Only(MYCAFFE),
        _CUDNN,
        UsedWhen("engine", Engine.CUDNN),
    ] = False

    @property
    def takes_state(self) -> bool:
        return self.expose_hidden if self.expose_hidden_input is None else self.expose_hidden_input

    @property
    def gives_state(self) -> bool:
        return self.expose_hidden if self.expose_hidden_output is None else self.expose_hidden_output

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        if dialect is not Dialect.MYCAFFE:
            return "Caffe has no cuDNN code for recurrent layers"
        return (
            "engine is DEFAULT, and only CUDNN asks for cuDNN here" if self.engine is Engine.DEFAULT else ""
        )
