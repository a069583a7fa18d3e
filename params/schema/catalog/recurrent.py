"""Layers for sequences."""

from params.schema.catalog.starters import FILLERS
from params.schema.dialect import MYCAFFE
from params.schema.layer_type import ANY, Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "LSTM",
        Family.RECURRENT,
        "Runs a long short-term memory over a sequence. Bottoms: the input as steps × streams × features, "
        "cont (0 where a sequence starts), then optionally a static input and the initial states.",
        blocks=("recurrent_param",),
        bottoms=(2, 5),
        tops=(1, 3),
        mycaffe=MyCaffeForm(written="Lstm", bottoms=(2, 4)),
        starter=f"recurrent_param {{ num_output: 32 {FILLERS} }}",
        takes_sequences=True,
        states=2,
        has_weights=True,
        is_projection=True,
        weight_names=(
            ("Input weights", "Biases", "Recurrent weights"),
            ("Input weights", "Biases", "Static weights", "Recurrent weights"),
        ),
        backward_reads_bottom=True,
    ),
    LayerType(
        "RNN",
        Family.RECURRENT,
        "Runs a plain recurrent net with tanh over a sequence. Bottoms: the input as steps × streams × "
        "features, cont (0 where a sequence starts), then optionally a static input and the initial state.",
        blocks=("recurrent_param",),
        bottoms=(2, 4),
        tops=(1, 2),
        mycaffe=MyCaffeForm(written="Rnn", bottoms=(2, 3)),
        starter=f"recurrent_param {{ num_output: 32 {FILLERS} }}",
        takes_sequences=True,
        states=1,
        has_weights=True,
        is_projection=True,
        weight_names=(
            ("Input weights", "Biases", "Recurrent weights", "Output weights", "Output biases"),
            (
                "Input weights",
                "Biases",
                "Static weights",
                "Recurrent weights",
                "Output weights",
                "Output biases",
            ),
        ),
        aliases=("simple rnn", "recurrent"),
        backward_reads_bottom=True,
    ),
    LayerType(
        "LSTMUnit",
        Family.RECURRENT,
        "One step of an LSTM, without weights, giving the new cell and hidden states. Bottoms: the "
        "previous cell state, the four gates' inputs and cont.",
        bottoms=(3, 3),
        tops=(2, 2),
        mycaffe=MyCaffeForm(written="Lstm_Unit", accepted=("lstm_unit",)),
        takes_sequences=True,
        backward_reads_bottom=True,
        backward_reads_top=True,
    ),
    LayerType(
        "LstmSimple",
        Family.RECURRENT,
        "An older, self-contained LSTM whose steps and streams share axis 0. Bottoms: the input and an "
        "optional clip. LstmAttention replaces it.",
        blocks=("lstm_simple_param",),
        bottoms=ANY,
        tops=ANY,
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("lstmsimple", "lstm_simple")),
        starter=f"lstm_simple_param {{ num_output: 32 {FILLERS} }}",
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
        weight_names=(("Input weights", "Recurrent weights", "Biases"),),
    ),
    LayerType(
        "LstmAttention",
        Family.RECURRENT,
        "An LSTM that can attend to an encoder's output at each step. Bottoms: the input, then optionally "
        "its clip, the encoding, the encoding's clip and the vocabulary size.",
        blocks=("lstm_attention_param",),
        bottoms=(1, 5),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("lstmattention", "lstm_attention")),
        starter=f"lstm_attention_param {{ num_output: 32 {FILLERS} }}",
        takes_sequences=True,
        states=2,
        has_weights=True,
        is_projection=True,
        weight_names=(("Input weights", "Recurrent weights", "Biases"),),
    ),
    LayerType(
        "Cfc",
        Family.RECURRENT,
        "Runs a liquid neural net, with a CfC or LTC cell, over a sequence whose steps may be unevenly "
        "spaced. Bottoms: the input, the time spans and a mask of known values.",
        blocks=("cfc_param", "cfc_unit_param", "ltc_unit_param"),
        bottoms=(3, 3),
        known_to=MYCAFFE,
        starter=(
            "cfc_param { input_features: 2 hidden_size: 32 output_features: 1 } cfc_unit_param { "
            "input_size: 2 hidden_size: 32 backbone_units: 32 }"
        ),
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "Cfc_Unit",
        Family.RECURRENT,
        "One step of a closed-form continuous-time cell, which needs no equation solver. Bottoms: the "
        "input, the hidden state and the time elapsed.",
        blocks=("cfc_unit_param",),
        bottoms=(3, 3),
        known_to=MYCAFFE,
        starter="cfc_unit_param { input_size: 2 hidden_size: 32 backbone_units: 32 }",
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "Ltc_Unit",
        Family.RECURRENT,
        "One step of a liquid time-constant cell, found by solving a differential equation in small steps. "
        "Bottoms: the input, the hidden state and the time elapsed.",
        blocks=("ltc_unit_param",),
        bottoms=(3, 3),
        known_to=MYCAFFE,
        starter="ltc_unit_param { input_size: 2 hidden_size: 32 }",
        takes_sequences=True,
        has_weights=True,
        is_projection=True,
    ),
)
