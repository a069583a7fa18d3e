"""Layers that crop or resample a feature map."""

from params.schema.dialect import FORKS, MYCAFFE
from params.schema.layer_type import Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "Crop",
        Family.POOLING,
        "Cuts the first bottom down to the size of the second, from an axis on. The second bottom's values "
        "are not used.",
        blocks=("crop_param",),
        bottoms=(2, 2),
        v1="CROP",
        shape_only_bottoms=(1,),
        test_range=(0, 255),
        aliases=("cropping",),
        keeps_zero=True,
    ),
    LayerType(
        "Interp",
        Family.POOLING,
        "Resizes each channel by bilinear interpolation, to a given size or by a factor. Corner pixels "
        "stay aligned. In some forks a second bottom gives the size.",
        blocks=("interp_param",),
        bottoms=(1, 2),
        known_to=FORKS | MYCAFFE,
        mycaffe=MyCaffeForm(bottoms=(1, 1)),
        shape_only_bottoms=(1,),
        starter="interp_param { zoom_factor: 2 }",
        test_range=(0, 255),
        aliases=("interpolate", "resize", "bilinear"),
        keeps_zero=True,
    ),
    LayerType(
        "Upsample",
        Family.POOLING,
        "Enlarges each channel. YOLO ports repeat the cells of one bottom; SegNet takes a pooling mask as "
        "a second bottom and puts each value back where its maximum lay.",
        blocks=("upsample_param",),
        bottoms=(1, 2),
        known_to=FORKS,
        starter="upsample_param { scale: 2 }",
        test_range=(0, 255),
        aliases=("upsampling",),
        keeps_zero=True,
    ),
    LayerType(
        "Reorg",
        Family.POOLING,
        "YOLOv2's passthrough: moves cells into further channels, so that a fine feature map can be joined "
        "to a coarse one. The order is Darknet's, which is not that of space-to-depth.",
        blocks=("reorg_param",),
        known_to=FORKS,
        starter="reorg_param { stride: 2 }",
        keeps_units=True,
        aliases=("passthrough",),
    ),
    LayerType(
        "ROIPooling",
        Family.POOLING,
        "Max-pools each region of interest to a fixed grid, as in Fast R-CNN. Bottoms: the feature map, "
        "and rows of image index, x1, y1, x2, y2.",
        blocks=("roi_pooling_param",),
        bottoms=(2, 2),
        known_to=FORKS,
        starter="roi_pooling_param { pooled_h: 7 pooled_w: 7 spatial_scale: 0.0625 }",
        test_range=(0, 255),
        aliases=("roi pool",),
        keeps_zero=True,
    ),
    LayerType(
        "PSROIPooling",
        Family.POOLING,
        "R-FCN's position-sensitive pooling: each cell of a region's grid averages its own group of "
        "channels. Bottoms: the score maps and the regions.",
        blocks=("psroi_pooling_param",),
        bottoms=(2, 2),
        known_to=FORKS,
        starter="psroi_pooling_param { output_dim: 21 group_size: 7 spatial_scale: 0.0625 }",
        test_range=(0, 255),
        keeps_zero=True,
    ),
)
