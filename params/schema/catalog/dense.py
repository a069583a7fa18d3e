"""Fully connected layers, and the blocks that are built from them."""

from params.schema.catalog.starters import FILLERS
from params.schema.dialect import MYCAFFE
from params.schema.layer_type import Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "InnerProduct",
        Family.LEARNED,
        "A fully connected layer: flattens the input from an axis on and multiplies it by a learned "
        "matrix. Trained weights fit one input size only.",
        blocks=("inner_product_param",),
        mycaffe=MyCaffeForm(accepted=("innerproduct", "inner_product"), bottoms=(1, 2)),
        v1="INNER_PRODUCT",
        v0="innerproduct",
        starter=f"inner_product_param {{ num_output: 10 {FILLERS} }}",
        name_stem="fc",
        has_weights=True,
        is_projection=True,
        aliases=("fc", "dense", "linear", "fully connected", "gemm", "matmul"),
        backward_reads_bottom=True,
    ),
    LayerType(
        "Embed",
        Family.LEARNED,
        "Looks up a learned vector for each whole number in the input, such as a word's index, and adds an "
        "axis for it.",
        blocks=("embed_param",),
        mycaffe=MyCaffeForm(bottoms=(1, 2)),
        starter=f"embed_param {{ num_output: 32 input_dim: 1000 {FILLERS} }}",
        has_weights=True,
        is_projection=True,
        aliases=("embedding",),
        backward_reads_bottom=True,
    ),
    LayerType(
        "Linear",
        Family.LEARNED,
        "A fully connected layer made to give the numbers of PyTorch's Linear. Unlike InnerProduct it "
        "starts at axis 2 by default.",
        blocks=("linear_param",),
        known_to=MYCAFFE,
        starter=f"linear_param {{ num_output: 10 {FILLERS} }}",
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "FC",
        Family.LEARNED,
        "The building unit of N-HiTS: an InnerProduct and an activation, then optionally normalisation and "
        "dropout.",
        blocks=("fc_param",),
        known_to=MYCAFFE,
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "GLU",
        Family.LEARNED,
        "A gated linear unit: makes two linear maps of the input and multiplies one by the sigmoid of the "
        "other.",
        blocks=("glu_param",),
        known_to=MYCAFFE,
        starter="glu_param { input_dim: 64 }",
        has_weights=True,
        is_projection=True,
        weight_names=(
            ("Gate weights", "Value weights"),
            ("Gate weights", "Gate biases", "Value weights", "Value biases"),
        ),
    ),
    LayerType(
        "GRN",
        Family.LEARNED,
        "A gated residual network, the basic unit of a Temporal Fusion Transformer: two dense layers, a "
        "gate, a skip connection and normalisation. Bottoms: the input and an optional context.",
        blocks=("grn_param",),
        bottoms=(1, 2),
        known_to=MYCAFFE,
        starter="grn_param { input_dim: 64 hidden_dim: 64 output_dim: 64 }",
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "GateAddNorm",
        Family.LEARNED,
        "Applies dropout and a gated linear unit to the first bottom, adds the optional second as a "
        "residual, and normalises the sum.",
        blocks=("gateaddnorm_param", "dropout_param", "glu_param", "layer_norm_param"),
        bottoms=(1, 2),
        known_to=MYCAFFE,
        starter="glu_param { input_dim: 64 }",
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "VarSelNet",
        Family.LEARNED,
        "Learns how much each input variable matters and gives their weighted sum, then optionally the "
        "weights. Bottoms: the variables' joined embeddings and an optional context.",
        blocks=("varselnet_param",),
        bottoms=(1, 2),
        tops=(1, 2),
        known_to=MYCAFFE,
        starter="varselnet_param { num_inputs: 4 input_dim: 64 hidden_dim: 64 }",
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "NumericTrans",
        Family.LEARNED,
        "Projects each numeric variable to a vector with a dense layer of its own, giving one top per "
        "variable.",
        blocks=("numeric_trans_param",),
        tops=(1, None),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("numerictrans", "numeric_trans")),
        starter="numeric_trans_param { num_input: 1 state_size: 64 }",
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "CategoricalTrans",
        Family.LEARNED,
        "Looks up a learned vector for each categorical variable in a table of its own, giving one top per "
        "variable.",
        blocks=("categorical_trans_param",),
        tops=(1, None),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("categoricaltrans", "categorical_trans")),
        starter="categorical_trans_param { num_input: 1 state_size: 64 cardinality: 10 }",
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "ChannelEmbedding",
        Family.LEARNED,
        "Embeds numeric and categorical variables and joins all the vectors in one top. Bottoms: the "
        "numeric variables, the categorical ones, or both in that order.",
        blocks=("numeric_trans_param", "categorical_trans_param"),
        bottoms=(1, 2),
        known_to=MYCAFFE,
        starter="numeric_trans_param { num_input: 1 state_size: 64 }",
        has_weights=True,
        is_projection=True,
        new_bottoms=2,
    ),
    LayerType(
        "NHitsBlock",
        Family.LEARNED,
        "One block of the N-HiTS forecaster: pools a series, runs FC layers on it, and gives a "
        "reconstruction of the past and a forecast.",
        blocks=("nhits_block_param", "fc_param", "pooling_param"),
        tops=(2, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("nhits_block", "nhitsblock")),
        starter="pooling_param { pool: MAX kernel_size: 1 stride: 1 }",
        has_weights=True,
        is_projection=True,
    ),
    LayerType(
        "NHitsStack",
        Family.LEARNED,
        "Chains N-HiTS blocks and sums their forecasts in its second top. Bottoms: the series and, "
        "optionally, the forecast of earlier stacks.",
        blocks=("nhits_stack_param", "nhits_block_param", "fc_param", "pooling_param"),
        bottoms=(1, 2),
        tops=(2, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("nhits_stack", "nhitsstack")),
        starter="pooling_param { pool: MAX kernel_size: 1 stride: 1 }",
        has_weights=True,
        is_projection=True,
        new_bottoms=2,
    ),
)
