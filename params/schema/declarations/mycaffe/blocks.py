"""The blocks of a layer whose classes only MyCaffe has.

Each class is named through the `mycaffe` package, so that its module is imported only when it is needed.
"""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.declarations import mycaffe
from params.schema.declarations.debug import DebugParameter
from params.schema.dialect import MYCAFFE
from params.schema.markers import Description, InMyCaffe
from params.schema.parameter import Parameter


class MyCaffeBlocks(Parameter, frozen=True, kw_only=True):
    """A base of LayerParameter, whose fields exist only in MyCaffe."""

    known_to: ClassVar = MYCAFFE

    debug_param: Annotated[
        DebugParameter | None, Description("How many batches a Debug layer keeps for outside viewers.")
    ] = None
    linear_param: Annotated[
        mycaffe.learned.LinearParameter | None,
        Description("The size, axis and initial weights of a Linear layer."),
    ] = None
    convolution_octave_param: Annotated[
        mycaffe.learned.ConvolutionOctaveParameter | None,
        Description(
            "How a ConvolutionOctave layer shares its channels between full and half resolution. The kernel "
            "is in convolution_param."
        ),
    ] = None
    spatial_attention_param: Annotated[
        mycaffe.learned.SpatialAttentionParameter | None,
        Description("The inner convolutions of a SpatialAttention layer."),
    ] = None
    unpooling_param: Annotated[
        mycaffe.learned.UnPoolingParameter | None,
        Description("The window and output size of an UnPooling or UnPooling1 layer."),
    ] = None
    gelu_param: Annotated[
        mycaffe.activation.GeluParameter | None,
        Description("Whether a GELU layer uses the exact curve or an approximation."),
    ] = None
    mish_param: Annotated[
        mycaffe.activation.MishParameter | None,
        Description("How a Mish layer avoids overflow and works out its gradient."),
    ] = None
    serf_param: Annotated[
        mycaffe.activation.SerfParameter | None,
        Description("Where a Serf layer stops working out the exponential, to avoid overflow."),
    ] = None
    math_param: Annotated[
        mycaffe.activation.MathParameter | None,
        Description("The function of a MATH layer. MyCaffe never takes this block from text."),
        InMyCaffe(ignored=True),
    ] = None
    scalar_param: Annotated[
        mycaffe.activation.ScalarParameter | None,
        Description("The constant that a Scalar layer multiplies by or adds."),
    ] = None
    gradient_scale_param: Annotated[
        mycaffe.activation.GradientScaleParameter | None,
        Description("How a GSL layer's reversed gradient grows during training."),
    ] = None
    layer_norm_param: Annotated[
        mycaffe.normalization.LayerNormParameter | None,
        Description(
            "The epsilon and implementation of a LayerNorm layer, or of the one inside a GateAddNorm."
        ),
    ] = None
    rms_norm_param: Annotated[
        mycaffe.normalization.RMSNormParameter | None,
        Description("The axis, epsilon and learned weights of an RMSNorm layer."),
    ] = None
    normalization_param: Annotated[
        mycaffe.normalization.Normalization1Parameter | None,
        Description("The norm of a Normalization1 layer. SSD's Normalize layer has another block."),
    ] = None
    revin_param: Annotated[
        mycaffe.normalization.RevINParameter | None,
        Description("The direction and options of the unfinished RevIN layer."),
    ] = None
    z_score_param: Annotated[
        mycaffe.normalization.ZScoreParameter | None,
        Description("Where a ZScore or AccuracyMape layer looks up its mean and standard deviation."),
    ] = None
    data_normalizer_param: Annotated[
        mycaffe.normalization.DataNormalizerParameter | None,
        Description("The steps of a DataNormalizer layer. MyCaffe never takes this block from text."),
        InMyCaffe(ignored=True),
    ] = None
    squeeze_param: Annotated[
        mycaffe.shape.SqueezeParameter | None,
        Description("The axes that a Squeeze layer removes or an Unsqueeze layer inserts."),
    ] = None
    gather_param: Annotated[
        mycaffe.shape.GatherParameter | None, Description("The axis along which a Gather layer picks.")
    ] = None
    merge_param: Annotated[
        mycaffe.shape.MergeParameter | None,
        Description("Which steps a Merge layer takes from each bottom, and where they go."),
    ] = None
    onehot_param: Annotated[
        mycaffe.shape.OneHotParameter | None, Description("The ranges that a OneHot layer sorts values into.")
    ] = None
    gram_param: Annotated[
        mycaffe.shape.GramParameter | None, Description("The axis and scaling of a Gram layer's matrix.")
    ] = None
    lstm_simple_param: Annotated[
        mycaffe.recurrent.LSTMSimpleParameter | None,
        Description("The state size and stream count of the older LstmSimple layer."),
    ] = None
    lstm_attention_param: Annotated[
        mycaffe.recurrent.LSTMAttentionParameter | None,
        Description("The state size of an LstmAttention layer, and whether it attends to an encoder."),
    ] = None
    attention_param: Annotated[
        mycaffe.recurrent.AttentionParameter | None,
        Description("The width and initial weights of an Attention layer's projections."),
    ] = None
    transformer_block_param: Annotated[
        mycaffe.transformer.TransformerBlockParameter | None,
        Description(
            "The kind and sizes of a TransformerBlock, for both its attention and its feed-forward net."
        ),
    ] = None
    causal_self_attention_param: Annotated[
        mycaffe.transformer.CausalSelfAttentionParameter | None,
        Description("The width, heads and sequence length of a CausalSelfAttention layer."),
    ] = None
    multihead_attention_param: Annotated[
        mycaffe.transformer.MultiheadAttentionParameter | None,
        Description("The width, heads and sequence length of a MultiheadAttention layer."),
    ] = None
    positional_encoder_param: Annotated[
        mycaffe.transformer.PositionalEncoderParameter | None,
        Description("The size of the table of waves that a PositionalEncoder adds."),
    ] = None
    numeric_trans_param: Annotated[
        mycaffe.fusion.NumericTransformationParameter | None,
        Description("The numeric variables that a NumericTrans or ChannelEmbedding layer embeds."),
    ] = None
    categorical_trans_param: Annotated[
        mycaffe.fusion.CategoricalTransformationParameter | None,
        Description("The categorical variables that a CategoricalTrans or ChannelEmbedding layer embeds."),
    ] = None
    glu_param: Annotated[
        mycaffe.fusion.GluParameter | None,
        Description("The width and initial weights of a GLU layer, or of the gate inside a GateAddNorm."),
    ] = None
    grn_param: Annotated[
        mycaffe.fusion.GrnParameter | None, Description("The widths, context and dropout of a GRN layer.")
    ] = None
    gateaddnorm_param: Annotated[
        mycaffe.fusion.GateAddNormParameter | None,
        Description("Which part of the residual a GateAddNorm layer adds. Its gate is set up by glu_param."),
    ] = None
    varselnet_param: Annotated[
        mycaffe.fusion.VarSelNetParameter | None,
        Description("The number and width of the variables that a VarSelNet layer weighs."),
    ] = None
    multihead_attention_interp_param: Annotated[
        mycaffe.fusion.MultiHeadAttentionInterpParameter | None,
        Description(
            "The heads of a MultiheadAttentionInterp layer, and how its steps divide into past and future."
        ),
    ] = None
    reshape_temporal_param: Annotated[
        mycaffe.fusion.ReshapeTemporalParameter | None,
        Description("Whether a ReshapeTemporal layer folds time into the batch or unfolds it."),
    ] = None
    fc_param: Annotated[
        mycaffe.forecasting.FcParameter | None,
        Description("The width and dropout of an FC layer, or of those inside an N-HiTS block."),
    ] = None
    nhits_block_param: Annotated[
        mycaffe.forecasting.NHitsBlockParameter | None,
        Description("The lengths of past and forecast for an NHitsBlock, or for each block of a stack."),
    ] = None
    nhits_stack_param: Annotated[
        mycaffe.forecasting.NHitsStackParameter | None,
        Description("The number of blocks in an NHitsStack. MyCaffe loses these values when it saves."),
    ] = None
    cfc_param: Annotated[
        mycaffe.liquid.CfcParameter | None, Description("The sizes of a Cfc layer, and which cell it runs.")
    ] = None
    cfc_unit_param: Annotated[
        mycaffe.liquid.CfcUnitParameter | None,
        Description("The closed-form cell of a Cfc_Unit layer, or of a Cfc layer with the CFC cell type."),
    ] = None
    ltc_unit_param: Annotated[
        mycaffe.liquid.LtcUnitParameter | None,
        Description(
            "The liquid time-constant cell of an Ltc_Unit layer, or of a Cfc layer with the LTC cell type."
        ),
    ] = None
    mean_error_loss_param: Annotated[
        mycaffe.loss.MeanErrorLossParameter | None,
        Description("Which error a MeanErrorLoss layer averages, and how it weights the targets."),
    ] = None
    nll_loss_param: Annotated[
        mycaffe.loss.NLLLossParameter | None, Description("The class axis of an NLLLoss layer.")
    ] = None
    bce_with_logits_loss_param: Annotated[
        mycaffe.loss.BCEWithLogitsLossParameter | None,
        Description(
            "Whether a BCEWithLogitsLoss layer sums or averages. MyCaffe saves this block but never reads "
            "it back."
        ),
        InMyCaffe(ignored=True),
    ] = None
    triplet_loss_param: Annotated[
        mycaffe.loss.TripletLossParameter | None, Description("The margin that a TripletLoss layer asks for.")
    ] = None
    pairwise_loss_param: Annotated[
        mycaffe.loss.PairwiseLossParameter | None,
        Description("The margin by which a PairwiseLoss layer wants pairs to be ranked."),
    ] = None
    quantile_loss_param: Annotated[
        mycaffe.loss.QuantileLossParameter | None,
        Description("The quantiles that a QuantileLoss layer trains the net to predict."),
    ] = None
    sharpe_loss_param: Annotated[
        mycaffe.loss.SharpeLossParameter | None,
        Description("Whether a SharpeLoss layer scales its ratio to a year."),
    ] = None
    tv_loss_param: Annotated[
        mycaffe.loss.TVLossParameter | None, Description("How hard a TVLoss layer penalises sharp edges.")
    ] = None
    accuracy_mape_param: Annotated[
        mycaffe.metric.AccuracyRegressionParameter | None,
        Description("How an AccuracyMape layer scores a regression."),
    ] = None
    quantile_accuracy_param: Annotated[
        mycaffe.metric.QuantileAccuracyParameter | None,
        Description("The tolerances within which a QuantileAccuracy layer counts a forecast as right."),
    ] = None
    sharpe_accuracy_param: Annotated[
        mycaffe.metric.SharpeAccuracyParameter | None,
        Description("What a SharpeAccuracy layer reports, and over how many results."),
    ] = None
    decode_param: Annotated[
        mycaffe.metric.DecodeParameter | None,
        Description("What stands for each class in a Decode or AccuracyEncoding layer."),
    ] = None
    knn_param: Annotated[
        mycaffe.metric.KnnParameter | None,
        Description("How many classes, neighbours and stored batches a Knn layer works with."),
    ] = None
    constant_param: Annotated[
        mycaffe.data.ConstantParameter | None,
        Description("The shape and values that a Constant layer gives out."),
    ] = None
    data_sequence_param: Annotated[
        mycaffe.data.DataSequenceParameter | None,
        Description("How a DataSequence layer forms pairs or triplets from a batch."),
    ] = None
    labelmapping_param: Annotated[
        mycaffe.data.LabelMappingParameter | None,
        Description("The rules by which a LabelMapping layer replaces labels."),
    ] = None
    data_temporal_param: Annotated[
        mycaffe.temporal_data.DataTemporalParameter | None,
        Description("Where a DataTemporal layer finds its series, and how it cuts them into windows."),
    ] = None
    text_data_param: Annotated[
        mycaffe.text_data.TextDataParameter | None,
        Description("The paired text files that a TextData layer reads."),
    ] = None
    model_data_param: Annotated[
        mycaffe.text_data.ModelDataParameter | None,
        Description("The stored results that a ModelData layer reads."),
    ] = None
    tokenized_data_param: Annotated[
        mycaffe.text_data.TokenizedDataParameter | None,
        Description("The text, vocabulary and sequence length of a TokenizedData layer."),
    ] = None
    tokenized_data_pairs_param: Annotated[
        mycaffe.text_data.TokenizedDataPairsParameter | None,
        Description(
            "The paired texts and vocabularies of a TokenizedDataPairs layer, or of its Python form."
        ),
        InMyCaffe(
            unset=mycaffe.text_data.TokenizedDataPairsParameter(
                vocabulary_type=mycaffe.text_data.Vocabulary.SENTENCEPIECE
            )
        ),
    ] = None
    pretokenized_data_param: Annotated[
        mycaffe.text_data.PreTokenizedDataParameter | None,
        Description("The token files and sequence length of a PreTokenizedData layer."),
    ] = None
