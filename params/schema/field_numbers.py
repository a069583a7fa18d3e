"""The numbers under which Caffe's binary files store the fields of a net. Text files use only the keys."""

from collections.abc import Mapping
from functools import cache

# Stock Caffe and the common forks. A field whose number varies from fork to fork is left out.
_NUMBERS = {
    "AccuracyParameter": "top_k=1 axis=2 ignore_label=3",
    "AnnotatedDataParameter": "batch_sampler=1 label_map_file=2 anno_type=3",
    "ArgMaxParameter": "out_max_val=1 top_k=2 axis=3",
    "BatchNormParameter": "use_global_stats=1 moving_average_fraction=2 eps=3",
    "BatchSampler": "use_original_image=1 sampler=2 sample_constraint=3 max_sample=4 max_trials=5",
    "BiasParameter": "axis=1 num_axes=2 filler=3",
    "BlobProto": "num=1 channels=2 height=3 width=4 data=5 diff=6 shape=7 double_data=8 double_diff=9",
    "BlobShape": "dim=1",
    "ClipParameter": "min=1 max=2",
    "ConcatParameter": "concat_dim=1 axis=2",
    "ContrastiveLossParameter": "margin=1 legacy_version=2",
    "ConvolutionParameter": (
        "num_output=1 bias_term=2 pad=3 kernel_size=4 group=5 stride=6 weight_filler=7 bias_filler=8 "
        "pad_h=9 pad_w=10 kernel_h=11 kernel_w=12 stride_h=13 stride_w=14 engine=15 axis=16 "
        "force_nd_im2col=17 dilation=18"
    ),
    "CropParameter": "axis=1 offset=2",
    "DataParameter": (
        "source=1 scale=2 mean_file=3 batch_size=4 crop_size=5 mirror=6 rand_skip=7 backend=8 "
        "force_encoded_color=9 prefetch=10"
    ),
    "DetectionEvaluateParameter": (
        "num_classes=1 background_label_id=2 overlap_threshold=3 evaluate_difficult_gt=4 name_size_file=5 "
        "resize_param=6"
    ),
    "DetectionOutputParameter": (
        "num_classes=1 share_location=2 background_label_id=3 nms_param=4 save_output_param=5 code_type=6 "
        "keep_top_k=7 variance_encoded_in_target=8 confidence_threshold=9 visualize=10 "
        "visualize_threshold=11 save_file=12"
    ),
    "DistortionParameter": (
        "brightness_prob=1 brightness_delta=2 contrast_prob=3 contrast_lower=4 contrast_upper=5 hue_prob=6 "
        "hue_delta=7 saturation_prob=8 saturation_lower=9 saturation_upper=10 random_order_prob=11"
    ),
    "DropoutParameter": "dropout_ratio=1 scale_train=2",
    "DummyDataParameter": "data_filler=1 num=2 channels=3 height=4 width=5 shape=6",
    "ELUParameter": "alpha=1",
    "EltwiseParameter": "operation=1 coeff=2 stable_prod_grad=3",
    "EmbedParameter": "num_output=1 input_dim=2 bias_term=3 weight_filler=4 bias_filler=5",
    "EmitConstraint": "emit_type=1 emit_overlap=2",
    "ExpParameter": "base=1 scale=2 shift=3",
    "ExpansionParameter": "prob=1 max_expand_ratio=2",
    "FillerParameter": "type=1 value=2 min=3 max=4 mean=5 std=6 sparse=7 variance_norm=8",
    "FlattenParameter": "axis=1 end_axis=2",
    "HDF5DataParameter": "source=1 batch_size=2 shuffle=3",
    "HDF5OutputParameter": "file_name=1",
    "HingeLossParameter": "norm=1",
    "ImageDataParameter": (
        "source=1 scale=2 mean_file=3 batch_size=4 crop_size=5 mirror=6 rand_skip=7 shuffle=8 new_height=9 "
        "new_width=10 is_color=11 root_folder=12"
    ),
    "InfogainLossParameter": "source=1 axis=2",
    "InnerProductParameter": "num_output=1 bias_term=2 weight_filler=3 bias_filler=4 axis=5 transpose=6",
    "InputParameter": "shape=1",
    "InterpParameter": "height=1 width=2 zoom_factor=3 shrink_factor=4 pad_beg=5 pad_end=6",
    "LRNParameter": "local_size=1 alpha=2 beta=3 norm_region=4 k=5 engine=6",
    "LayerParameter": (
        "name=1 type=2 bottom=3 top=4 loss_weight=5 param=6 blobs=7 include=8 exclude=9 phase=10 "
        "propagate_down=11 transform_param=100 loss_param=101 accuracy_param=102 argmax_param=103 "
        "concat_param=104 contrastive_loss_param=105 convolution_param=106 data_param=107 dropout_param=108 "
        "dummy_data_param=109 eltwise_param=110 exp_param=111 hdf5_data_param=112 hdf5_output_param=113 "
        "hinge_loss_param=114 image_data_param=115 infogain_loss_param=116 inner_product_param=117 "
        "lrn_param=118 memory_data_param=119 mvn_param=120 pooling_param=121 power_param=122 relu_param=123 "
        "sigmoid_param=124 softmax_param=125 slice_param=126 tanh_param=127 threshold_param=128 "
        "window_data_param=129 python_param=130 prelu_param=131 spp_param=132 reshape_param=133 "
        "log_param=134 flatten_param=135 reduction_param=136 embed_param=137 tile_param=138 "
        "batch_norm_param=139 elu_param=140 bias_param=141 scale_param=142 input_param=143 crop_param=144 "
        "parameter_param=145 recurrent_param=146 swish_param=147 clip_param=148 shuffle_channel_param=164 "
        "annotated_data_param=200 multibox_loss_param=201 permute_param=202 prior_box_param=203 "
        "detection_output_param=204 detection_evaluate_param=205 norm_param=206 video_data_param=207 "
        "relu6_param=100000 roi_pooling_param=8266711 smooth_l1_loss_param=8266712"
    ),
    "LogParameter": "base=1 scale=2 shift=3",
    "LossParameter": "ignore_label=1 normalize=2 normalization=3",
    "MVNParameter": "normalize_variance=1 across_channels=2 eps=3",
    "MemoryDataParameter": "batch_size=1 channels=2 height=3 width=4",
    "MultiBoxLossParameter": (
        "loc_loss_type=1 conf_loss_type=2 loc_weight=3 num_classes=4 share_location=5 match_type=6 "
        "overlap_threshold=7 use_prior_for_matching=8 background_label_id=9 use_difficult_gt=10 "
        "do_neg_mining=11 neg_pos_ratio=12 neg_overlap=13 code_type=14 encode_variance_in_target=16 "
        "map_object_to_agnostic=17 ignore_cross_boundary_bbox=18 bp_inside=19 mining_type=20 nms_param=21 "
        "sample_size=22 use_prior_for_nms=23"
    ),
    "NetParameter": (
        "name=1 layers=2 input=3 input_dim=4 force_backward=5 state=6 debug_info=7 input_shape=8 layer=100"
    ),
    "NetState": "phase=1 level=2 stage=3",
    "NetStateRule": "phase=1 min_level=2 max_level=3 stage=4 not_stage=5",
    "NoiseParameter": (
        "prob=1 hist_eq=2 inverse=3 decolorize=4 gauss_blur=5 jpeg=6 posterize=7 erode=8 saltpepper=9 "
        "saltpepper_param=10 clahe=11 convert_to_hsv=12 convert_to_lab=13"
    ),
    "NonMaximumSuppressionParameter": "nms_threshold=1 top_k=2 eta=3",
    "NormalizeParameter": "across_spatial=1 scale_filler=2 channel_shared=3 eps=4",
    "PReLUParameter": "filler=1 channel_shared=2",
    "PSROIPoolingParameter": "spatial_scale=1 output_dim=2 group_size=3",
    "ParamSpec": "name=1 share_mode=2 lr_mult=3 decay_mult=4",
    "ParameterParameter": "shape=1",
    "PermuteParameter": "order=1",
    "PoolingParameter": (
        "pool=1 kernel_size=2 stride=3 pad=4 kernel_h=5 kernel_w=6 stride_h=7 stride_w=8 pad_h=9 pad_w=10 "
        "engine=11 global_pooling=12 round_mode=13"
    ),
    "PowerParameter": "power=1 scale=2 shift=3",
    "PriorBoxParameter": (
        "min_size=1 max_size=2 aspect_ratio=3 flip=4 clip=5 variance=6 img_size=7 img_h=8 img_w=9 step=10 "
        "step_h=11 step_w=12 offset=13"
    ),
    "PythonParameter": "module=1 layer=2 param_str=3 share_in_parallel=4",
    "ROIPoolingParameter": "pooled_h=1 pooled_w=2 spatial_scale=3",
    "ReLU6Parameter": "negative_slope=1",
    "ReLUParameter": "negative_slope=1 engine=2",
    "RecurrentParameter": "num_output=1 weight_filler=2 bias_filler=3 debug_info=4 expose_hidden=5",
    "ReductionParameter": "operation=1 axis=2 coeff=3",
    "ReshapeParameter": "shape=1 axis=2 num_axes=3",
    "ResizeParameter": (
        "prob=1 resize_mode=2 height=3 width=4 pad_mode=5 pad_value=6 interp_mode=7 height_scale=8 "
        "width_scale=9"
    ),
    "SPPParameter": "pyramid_height=1 pool=2 engine=6",
    "SaltPepperParameter": "fraction=1 value=2",
    "SampleConstraint": (
        "min_jaccard_overlap=1 max_jaccard_overlap=2 min_sample_coverage=3 max_sample_coverage=4 "
        "min_object_coverage=5 max_object_coverage=6"
    ),
    "Sampler": "min_scale=1 max_scale=2 min_aspect_ratio=3 max_aspect_ratio=4",
    "SaveOutputParameter": (
        "output_directory=1 output_name_prefix=2 output_format=3 label_map_file=4 name_size_file=5 "
        "num_test_image=6 resize_param=7"
    ),
    "ScaleParameter": "axis=1 num_axes=2 filler=3 bias_term=4 bias_filler=5",
    "ShuffleChannelParameter": "group=1",
    "SigmoidParameter": "engine=1",
    "SliceParameter": "slice_dim=1 slice_point=2 axis=3",
    "SmoothL1LossParameter": "sigma=1",
    "SoftmaxParameter": "engine=1 axis=2",
    "SwishParameter": "beta=1",
    "TanHParameter": "engine=1",
    "ThresholdParameter": "threshold=1",
    "TileParameter": "axis=1 tiles=2",
    "TransformationParameter": (
        "scale=1 mirror=2 crop_size=3 mean_file=4 mean_value=5 force_color=6 force_gray=7 resize_param=8 "
        "noise_param=9 emit_constraint=10 crop_h=11 crop_w=12 distort_param=13 expand_param=14"
    ),
    "UpsampleParameter": "scale=1 scale_h=2 scale_w=3 pad_out_h=4 pad_out_w=5 upsample_h=6 upsample_w=7",
    "V0LayerParameter": (
        "name=1 type=2 num_output=3 biasterm=4 weight_filler=5 bias_filler=6 pad=7 kernelsize=8 group=9 "
        "stride=10 pool=11 dropout_ratio=12 local_size=13 alpha=14 beta=15 source=16 scale=17 meanfile=18 "
        "batchsize=19 cropsize=20 mirror=21 k=22 blobs=50 blobs_lr=51 weight_decay=52 rand_skip=53 "
        "det_fg_threshold=54 det_bg_threshold=55 det_fg_fraction=56 det_context_pad=58 det_crop_mode=59 "
        "new_num=60 new_channels=61 new_height=62 new_width=63 shuffle_images=64 concat_dim=65 "
        "hdf5_output_param=1001"
    ),
    "V1LayerParameter": (
        "layer=1 bottom=2 top=3 name=4 type=5 blobs=6 blobs_lr=7 weight_decay=8 concat_param=9 "
        "convolution_param=10 data_param=11 dropout_param=12 hdf5_data_param=13 hdf5_output_param=14 "
        "image_data_param=15 infogain_loss_param=16 inner_product_param=17 lrn_param=18 pooling_param=19 "
        "window_data_param=20 power_param=21 memory_data_param=22 argmax_param=23 eltwise_param=24 "
        "threshold_param=25 dummy_data_param=26 accuracy_param=27 hinge_loss_param=29 relu_param=30 "
        "slice_param=31 include=32 exclude=33 mvn_param=34 loss_weight=35 transform_param=36 tanh_param=37 "
        "sigmoid_param=38 softmax_param=39 contrastive_loss_param=40 exp_param=41 loss_param=42 param=1001 "
        "blob_share_mode=1002"
    ),
    "VideoDataParameter": "video_type=1 device_id=2 video_file=3 skip_frames=4",
    "WindowDataParameter": (
        "source=1 scale=2 mean_file=3 batch_size=4 crop_size=5 mirror=6 fg_threshold=7 bg_threshold=8 "
        "fg_fraction=9 context_pad=10 crop_mode=11 cache_images=12 root_folder=13"
    ),
}


@cache
def field_numbers(message: str) -> Mapping[str, int]:
    """A message's field numbers by key, in ascending order. Empty for a message that no net holds."""
    pairs = (pair.split("=") for pair in _NUMBERS.get(message, "").split())
    return {key: int(number) for key, number in pairs}
