"""The two layer formats that came before today's."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice
from params.schema.declarations import blocks
from params.schema.declarations.blob import StoredBlobs
from params.schema.declarations.file_data import CropMode
from params.schema.declarations.filler import BiasFiller, WeightFiller
from params.schema.declarations.kernel import PoolMethod
from params.schema.declarations.layer import (
    LAYER,
    OTHER,
    TRAINING,
    Bottom,
    Exclude,
    Include,
    LossWeight,
    Name,
    Top,
)
from params.schema.declarations.learning import DimCheckMode
from params.schema.dialect import CAFFE, FORKS
from params.schema.markers import (
    AtLeast,
    Between,
    Category,
    Description,
    FilePath,
    OneOf,
    UInt,
    Unset,
)
from params.schema.parameter import Parameter

_WEIGHTS = Category("Weights and windows")
_LRN = Category("LRN")
_DATA = Category("Data")
_WINDOW_DATA = Category("Window data")

_BlobsLr = Annotated[
    tuple[float, ...],
    Description(
        "Multiplies the learning rate of each learned blob in turn; 0 freezes one. "
        "Now lr_mult, in a param block."
    ),
    TRAINING,
]
_WeightDecay = Annotated[
    tuple[float, ...],
    Description(
        "Multiplies the solver's weight decay for each learned blob in turn. "
        "Now decay_mult, in a param block."
    ),
    TRAINING,
]


class V0LayerParameter(Parameter, frozen=True, kw_only=True):
    """Caffe's first format, with the settings of every type side by side. Only given ones are upgraded."""

    known_to: ClassVar = CAFFE

    name: Name = ""
    type: Annotated[
        str,
        Description(
            "What the layer computes, in the oldest lower-case names, such as conv, pool and innerproduct."
        ),
        LAYER,
    ] = ""
    num_output: Annotated[
        UInt | None,
        Description("Filters in a conv layer, or outputs of an innerproduct layer."),
        AtLeast(1),
        _WEIGHTS,
    ] = None
    kernelsize: Annotated[
        UInt | None,
        Description("The side of a conv or pool layer's square window. Now kernel_size."),
        AtLeast(1),
        _WEIGHTS,
    ] = None
    stride: Annotated[
        UInt | None,
        Description("How far a conv or pool layer's window moves between output cells."),
        AtLeast(1),
        Unset(1),
        _WEIGHTS,
    ] = None
    pad: Annotated[
        UInt | None,
        Description(
            "Cells added on each side of the input. "
            "A separate padding layer is folded into the conv or pool after it."
        ),
        Unset(0),
        _WEIGHTS,
    ] = None
    group: Annotated[
        UInt | None,
        Description("Splits a conv layer's channels into this many slices that are convolved apart."),
        AtLeast(1),
        Unset(1),
        _WEIGHTS,
    ] = None
    pool: Annotated[
        PoolMethod | None,
        Description("How a pool layer reduces the cells of a window to one value."),
        Unset(PoolMethod.MAX),
        _WEIGHTS,
    ] = None
    biasterm: Annotated[
        bool | None,
        Description("Whether a conv or innerproduct layer adds a learned offset. Now bias_term."),
        Unset(True),
        _WEIGHTS,
    ] = None
    weight_filler: Annotated[WeightFiller, _WEIGHTS] = None
    bias_filler: Annotated[BiasFiller, _WEIGHTS] = None
    blobs_lr: _BlobsLr = ()
    weight_decay: _WeightDecay = ()
    dropout_ratio: Annotated[
        float | None,
        Description("The chance that a dropout layer zeroes a value in training."),
        Between(0, 1),
        Unset(0.5),
        TRAINING,
    ] = None
    local_size: Annotated[
        UInt | None,
        Description("How many neighbouring channels an lrn layer sums. It must be odd."),
        AtLeast(1),
        Unset(5),
        _LRN,
    ] = None
    alpha: Annotated[
        float | None,
        Description("How strongly large neighbours damp a value in an lrn layer."),
        Unset(1.0),
        _LRN,
    ] = None
    beta: Annotated[
        float | None, Description("The power to which an lrn layer raises its divisor."), Unset(0.75), _LRN
    ] = None
    k: Annotated[
        float | None,
        Description("The constant that keeps an lrn layer's divisor above zero."),
        Unset(1.0),
        _LRN,
    ] = None
    source: Annotated[
        str,
        Description("The database or list that a data layer reads, or the matrix of an infogain_loss layer."),
        FilePath(),
        _DATA,
    ] = ""
    batchsize: Annotated[
        UInt | None,
        Description("Items that a data layer gives in each forward pass. Now batch_size."),
        AtLeast(1),
        _DATA,
    ] = None
    scale: Annotated[
        float | None,
        Description("Multiplies a data layer's values after the mean is subtracted. Now in transform_param."),
        Unset(1.0),
        _DATA,
    ] = None
    meanfile: Annotated[
        str,
        Description(
            "A binaryproto image that is subtracted from each input. Now mean_file, in transform_param."
        ),
        FilePath(),
        _DATA,
    ] = ""
    cropsize: Annotated[
        UInt | None,
        Description(
            "The side of a square cut from each image; 0 keeps all of it. Now crop_size, in transform_param."
        ),
        Unset(0),
        _DATA,
    ] = None
    mirror: Annotated[
        bool | None,
        Description("Flip half of the images left to right, at random. Now in transform_param."),
        Unset(False),
        _DATA,
    ] = None
    rand_skip: Annotated[
        UInt | None,
        Description(
            "An images layer first skips a random number of lines, fewer than this. A data layer ignores it."
        ),
        Unset(0),
        _DATA,
    ] = None
    shuffle_images: Annotated[
        bool | None,
        Description("Mix an images layer's list each time through. Now shuffle, in image_data_param."),
        Unset(False),
        _DATA,
    ] = None
    new_height: Annotated[
        int | None,
        Description("Rows that an images layer stretches each image to; 0 keeps the size."),
        Unset(0),
        _DATA,
    ] = None
    new_width: Annotated[
        int | None,
        Description("Columns that an images layer stretches each image to; 0 keeps the size."),
        Unset(0),
        _DATA,
    ] = None
    det_fg_threshold: Annotated[
        float | None,
        Description("The overlap from which a window is an example of its class. Now fg_threshold."),
        Unset(0.5),
        _WINDOW_DATA,
    ] = None
    det_bg_threshold: Annotated[
        float | None,
        Description("The overlap below which a window is background. Now bg_threshold."),
        Unset(0.5),
        _WINDOW_DATA,
    ] = None
    det_fg_fraction: Annotated[
        float | None,
        Description("The share of each batch that is drawn from object windows. Now fg_fraction."),
        Between(0, 1),
        Unset(0.25),
        _WINDOW_DATA,
    ] = None
    det_context_pad: Annotated[
        UInt | None,
        Description("Pixels of the surroundings shown on each side of a window. Now context_pad."),
        Unset(0),
        _WINDOW_DATA,
    ] = None
    det_crop_mode: Annotated[
        str,
        Description("How a window is fitted to the square output. Now crop_mode."),
        OneOf(CropMode),
        _WINDOW_DATA,
    ] = "warp"
    concat_dim: Annotated[
        UInt | None,
        Description("The axis along which a concat layer joins its bottoms: 0 for items, 1 for channels."),
        Unset(1),
        OTHER,
    ] = None
    new_num: Annotated[
        int | None,
        Description("Axis 0 of an early reshape layer's output. Caffe drops it when it upgrades the net."),
        Unset(0),
        OTHER,
    ] = None
    new_channels: Annotated[
        int | None,
        Description("Axis 1 of an early reshape layer's output. Caffe drops it when it upgrades the net."),
        Unset(0),
        OTHER,
    ] = None
    blobs: Annotated[StoredBlobs, OTHER] = ()
    hdf5_output_param: blocks.HDF5OutputBlock = None


class LayerType(Choice):
    NONE = 0, "No type is given. That is right only around a V0 layer, which has its own."
    ABSVAL = 35, "Now AbsVal: drops the sign of each value."
    ACCURACY = 1, "Now Accuracy: the share of predictions that are right."
    ARGMAX = 30, "Now ArgMax: the positions of the largest values."
    BNLL = 2, "Still BNLL: the softplus curve, log(1 + eˣ)."
    CONCAT = 3, "Now Concat: lays its bottoms end to end along one axis."
    CONTRASTIVE_LOSS = 37, "Now ContrastiveLoss: draws like pairs together and pushes unlike ones apart."
    CONVOLUTION = 4, "Now Convolution: slides learned filters over its input."
    CROP = 40, "FCN's form of Crop. Unlike today's, it works out its offset from the layers before it.", FORKS
    DATA = 5, "Now Data: reads batches from an LMDB or LevelDB database."
    DECONVOLUTION = 39, "Now Deconvolution: a transposed convolution, which can enlarge its input."
    DROPOUT = 6, "Now Dropout: zeroes values at random in training."
    DUMMY_DATA = 32, "Now DummyData: makes constant or random blobs."
    ELTWISE = 25, "Now Eltwise: combines blobs of one shape cell by cell."
    EUCLIDEAN_LOSS = 7, "Now EuclideanLoss: half the squared distance, averaged over the batch."
    EXP = 38, "Now Exp: raises a base to the power of each value."
    FLATTEN = 8, "Now Flatten: turns each item into one vector."
    HDF5_DATA = 9, "Now HDF5Data: reads batches from .h5 files."
    HDF5_OUTPUT = 10, "Now HDF5Output: writes its bottoms to an .h5 file."
    HINGE_LOSS = 28, "Now HingeLoss: the margin loss of a support vector machine."
    IM2COL = 11, "Now Im2col: lays out each window of its input as a column."
    IMAGE_DATA = 12, "Now ImageData: reads image files that a list names."
    INFOGAIN_LOSS = 13, "Now InfogainLoss: a log loss with a weight for each pair of classes."
    INNER_PRODUCT = 14, "Now InnerProduct: a fully connected layer."
    LRN = 15, "Still LRN: damps each value by the size of its neighbours."
    MEMORY_DATA = 29, "Now MemoryData: takes batches from an array that the program supplies."
    MULTINOMIAL_LOGISTIC_LOSS = 16, "Now MultinomialLogisticLoss: a log loss on ready-made probabilities."
    MVN = 34, "Still MVN: standardises each item by its own mean and variance."
    POOLING = 17, "Now Pooling: reduces each window to its largest value or its mean."
    POWER = 26, "Now Power: scales, shifts and then raises each value to a power."
    RELU = 18, "Now ReLU: sets negative values to zero."
    SIGMOID = 19, "Now Sigmoid: squeezes each value into the range 0 to 1."
    SIGMOID_CROSS_ENTROPY_LOSS = (
        27,
        "Now SigmoidCrossEntropyLoss: a log loss for independent yes-or-no targets.",
    )
    SILENCE = 36, "Now Silence: swallows blobs, so that they are not logged as outputs."
    SLICE = 33, "Now Slice: cuts one blob into several along an axis."
    SOFTMAX = 20, "Now Softmax: turns scores into probabilities that sum to 1."
    SOFTMAX_LOSS = 21, "Now SoftmaxWithLoss: a softmax and its log loss in one stable step."
    SPLIT = 22, "Now Split: hands one blob to several readers."
    TANH = 23, "Now TanH: squeezes each value into the range −1 to 1."
    THRESHOLD = 31, "Now Threshold: gives 1 above a level and 0 elsewhere."
    WINDOW_DATA = 24, "Now WindowData: reads labelled rectangles cut from images."


class V1LayerParameter(Parameter, frozen=True, kw_only=True):
    """An entry of `layers`, which Caffe upgrades to a `layer` as it loads the net."""

    known_to: ClassVar = CAFFE

    name: Name = ""
    type: Annotated[
        LayerType,
        Description(
            "What the layer computes, as a bare word in capitals. "
            "Types that came after this format cannot be named."
        ),
        LAYER,
    ] = LayerType.NONE
    bottom: Bottom = ()
    top: Top = ()
    include: Include = ()
    exclude: Exclude = ()
    blobs_lr: _BlobsLr = ()
    weight_decay: _WeightDecay = ()
    param: Annotated[
        tuple[str, ...],
        Description(
            "A name for each learned blob in turn; blobs of the same name are one set of weights. "
            "Now name, in a param block."
        ),
        TRAINING,
    ] = ()
    blob_share_mode: Annotated[
        tuple[DimCheckMode, ...],
        Description("How closely each shared blob's shape must match. Now share_mode, in a param block."),
        TRAINING,
    ] = ()
    loss_weight: LossWeight = ()
    blobs: Annotated[StoredBlobs, OTHER] = ()
    layer: Annotated[
        V0LayerParameter | None,
        Description(
            "The layer's name, type and settings in the still older V0 format. "
            "Only bottom and top then stay outside."
        ),
        OTHER,
    ] = None
    transform_param: blocks.TransformBlock = None
    loss_param: blocks.LossBlock = None
    accuracy_param: blocks.AccuracyBlock = None
    argmax_param: blocks.ArgMaxBlock = None
    concat_param: blocks.ConcatBlock = None
    contrastive_loss_param: blocks.ContrastiveLossBlock = None
    convolution_param: blocks.ConvolutionBlock = None
    data_param: blocks.DataBlock = None
    dropout_param: blocks.DropoutBlock = None
    dummy_data_param: blocks.DummyDataBlock = None
    eltwise_param: blocks.EltwiseBlock = None
    exp_param: blocks.ExpBlock = None
    hdf5_data_param: blocks.HDF5DataBlock = None
    hdf5_output_param: blocks.HDF5OutputBlock = None
    hinge_loss_param: blocks.HingeLossBlock = None
    image_data_param: blocks.ImageDataBlock = None
    infogain_loss_param: blocks.InfogainLossBlock = None
    inner_product_param: blocks.InnerProductBlock = None
    lrn_param: blocks.LRNBlock = None
    memory_data_param: blocks.MemoryDataBlock = None
    mvn_param: blocks.MVNBlock = None
    pooling_param: blocks.PoolingBlock = None
    power_param: blocks.PowerBlock = None
    relu_param: blocks.ReLUBlock = None
    sigmoid_param: blocks.SigmoidBlock = None
    slice_param: blocks.SliceBlock = None
    softmax_param: blocks.SoftmaxBlock = None
    tanh_param: blocks.TanHBlock = None
    threshold_param: blocks.ThresholdBlock = None
    window_data_param: blocks.WindowDataBlock = None
