"""Pooling, and the layers that undo it."""

from params.schema.dialect import MYCAFFE
from params.schema.layer_type import Family, LayerType, Preset

TYPES = (
    LayerType(
        "Pooling",
        Family.POOLING,
        "Shrinks each channel by taking the maximum or mean of a sliding window. With MAX, a second top "
        "records where each maximum lay.",
        blocks=("pooling_param",),
        tops=(1, 2),
        v1="POOLING",
        v0="pool",
        starter="pooling_param { pool: MAX kernel_size: 2 stride: 2 }",
        name_stem="pool",
        keeps_units=True,
        test_range=(0, 255),
        aliases=("pool", "max pool", "max pooling"),
        presets=(
            Preset(
                "average",
                "pooling_param { pool: AVE kernel_size: 2 stride: 2 }",
                ("avg pool", "ave pool", "average pool", "average pooling", "avg pooling", "mean pool"),
            ),
            Preset(
                "global average",
                "pooling_param { pool: AVE global_pooling: true }",
                ("gap", "global pool", "global avg pool", "global average pooling", "adaptive avg pool"),
            ),
            Preset(
                "global maximum",
                "pooling_param { pool: MAX global_pooling: true }",
                ("global max pool", "global max pooling", "adaptive max pool"),
            ),
        ),
        keeps_zero=True,
        rounds_size=True,
    ),
    LayerType(
        "SPP",
        Family.POOLING,
        "Spatial pyramid pooling: pools over grids of 1×1, 2×2, 4×4 and so on and joins the results, so "
        "that any input size gives the same length.",
        blocks=("spp_param",),
        starter="spp_param { pyramid_height: 3 }",
        test_range=(0, 255),
        rereads_bottom=True,
        keeps_zero=True,
    ),
    LayerType(
        "UnPooling",
        Family.POOLING,
        "Undoes a pooling by spreading each value over its window or, for MAX, returning it to the place "
        "that a mask names. Bottoms: the data and that optional mask.",
        blocks=("unpooling_param",),
        bottoms=(1, 2),
        known_to=MYCAFFE,
        starter="unpooling_param { pool: MAX kernel_size: 2 stride: 2 }",
        test_range=(0, 255),
        keeps_units=True,
        aliases=("max unpool",),
    ),
    LayerType(
        "UnPooling1",
        Family.POOLING,
        "An older form of UnPooling that runs on the CPU and is no longer recommended. Bottoms: the data "
        "and, for MAX, an optional mask.",
        blocks=("unpooling_param",),
        bottoms=(1, 2),
        known_to=MYCAFFE,
        starter="unpooling_param { pool: MAX kernel_size: 2 stride: 2 }",
        test_range=(0, 255),
        keeps_units=True,
    ),
)
