"""The blocks of a layer whose classes Caffe or one of its forks has."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.declarations.activation import (
    ClipParameter,
    DropoutParameter,
    ELUParameter,
    ExpParameter,
    LogParameter,
    PowerParameter,
    PReLUParameter,
    ReLU6Parameter,
    ReLUParameter,
    SigmoidParameter,
    SoftmaxParameter,
    SwishParameter,
    TanHParameter,
    ThresholdParameter,
)
from params.schema.declarations.annotation import AnnotatedDataParameter
from params.schema.declarations.arrangement import (
    ArgMaxParameter,
    ConcatParameter,
    CropParameter,
    EltwiseParameter,
    FlattenParameter,
    PermuteParameter,
    ReductionParameter,
    ReshapeParameter,
    ShuffleChannelParameter,
    SliceParameter,
    TileParameter,
)
from params.schema.declarations.data import (
    DummyDataParameter,
    ImageDataParameter,
    InputParameter,
    MemoryDataParameter,
    PythonParameter,
)
from params.schema.declarations.database import DataParameter
from params.schema.declarations.dense import EmbedParameter, InnerProductParameter, ParameterParameter
from params.schema.declarations.detection import (
    DetectionEvaluateParameter,
    DetectionOutputParameter,
    PriorBoxParameter,
)
from params.schema.declarations.file_data import (
    HDF5DataParameter,
    HDF5OutputParameter,
    VideoDataParameter,
    WindowDataParameter,
)
from params.schema.declarations.fork_layers import (
    BNParameter,
    FlipParameter,
    ReorgParameter,
    ReverseParameter,
)
from params.schema.declarations.kernel import ConvolutionParameter, PoolingParameter
from params.schema.declarations.loss import (
    AccuracyParameter,
    ContrastiveLossParameter,
    HingeLossParameter,
    InfogainLossParameter,
    LossParameter,
    SmoothL1LossParameter,
)
from params.schema.declarations.lrn import LRNParameter
from params.schema.declarations.multibox import MultiBoxLossParameter
from params.schema.declarations.mycaffe.blocks import MyCaffeBlocks
from params.schema.declarations.mycaffe.shape import TransposeParameter
from params.schema.declarations.normalization import (
    BatchNormParameter,
    BiasParameter,
    MVNParameter,
    NormalizeParameter,
    ScaleParameter,
)
from params.schema.declarations.recurrent import RecurrentParameter
from params.schema.declarations.resizing import (
    InterpParameter,
    PSROIPoolingParameter,
    ROIPoolingParameter,
    SPPParameter,
    UpsampleParameter,
)
from params.schema.declarations.transformation import TransformationParameter
from params.schema.dialect import CAFFE, EVERY, FORKS, MYCAFFE
from params.schema.markers import (
    Description,
    InMyCaffe,
    Only,
)

_SSD = Only(FORKS | MYCAFFE)

# The blocks that V1 layers have too.
TransformBlock = Annotated[
    TransformationParameter | None,
    Description("What a data layer does to each image as it loads it: mean, scale, crop and flip."),
]
LossBlock = Annotated[
    LossParameter | None,
    Description("Which labels a loss layer skips, and what its sum is divided by. Not every loss reads it."),
]
AccuracyBlock = Annotated[
    AccuracyParameter | None, Description("When an Accuracy layer counts a prediction as right.")
]
ArgMaxBlock = Annotated[
    ArgMaxParameter | None, Description("Where an ArgMax layer searches, and how many winners it reports.")
]
ConcatBlock = Annotated[
    ConcatParameter | None, Description("The axis along which a Concat layer joins its bottoms.")
]
ContrastiveLossBlock = Annotated[
    ContrastiveLossParameter | None, Description("How far a ContrastiveLoss layer pushes unlike pairs apart.")
]
ConvolutionBlock = Annotated[
    ConvolutionParameter | None,
    Description("The filters and window of a Convolution. Deconvolution and Im2col read this block too."),
]
DataBlock = Annotated[
    DataParameter | None,
    Description(
        "The database that a Data layer reads, and its batch size. Other data layers borrow parts of it."
    ),
]
DropoutBlock = Annotated[
    DropoutParameter | None, Description("How many values a Dropout layer zeroes in training.")
]
DummyDataBlock = Annotated[
    DummyDataParameter | None, Description("The sizes and made-up contents of a DummyData layer's tops.")
]
EltwiseBlock = Annotated[
    EltwiseParameter | None,
    Description("How an Eltwise layer combines its bottoms. Without it, they are added."),
]
ExpBlock = Annotated[
    ExpParameter | None, Description("The constants in an Exp layer's base^(shift + scale · x).")
]
HDF5DataBlock = Annotated[
    HDF5DataParameter | None, Description("The files that an HDF5Data layer reads, and its batch size.")
]
HDF5OutputBlock = Annotated[
    HDF5OutputParameter | None,
    Description("The file that an HDF5Output layer writes its bottoms to."),
    Only(CAFFE),
]
HingeLossBlock = Annotated[
    HingeLossParameter | None,
    Description("Whether a HingeLoss layer squares the amounts by which scores miss the margin."),
]
ImageDataBlock = Annotated[
    ImageDataParameter | None,
    Description(
        "How an ImageData layer loads its list of image files. "
        "MyCaffe takes source and batch_size from data_param."
    ),
]
InfogainLossBlock = Annotated[
    InfogainLossParameter | None,
    Description("Where an InfogainLoss layer finds its matrix of weights between classes."),
]
InnerProductBlock = Annotated[
    InnerProductParameter | None, Description("The size and initial weights of a fully connected layer.")
]
LRNBlock = Annotated[
    LRNParameter | None, Description("Which neighbours damp a value in an LRN layer, and how strongly.")
]
MemoryDataBlock = Annotated[
    MemoryDataParameter | None,
    Description("The size of the batches that the program hands to a MemoryData layer."),
]
MVNBlock = Annotated[
    MVNParameter | None,
    Description(
        "Which values an MVN layer standardises together, and whether it divides as well as centres."
    ),
]
PoolingBlock = Annotated[
    PoolingParameter | None,
    Description("The window that a Pooling layer slides, and how it reduces the cells in it."),
]
PowerBlock = Annotated[
    PowerParameter | None, Description("The constants in a Power layer's (shift + scale · x)^power.")
]
ReLUBlock = Annotated[
    ReLUParameter | None, Description("Gives a ReLU a slope for negative inputs. A plain one needs no block.")
]
SigmoidBlock = Annotated[
    SigmoidParameter | None,
    Description("Picks the code that runs a Sigmoid layer; the curve itself is fixed."),
]
SliceBlock = Annotated[SliceParameter | None, Description("Where a Slice layer cuts its bottom into tops.")]
SoftmaxBlock = Annotated[
    SoftmaxParameter | None,
    Description("The axis that holds the classes, for Softmax and for SoftmaxWithLoss."),
]
TanHBlock = Annotated[
    TanHParameter | None, Description("Picks the code that runs a TanH layer; the curve itself is fixed.")
]
ThresholdBlock = Annotated[
    ThresholdParameter | None, Description("The level at which a Threshold layer's output steps from 0 to 1.")
]
WindowDataBlock = Annotated[
    WindowDataParameter | None,
    Description("How a WindowData layer samples object and background rectangles from images."),
    Only(CAFFE),
]


class LayerBlocks(MyCaffeBlocks, frozen=True, kw_only=True):
    """A base of LayerParameter. A layer may hold any block, but reads only those of its type."""

    known_to: ClassVar = EVERY

    transform_param: TransformBlock = None
    loss_param: LossBlock = None
    accuracy_param: AccuracyBlock = None
    argmax_param: ArgMaxBlock = None
    concat_param: ConcatBlock = None
    contrastive_loss_param: ContrastiveLossBlock = None
    convolution_param: ConvolutionBlock = None
    data_param: DataBlock = None
    dropout_param: DropoutBlock = None
    dummy_data_param: DummyDataBlock = None
    eltwise_param: EltwiseBlock = None
    exp_param: ExpBlock = None
    hdf5_data_param: HDF5DataBlock = None
    hdf5_output_param: HDF5OutputBlock = None
    hinge_loss_param: HingeLossBlock = None
    image_data_param: ImageDataBlock = None
    infogain_loss_param: InfogainLossBlock = None
    inner_product_param: InnerProductBlock = None
    lrn_param: LRNBlock = None
    memory_data_param: MemoryDataBlock = None
    mvn_param: MVNBlock = None
    pooling_param: PoolingBlock = None
    power_param: PowerBlock = None
    relu_param: ReLUBlock = None
    sigmoid_param: SigmoidBlock = None
    slice_param: SliceBlock = None
    softmax_param: SoftmaxBlock = None
    tanh_param: TanHBlock = None
    threshold_param: ThresholdBlock = None
    window_data_param: WindowDataBlock = None
    batch_norm_param: Annotated[
        BatchNormParameter | None,
        Description("Which statistics a BatchNorm layer uses, and how it keeps them up to date."),
    ] = None
    bias_param: Annotated[
        BiasParameter | None,
        Description("Which axes a Bias layer's offsets run along, and how they start out."),
    ] = None
    clip_param: Annotated[
        ClipParameter | None,
        Description("The range that a Clip layer holds its values to. Newer than Caffe 1.0."),
    ] = None
    crop_param: Annotated[
        CropParameter | None,
        Description("Which axes a Crop layer cuts to its second bottom's size, and from where."),
    ] = None
    elu_param: Annotated[
        ELUParameter | None, Description("How far below zero an ELU layer's output can go.")
    ] = None
    embed_param: Annotated[
        EmbedParameter | None,
        Description("The size of the learned table in which an Embed layer looks up indices."),
    ] = None
    flatten_param: Annotated[
        FlattenParameter | None,
        Description("Which axes a Flatten layer merges. Without it, all but the first."),
    ] = None
    input_param: Annotated[
        InputParameter | None,
        Description("The sizes of the blobs that the program feeds in through an Input layer."),
    ] = None
    log_param: Annotated[
        LogParameter | None,
        Description("The base of a Log layer, and the scale and shift that come before the logarithm."),
    ] = None
    parameter_param: Annotated[
        ParameterParameter | None,
        Description("The size of the learned blob that a Parameter layer gives out."),
    ] = None
    prelu_param: Annotated[
        PReLUParameter | None, Description("How many slopes a PReLU layer learns, and how they start out.")
    ] = None
    python_param: Annotated[
        PythonParameter | None,
        Description("The class that does a Python layer's work, and the text that is passed to it."),
        Only(CAFFE),
    ] = None
    recurrent_param: Annotated[
        RecurrentParameter | None,
        Description("The size of an RNN or LSTM layer's state, and how that state gets in and out."),
    ] = None
    reduction_param: Annotated[
        ReductionParameter | None,
        Description("Which trailing axes a Reduction layer removes, and by what operation."),
    ] = None
    reshape_param: Annotated[
        ReshapeParameter | None,
        Description(
            "The new axes that a Reshape layer gives its values. Their order in memory stays the same."
        ),
    ] = None
    scale_param: Annotated[
        ScaleParameter | None,
        Description("Which axes a Scale layer's factors run along, and whether an offset follows."),
    ] = None
    spp_param: Annotated[
        SPPParameter | None, Description("The levels of an SPP layer's pyramid, and how each bin is pooled.")
    ] = None
    swish_param: Annotated[
        SwishParameter | None, Description("How sharply a Swish layer bends at zero. Newer than Caffe 1.0.")
    ] = None
    tile_param: Annotated[
        TileParameter | None, Description("How often a Tile layer repeats its input, and along which axis.")
    ] = None
    annotated_data_param: Annotated[
        AnnotatedDataParameter | None,
        Description("How an AnnotatedData layer samples crops around the labelled objects."),
        _SSD,
    ] = None
    detection_evaluate_param: Annotated[
        DetectionEvaluateParameter | None,
        Description("When a DetectionEvaluate layer counts a detection as right."),
        _SSD,
    ] = None
    detection_output_param: Annotated[
        DetectionOutputParameter | None,
        Description("How a DetectionOutput layer decodes boxes, and which of them it keeps."),
        _SSD,
    ] = None
    multibox_loss_param: Annotated[
        MultiBoxLossParameter | None,
        Description("How a MultiBoxLoss layer pairs priors with objects, and what it charges for errors."),
        _SSD,
        InMyCaffe(key="multiboxloss_param"),
    ] = None
    norm_param: Annotated[
        NormalizeParameter | None,
        Description(
            "Which values a Normalize layer brings to unit length together, and the scale that it then "
            "learns."
        ),
        _SSD,
        InMyCaffe(key="normalization2_param"),
    ] = None
    permute_param: Annotated[
        PermuteParameter | None, Description("The order into which a Permute layer puts the axes."), _SSD
    ] = None
    prior_box_param: Annotated[
        PriorBoxParameter | None,
        Description("The sizes and shapes of the default boxes that a PriorBox layer puts at every cell."),
        _SSD,
    ] = None
    video_data_param: Annotated[
        VideoDataParameter | None,
        Description("The camera or recording that a VideoData layer takes its frames from."),
        _SSD,
    ] = None
    interp_param: Annotated[
        InterpParameter | None,
        Description("The size or factor to which an Interp layer resizes its input."),
        Only(FORKS | MYCAFFE),
    ] = None
    psroi_pooling_param: Annotated[
        PSROIPoolingParameter | None,
        Description("The grid and the channels of R-FCN's PSROIPooling layer."),
        Only(FORKS),
    ] = None
    relu6_param: Annotated[
        ReLU6Parameter | None,
        Description("Gives a ReLU6 a slope for negative inputs. A plain one needs no block."),
        Only(FORKS),
    ] = None
    roi_pooling_param: Annotated[
        ROIPoolingParameter | None,
        Description("The fixed grid into which a ROIPooling layer pools each region."),
        Only(FORKS),
    ] = None
    shuffle_channel_param: Annotated[
        ShuffleChannelParameter | None,
        Description("How many groups of channels a ShuffleChannel layer interleaves."),
        Only(FORKS),
    ] = None
    smooth_l1_loss_param: Annotated[
        SmoothL1LossParameter | None,
        Description("Where a SmoothL1Loss layer's cost turns from squared to linear."),
        Only(FORKS),
    ] = None
    upsample_param: Annotated[
        UpsampleParameter | None,
        Description("The factor or size to which an Upsample layer enlarges its input."),
        Only(FORKS),
    ] = None
    bn_param: Annotated[
        BNParameter | None,
        Description("How a BN layer normalises, and how its blobs start out."),
        Only(FORKS),
    ] = None
    flip_param: Annotated[
        FlipParameter | None, Description("The directions in which a Flip layer mirrors."), Only(FORKS)
    ] = None
    reorg_param: Annotated[
        ReorgParameter | None, Description("How far a Reorg layer trades size for channels."), Only(FORKS)
    ] = None
    reverse_param: Annotated[
        ReverseParameter | None, Description("The axes that a Reverse layer turns around."), Only(FORKS)
    ] = None
    transpose_param: Annotated[
        TransposeParameter | None,
        Description("The order into which a Transpose layer puts the axes."),
        Only(FORKS | MYCAFFE),
        InMyCaffe(unset=TransposeParameter(dim=(0, 1, 2, 3))),
    ] = None
