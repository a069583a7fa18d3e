"""Names that the less common forks of Caffe add: whose each is, and what it can affect."""

from collections.abc import Mapping

_NVIDIA = "NVIDIA's fork"
_INTEL = "Intel's fork"
_BOTH = "NVIDIA's and Intel's forks"
_TI = "TI's fork"
_RISTRETTO = "the Ristretto fork"
_SEGNET = "SegNet's fork"
_DEEPLAB = "DeepLab's fork"
_C3D = "C3D's fork"
_YOLO = "the YOLO forks"
_OHEM = "the OHEM forks"
_TSN = "the fork for action recognition (TSN)"
_SEVERAL = "various forks of Caffe"

_TYPES = {
    _NVIDIA: "DetectNetTransformation TRT",
    _INTEL: "MKLBatchNorm MnActivation SpatialDropout",
    _TI: "ImageLabelData ImageLabelListData",
    _RISTRETTO: "ConvolutionRistretto DeconvolutionRistretto FcRistretto LRNRistretto",
    _SEGNET: "DenseImageData",
    _DEEPLAB: """ImageSegData SegAccuracy DenseCRF MatRead MatWrite BiasChannel DomainTransform
        AdaptiveBiasChannel UniqueLabel IMAGE_SEG_DATA SEG_ACCURACY DENSE_CRF MAT_READ MAT_WRITE
        INTERP PADDING""",
    _C3D: """Convolution3D Deconvolution3D Pooling3D BlackHole
        CONVOLUTION3D DECONVOLUTION3D POOLING3D CROP3D VIDEO_DATA VOLUME_DATA""",
    _YOLO: """Reorg Region RegionLoss BoxData EvalDetection DetectionLoss Yolo Yolov3 YoloDetectionOutput
        Yolov3DetectionOutput GaussianYolov3 YoloSeg LaneData SegmentationEvaluate AssistedExcitation""",
    _OHEM: "BoxAnnotatorOHEM SmoothL1LossOHEM SoftmaxWithLossOHEM",
    _SEVERAL: """BN Mish GELU SiLU SELU SeLU SeLu SeLuDropout CReLU Relu6 HardSwish
        HardSigmoid HSwish Hswish HSigmoid
        Softplus SoftPlus Transpose Reverse Flip Squeeze Unsqueeze Gather Splice Resize Unpooling LayerNorm
        L2Norm L2Normalize L2Normalization Normalization Lstm
        L1Loss TripletLoss CenterLoss FocalLoss Proposal ROIAlign
        CTCLoss WarpCTCLoss CTCGreedyDecoder ContinuationIndicator DenseBlock""",
}

# By fork, then by the message that holds the keys.
_KEYS = {
    _NVIDIA: {
        "NetParameter": """default_forward_type default_backward_type default_forward_math
            default_backward_math global_grad_scale global_grad_scale_adaptive default_conv_algos_override
            reduce_buckets default_cudnn_math_override eltwise_mem_sharing""",
        "SolverParameter": """rampup_interval rampup_lr min_lr momentum_policy max_momentum momentum_power
            larc larc_policy larc_eta larc_turbo weight_decay_policy weight_decay_power max_weight_decay
            solver_data_type store_blobs_in_old_format test_and_snapshot_last_epochs""",
        "LayerParameter": """forward_type backward_type forward_math backward_math debug cudnn_math_override
            trt_param detectnet_groundtruth_param detectnet_augmentation_param""",
        "TransformationParameter": """img_rand_resize_lower img_rand_resize_upper rand_resize_ratio_lower
            rand_resize_ratio_upper vertical_stretch_lower vertical_stretch_upper horizontal_stretch_lower
            horizontal_stretch_upper interpolation_algo_down interpolation_algo_up allow_upscale
            forward_packing use_gpu_transform random_seed display num_labels""",
        "BatchNormParameter": "scale_bias scale_filler",
        "ConvolutionParameter": "cudnn_convolution_algo_seeker conv_algos_override",
        "DataParameter": "threads parser_threads cache precache",
        "DropoutParameter": "engine random_seed",
        "ImageDataParameter": "short_side threads cache precache dataset_share_per_node",
        "MultiBoxLossParameter": "ignore_difficult_gt",
        "PoolingParameter": "torch_pooling",
    },
    _INTEL: {
        "NetParameter": "engine compile_net_state bn_stats_batch_size multinode",
        "SolverParameter": """engine stagelr stageiter disabled_update warmup_iter warmup_start_lr
            local_lr_auto local_gw_ratio test_offset""",
        "LayerParameter": """engine multinode split_param spatial_dropout_param mn_activation_param
            mn_grad_compress_param""",
        "TransformationParameter": "random_resize_param random_aspect_ratio_param flow bgr2rgb pad",
        "BatchNormParameter": "use_weight_bias bias_term filler stats_batch_size relu",
        "ConcatParameter": "engine per_fla_fuse",
        "ConvolutionParameter": "relu negative_slope conv_algorithm coeff fusion_type",
        "EltwiseParameter": "engine",
        "FillerParameter": "scale",
        "ImageDataParameter": "min_height min_width",
        "InnerProductParameter": "engine relu negative_slope",
        "PoolingParameter": "pad_3d kernel_size_3d stride_3d avg_include_pad axis",
        "ReLUParameter": "fuse",
        "ReshapeParameter": "pixelshuffler",
        "ROIPoolingParameter": "pooled_size",
    },
    _BOTH: {
        "BatchNormParameter": "engine bias_filler",
        "DataParameter": "shuffle",
        "LossParameter": "label_smoothing",
    },
    _TI: {
        "NetParameter": "quantize net_quantization_param",
        "LayerParameter": "image_label_data_param",
        "SolverParameter": """sparse_mode display_sparsity sparsity_target sparsity_step_factor
            sparsity_step_iter sparsity_start_iter sparsity_start_factor""",
    },
    _SEGNET: {
        "LayerParameter": "dense_image_data_param",
        "DropoutParameter": "sample_weights_test",
        "LossParameter": "weight_by_label_freqs class_weighting",
    },
    _DEEPLAB: {
        "LayerParameter": """seg_accuracy_param dense_crf_param mat_read_param mat_write_param
            bias_channel_param domain_transform_param softmaxloss_param padding_param strict_dim""",
        "ConvolutionParameter": "hole",
        "ImageDataParameter": "label_type ignore_label has_label",
        "TransformationParameter": "scale_factors",
    },
    _C3D: {
        "LayerParameter": "convolution3d_param pooling3d_param",
        "ConvolutionParameter": "kernel_depth temporal_stride temporal_pad filter_group",
        "PoolingParameter": "kernel_depth temporal_stride",
        "ImageDataParameter": "new_length show_data use_image sampling_rate use_label use_temporal_jitter",
        "VideoDataParameter": """source batch_size shuffle new_height new_width new_length mean_file crop_size
            mirror show_data use_image use_temporal_jitter sampling_rate""",
    },
    _YOLO: {
        "LayerParameter": """reorg_param region_param region_loss_param eval_detection_param yolov3_param
            yolo_detection_output_param yolov3_detection_output_param yolo_seg_param
            segmentation_evaluate_param""",
        "AnnotatedDataParameter": "yolo_data_type yolo_data_jitter single_class seg_scales train_diffcult",
        "DataParameter": "side",
        "DetectionOutputParameter": "coords biases",
    },
    _TSN: {
        "SolverParameter": "richness",
        "TransformationParameter": "multi_scale scale_ratios fix_crop more_fix_crop max_distort is_flow",
        "VideoDataParameter": "modality num_segments name_pattern",
    },
    _OHEM: {"LayerParameter": "box_annotator_ohem_param", "LossParameter": "pre_fixed_normalizer"},
    _SEVERAL: {
        "LayerParameter": """bn_param quantization_param transpose_param reverse_param flip_param mish_param
            lstm_param proposal_param roi_align_param center_loss_param focal_loss_param triplet_loss_param
            normalization_param normalize_param unpooling_param denseblock_param""",
        "InterpParameter": "use_blob_size",
    },
}

_CHOICES = {_INTEL: "MKL2017 MKLDNN", _OHEM: "PRE_FIXED", _SEVERAL: "DEPTHWISE"}
# Keys that hold one value, which a fork has made repeatable.
FORK_THAT_REPEATS = {"resize_param": _YOLO}

_WEIGHTLESS_TYPES = """
    DetectNetTransformation MnActivation SpatialDropout ImageLabelData ImageLabelListData LRNRistretto
    DenseImageData ImageSegData SegAccuracy DenseCRF MatRead MatWrite BiasChannel DomainTransform
    AdaptiveBiasChannel UniqueLabel IMAGE_SEG_DATA SEG_ACCURACY DENSE_CRF MAT_READ MAT_WRITE Pooling3D
    BlackHole POOLING3D CROP3D VIDEO_DATA VOLUME_DATA Region RegionLoss BoxData EvalDetection DetectionLoss
    Yolo Yolov3 GaussianYolov3 YoloSeg YoloDetectionOutput Yolov3DetectionOutput BoxAnnotatorOHEM
    SmoothL1LossOHEM SoftmaxWithLossOHEM SeLuDropout CReLU HardSigmoid HSigmoid Squeeze Unsqueeze Gather
    Splice Resize Unpooling L1Loss TripletLoss FocalLoss Proposal ROIAlign CTCLoss WarpCTCLoss
    CTCGreedyDecoder ContinuationIndicator
    INTERP PADDING LaneData SegmentationEvaluate
"""
_SHAPE_KEEPING_TYPES = "SpatialDropout SeLuDropout HardSigmoid HSigmoid LRNRistretto MKLBatchNorm LayerNorm"
# These choose which code runs, at what precision, or how data is fetched.
_HARMLESS_KEYS = """
    engine default_forward_type default_backward_type default_forward_math default_backward_math forward_type
    backward_type forward_math backward_math global_grad_scale global_grad_scale_adaptive reduce_buckets
    default_conv_algos_override conv_algos_override cudnn_convolution_algo_seeker conv_algorithm debug
    default_cudnn_math_override cudnn_math_override eltwise_mem_sharing threads parser_threads cache precache
    shuffle multinode
"""
_PLANE_KEYS = "hole torch_pooling use_blob_size"
_AXES_KEYS = """
    kernel_depth temporal_stride temporal_pad filter_group pad_3d kernel_size_3d stride_3d pixelshuffler
    pooled_size new_length side per_fla_fuse
"""
WEIGHTLESS_TYPES = frozenset(_WEIGHTLESS_TYPES.split())
SHAPE_KEEPING_TYPES = frozenset(_SHAPE_KEEPING_TYPES.split())
HARMLESS_KEYS = frozenset(_HARMLESS_KEYS.split())
KEYS_THAT_CHANGE_PLANES = frozenset(_PLANE_KEYS.split())  # the top's height and width, and nothing else
KEYS_THAT_CHANGE_AXES = frozenset(_AXES_KEYS.split())  # any size of a top or a learned blob


def _by_name(names_by_fork: Mapping[str, str]) -> dict[str, str]:
    return {name: fork for fork, names in names_by_fork.items() for name in names.split()}


FORK_OF_TYPE = _by_name(_TYPES)
# An enum value, or the type of an old `layers` block, which is one.
FORK_OF_CHOICE = _by_name(_CHOICES) | {name: fork for name, fork in FORK_OF_TYPE.items() if name.isupper()}
# Keys that a modern layer has in the forks' dialect, and an old one only in this fork.
_FORK_OF_V1_KEY = {("V1LayerParameter", "interp_param"): _DEEPLAB}
_FORK_OF_KEY = {
    (message, key): fork
    for fork, messages in _KEYS.items()
    for message, keys in messages.items()
    for key in keys.split()
}


def fork_of_key(message: str, key: str) -> str | None:
    """The fork that adds this key to the message of this name, as words for a sentence."""
    return _FORK_OF_V1_KEY.get((message, key)) or _FORK_OF_KEY.get((message.removeprefix("V1"), key))
