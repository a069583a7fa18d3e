"""The blocks of a layer whose classes only MyCaffe has."""

from __future__ import annotations

from typing import Annotated

from params.schema.declarations.debug import DebugParameter
from params.schema.declarations.mycaffe.activation import (
    GeluParameter,
    GradientScaleParameter,
    MathParameter,
    MishParameter,
    ScalarParameter,
    SerfParameter,
)
from params.schema.declarations.mycaffe.data import (
    ConstantParameter,
    DataSequenceParameter,
    LabelMappingParameter,
)
from params.schema.declarations.mycaffe.forecasting import (
    FcParameter,
    NHitsBlockParameter,
    NHitsStackParameter,
)
from params.schema.declarations.mycaffe.fusion import (
    CategoricalTransformationParameter,
    GateAddNormParameter,
    GluParameter,
    GrnParameter,
    MultiHeadAttentionInterpParameter,
    NumericTransformationParameter,
    ReshapeTemporalParameter,
    VarSelNetParameter,
)
from params.schema.declarations.mycaffe.learned import (
    ConvolutionOctaveParameter,
    LinearParameter,
    SpatialAttentionParameter,
    UnPoolingParameter,
)
from params.schema.declarations.mycaffe.liquid import CfcParameter, CfcUnitParameter, LtcUnitParameter
from params.schema.declarations.mycaffe.loss import (
    BCEWithLogitsLossParameter,
    MeanErrorLossParameter,
    NLLLossParameter,
    PairwiseLossParameter,
    QuantileLossParameter,
    SharpeLossParameter,
    TripletLossParameter,
    TVLossParameter,
)
from params.schema.declarations.mycaffe.metric import (
    AccuracyRegressionParameter,
    DecodeParameter,
    KnnParameter,
    QuantileAccuracyParameter,
    SharpeAccuracyParameter,
)
from params.schema.declarations.mycaffe.normalization import (
    DataNormalizerParameter,
    LayerNormParameter,
    Normalization1Parameter,
    RevINParameter,
    RMSNormParameter,
    ZScoreParameter,
)
from params.schema.declarations.mycaffe.recurrent import (
    AttentionParameter,
    LSTMAttentionParameter,
    LSTMSimpleParameter,
)
from params.schema.declarations.mycaffe.shape import (
    GatherParameter,
    GramParameter,
    MergeParameter,
    OneHotParameter,
    SqueezeParameter,
    TransposeParameter,
)
from params.schema.declarations.mycaffe.temporal_data import DataTemporalParameter
from params.schema.declarations.mycaffe.text_data import (
    ModelDataParameter,
    PreTokenizedDataParameter,
    TextDataParameter,
    TokenizedDataPairsParameter,
    TokenizedDataParameter,
    Vocabulary,
)
from params.schema.declarations.mycaffe.transformer import (
    CausalSelfAttentionParameter,
    MultiheadAttentionParameter,
    PositionalEncoderParameter,
    TransformerBlockParameter,
)
from params.schema.dialect import FORKS, MYCAFFE
from params.schema.markers import Description, InMyCaffe, Only
from params.schema.parameter import Parameter

_ONLY = Only(MYCAFFE)


class MyCaffeBlocks(Parameter, frozen=True, kw_only=True):
    """A base of LayerParameter, which every dialect knows; so each field names its dialect."""

    debug_param: Annotated[
        DebugParameter | None, Description("How many batches a Debug layer keeps for outside viewers."), _ONLY
    ] = None
    linear_param: Annotated[
        LinearParameter | None, Description("The size, axis and first weights of a Linear layer."), _ONLY
    ] = None
    convolution_octave_param: Annotated[
        ConvolutionOctaveParameter | None,
        Description(
            "How a ConvolutionOctave layer shares its channels between full and half resolution. The kernel "
            "is in convolution_param."
        ),
        _ONLY,
    ] = None
    spatial_attention_param: Annotated[
        SpatialAttentionParameter | None,
        Description("The inner convolutions of a SpatialAttention layer."),
        _ONLY,
    ] = None
    unpooling_param: Annotated[
        UnPoolingParameter | None,
        Description("The window and output size of an UnPooling or UnPooling1 layer."),
        _ONLY,
    ] = None
    gelu_param: Annotated[
        GeluParameter | None,
        Description("Whether a GELU layer uses the exact curve or an approximation."),
        _ONLY,
    ] = None
    mish_param: Annotated[
        MishParameter | None,
        Description("How a Mish layer avoids overflow and works out its gradient."),
        _ONLY,
    ] = None
    serf_param: Annotated[
        SerfParameter | None,
        Description("Where a Serf layer stops working out the exponential, to avoid overflow."),
        _ONLY,
    ] = None
    math_param: Annotated[
        MathParameter | None,
        Description("The function of a MATH layer. MyCaffe never takes this block from text."),
        _ONLY,
        InMyCaffe(ignored=True),
    ] = None
    scalar_param: Annotated[
        ScalarParameter | None, Description("The constant that a Scalar layer multiplies by or adds."), _ONLY
    ] = None
    gradient_scale_param: Annotated[
        GradientScaleParameter | None,
        Description("How a GSL layer's reversed gradient grows during training."),
        _ONLY,
    ] = None
    layer_norm_param: Annotated[
        LayerNormParameter | None,
        Description(
            "The epsilon and implementation of a LayerNorm layer, or of the one inside a GateAddNorm."
        ),
        _ONLY,
    ] = None
    rms_norm_param: Annotated[
        RMSNormParameter | None,
        Description("The axis, epsilon and learned weights of an RMSNorm layer."),
        _ONLY,
    ] = None
    normalization_param: Annotated[
        Normalization1Parameter | None,
        Description("The norm of a Normalization1 layer. SSD's Normalize layer has another block."),
        _ONLY,
    ] = None
    revin_param: Annotated[
        RevINParameter | None, Description("The direction and options of the unfinished RevIN layer."), _ONLY
    ] = None
    z_score_param: Annotated[
        ZScoreParameter | None,
        Description("Where a ZScore or AccuracyMape layer looks up its mean and standard deviation."),
        _ONLY,
    ] = None
    data_normalizer_param: Annotated[
        DataNormalizerParameter | None,
        Description("The steps of a DataNormalizer layer. MyCaffe never takes this block from text."),
        _ONLY,
        InMyCaffe(ignored=True),
    ] = None
    transpose_param: Annotated[
        TransposeParameter | None,
        Description("The order into which a Transpose layer puts the axes."),
        Only(FORKS | MYCAFFE),
        InMyCaffe(unset=TransposeParameter(dim=(0, 1, 2, 3))),
    ] = None
    squeeze_param: Annotated[
        SqueezeParameter | None,
        Description("The axes that a Squeeze layer removes or an Unsqueeze layer inserts."),
        _ONLY,
    ] = None
    gather_param: Annotated[
        GatherParameter | None, Description("The axis along which a Gather layer picks."), _ONLY
    ] = None
    merge_param: Annotated[
        MergeParameter | None,
        Description("Which steps a Merge layer takes from each bottom, and where they go."),
        _ONLY,
    ] = None
    onehot_param: Annotated[
        OneHotParameter | None, Description("The ranges that a OneHot layer sorts values into."), _ONLY
    ] = None
    gram_param: Annotated[
        GramParameter | None, Description("The axis and scaling of a Gram layer's matrix."), _ONLY
    ] = None
    lstm_simple_param: Annotated[
        LSTMSimpleParameter | None,
        Description("The state size and stream count of the older LstmSimple layer."),
        _ONLY,
    ] = None
    lstm_attention_param: Annotated[
        LSTMAttentionParameter | None,
        Description("The state size of an LstmAttention layer, and whether it attends to an encoder."),
        _ONLY,
    ] = None
    attention_param: Annotated[
        AttentionParameter | None,
        Description("The width and first weights of an Attention layer's projections."),
        _ONLY,
    ] = None
    transformer_block_param: Annotated[
        TransformerBlockParameter | None,
        Description(
            "The kind and sizes of a TransformerBlock, for both its attention and its feed-forward net."
        ),
        _ONLY,
    ] = None
    causal_self_attention_param: Annotated[
        CausalSelfAttentionParameter | None,
        Description("The width, heads and sequence length of a CausalSelfAttention layer."),
        _ONLY,
    ] = None
    multihead_attention_param: Annotated[
        MultiheadAttentionParameter | None,
        Description("The width, heads and sequence length of a MultiheadAttention layer."),
        _ONLY,
    ] = None
    positional_encoder_param: Annotated[
        PositionalEncoderParameter | None,
        Description("The size of the table of waves that a PositionalEncoder adds."),
        _ONLY,
    ] = None
    numeric_trans_param: Annotated[
        NumericTransformationParameter | None,
        Description("The numeric variables that a NumericTrans or ChannelEmbedding layer embeds."),
        _ONLY,
    ] = None
    categorical_trans_param: Annotated[
        CategoricalTransformationParameter | None,
        Description("The categorical variables that a CategoricalTrans or ChannelEmbedding layer embeds."),
        _ONLY,
    ] = None
    glu_param: Annotated[
        GluParameter | None,
        Description("The width and first weights of a GLU layer, or of the gate inside a GateAddNorm."),
        _ONLY,
    ] = None
    grn_param: Annotated[
        GrnParameter | None, Description("The widths, context and dropout of a GRN layer."), _ONLY
    ] = None
    gateaddnorm_param: Annotated[
        GateAddNormParameter | None,
        Description("Which part of the residual a GateAddNorm layer adds. Its gate is set up by glu_param."),
        _ONLY,
    ] = None
    varselnet_param: Annotated[
        VarSelNetParameter | None,
        Description("The number and width of the variables that a VarSelNet layer weighs."),
        _ONLY,
    ] = None
    multihead_attention_interp_param: Annotated[
        MultiHeadAttentionInterpParameter | None,
        Description(
            "The heads of a MultiheadAttentionInterp layer, and how its steps divide into past and future."
        ),
        _ONLY,
    ] = None
    reshape_temporal_param: Annotated[
        ReshapeTemporalParameter | None,
        Description("Whether a ReshapeTemporal layer folds time into the batch or unfolds it."),
        _ONLY,
    ] = None
    fc_param: Annotated[
        FcParameter | None,
        Description("The width and dropout of an FC layer, or of those inside an N-HiTS block."),
        _ONLY,
    ] = None
    nhits_block_param: Annotated[
        NHitsBlockParameter | None,
        Description("The lengths of past and forecast for an NHitsBlock, or for each block of a stack."),
        _ONLY,
    ] = None
    nhits_stack_param: Annotated[
        NHitsStackParameter | None,
        Description("The number of blocks in an NHitsStack. MyCaffe loses these values when it saves."),
        _ONLY,
    ] = None
    cfc_param: Annotated[
        CfcParameter | None, Description("The sizes of a Cfc layer, and which cell it runs."), _ONLY
    ] = None
    cfc_unit_param: Annotated[
        CfcUnitParameter | None,
        Description("The closed-form cell of a Cfc_Unit layer, or of a Cfc layer with the CFC cell type."),
        _ONLY,
    ] = None
    ltc_unit_param: Annotated[
        LtcUnitParameter | None,
        Description(
            "The liquid time-constant cell of an Ltc_Unit layer, or of a Cfc layer with the LTC cell type."
        ),
        _ONLY,
    ] = None
    mean_error_loss_param: Annotated[
        MeanErrorLossParameter | None,
        Description("Which error a MeanErrorLoss layer averages, and how it weights the targets."),
        _ONLY,
    ] = None
    nll_loss_param: Annotated[
        NLLLossParameter | None, Description("The class axis of an NLLLoss layer."), _ONLY
    ] = None
    bce_with_logits_loss_param: Annotated[
        BCEWithLogitsLossParameter | None,
        Description(
            "Whether a BCEWithLogitsLoss layer sums or averages. MyCaffe saves this block but never reads "
            "it back."
        ),
        _ONLY,
        InMyCaffe(ignored=True),
    ] = None
    triplet_loss_param: Annotated[
        TripletLossParameter | None, Description("The margin that a TripletLoss layer asks for."), _ONLY
    ] = None
    pairwise_loss_param: Annotated[
        PairwiseLossParameter | None,
        Description("The margin by which a PairwiseLoss layer wants pairs to be ranked."),
        _ONLY,
    ] = None
    quantile_loss_param: Annotated[
        QuantileLossParameter | None,
        Description("The quantiles that a QuantileLoss layer trains the net to predict."),
        _ONLY,
    ] = None
    sharpe_loss_param: Annotated[
        SharpeLossParameter | None,
        Description("Whether a SharpeLoss layer scales its ratio to a year."),
        _ONLY,
    ] = None
    tv_loss_param: Annotated[
        TVLossParameter | None, Description("How hard a TVLoss layer penalises sharp edges."), _ONLY
    ] = None
    accuracy_mape_param: Annotated[
        AccuracyRegressionParameter | None,
        Description("How an AccuracyMape layer scores a regression."),
        _ONLY,
    ] = None
    quantile_accuracy_param: Annotated[
        QuantileAccuracyParameter | None,
        Description("The tolerances within which a QuantileAccuracy layer counts a forecast as right."),
        _ONLY,
    ] = None
    sharpe_accuracy_param: Annotated[
        SharpeAccuracyParameter | None,
        Description("What a SharpeAccuracy layer reports, and over how many results."),
        _ONLY,
    ] = None
    decode_param: Annotated[
        DecodeParameter | None,
        Description("What stands for each class in a Decode or AccuracyEncoding layer."),
        _ONLY,
    ] = None
    knn_param: Annotated[
        KnnParameter | None,
        Description("How many classes, neighbours and stored batches a Knn layer works with."),
        _ONLY,
    ] = None
    constant_param: Annotated[
        ConstantParameter | None, Description("The shape and values that a Constant layer gives out."), _ONLY
    ] = None
    data_sequence_param: Annotated[
        DataSequenceParameter | None,
        Description("How a DataSequence layer forms pairs or triplets from a batch."),
        _ONLY,
    ] = None
    labelmapping_param: Annotated[
        LabelMappingParameter | None,
        Description("The rules by which a LabelMapping layer replaces labels."),
        _ONLY,
    ] = None
    data_temporal_param: Annotated[
        DataTemporalParameter | None,
        Description("Where a DataTemporal layer finds its series, and how it cuts them into windows."),
        _ONLY,
    ] = None
    text_data_param: Annotated[
        TextDataParameter | None, Description("The paired text files that a TextData layer reads."), _ONLY
    ] = None
    model_data_param: Annotated[
        ModelDataParameter | None, Description("The stored results that a ModelData layer reads."), _ONLY
    ] = None
    tokenized_data_param: Annotated[
        TokenizedDataParameter | None,
        Description("The text, vocabulary and sequence length of a TokenizedData layer."),
        _ONLY,
    ] = None
    tokenized_data_pairs_param: Annotated[
        TokenizedDataPairsParameter | None,
        Description(
            "The paired texts and vocabularies of a TokenizedDataPairs layer, or of its Python form."
        ),
        _ONLY,
        InMyCaffe(unset=TokenizedDataPairsParameter(vocabulary_type=Vocabulary.SENTENCEPIECE)),
    ] = None
    pretokenized_data_param: Annotated[
        PreTokenizedDataParameter | None,
        Description("The token files and sequence length of a PreTokenizedData layer."),
        _ONLY,
    ] = None
