"""Layers that bring a feature map to a chosen size."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.declarations.engine import EngineParameter
from params.schema.declarations.kernel import PoolMethod
from params.schema.dialect import FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Description,
    InMyCaffe,
    Required,
    Scale,
    Sides,
    UInt,
    Unset,
    UnusedWhen,
    Usual,
)
from params.schema.parameter import Parameter


class SPPParameter(EngineParameter, frozen=True, kw_only=True):
    """Spatial pyramid pooling: an output of fixed length from an input of any size."""

    pyramid_height: Annotated[
        UInt,
        Description(
            "The number of levels. "
            "They pool over grids of 1×1, 2×2, 4×4 and so on, and the results are joined."
        ),
        AtLeast(1),
        Usual(1, 6),
    ] = 0
    pool: Annotated[
        PoolMethod,
        Description("How the cells in each bin of the pyramid are reduced to one value."),
        InMyCaffe(key="method"),
    ] = PoolMethod.MAX


class InterpParameter(Parameter, frozen=True, kw_only=True):
    """DeepLab's bilinear resize, which lines up the corner pixels of input and output."""

    known_to: ClassVar = FORKS | MYCAFFE

    height: Annotated[
        int | None, Description("Rows in the output. Give it with width, in place of a factor."), Unset(0)
    ] = None
    width: Annotated[
        int | None, Description("Columns in the output. Give it with height, in place of a factor."), Unset(0)
    ] = None
    zoom_factor: Annotated[
        int | None,
        Description(
            "Enlarges a side of n to (n − 1) · factor + 1 in the forks, and to n · factor in MyCaffe."
        ),
        AtLeast(1),
        Unset(1),
    ] = None
    shrink_factor: Annotated[
        int | None,
        Description("Reduces a side of n to (n − 1) / factor + 1, rounded down."),
        AtLeast(1),
        Unset(1),
    ] = None
    pad_beg: Annotated[
        int,
        Description(
            "A negative value trims that many rows and columns from the top and left first. "
            "Positive values are refused."
        ),
    ] = 0
    pad_end: Annotated[
        int,
        Description(
            "A negative value trims that many rows and columns from the bottom and right first. "
            "Positive values are refused."
        ),
    ] = 0


class UpsampleParameter(Parameter, frozen=True, kw_only=True):
    """SegNet's unpooling or, with one bottom, the nearest-neighbour enlargement of YOLO ports."""

    known_to: ClassVar = FORKS

    scale: Annotated[
        UInt | None,
        Description(
            "How many times larger height and width become. "
            "Forks disagree about the default, so spell it out."
        ),
        AtLeast(1),
        Unset(2),
        Sides("scale_h", "scale_w"),
        UnusedWhen("upsample_h"),
    ] = None
    scale_h: Annotated[
        UInt | None,
        Description("How many times larger the height becomes. Give it with scale_w, not scale."),
        AtLeast(1),
    ] = None
    scale_w: Annotated[
        UInt | None,
        Description("How many times larger the width becomes. Give it with scale_h, not scale."),
        AtLeast(1),
    ] = None
    pad_out_h: Annotated[
        bool,
        Description(
            "Make the output one row shorter, to undo the pooling of an odd height. Only for a scale of 2."
        ),
    ] = False
    pad_out_w: Annotated[
        bool,
        Description(
            "Make the output one column narrower, to undo the pooling of an odd width. Only for a scale of 2."
        ),
    ] = False
    upsample_h: Annotated[
        UInt | None,
        Description("The exact number of output rows. Give it with upsample_w, in place of a scale."),
        AtLeast(1),
    ] = None
    upsample_w: Annotated[
        UInt | None,
        Description("The exact number of output columns. Give it with upsample_h, in place of a scale."),
        AtLeast(1),
    ] = None


_SpatialScale = Annotated[
    float,
    Description(
        "Turns a region's image coordinates into feature map cells: 1 over the net's stride so far, such as "
        "0.0625."
    ),
]


class ROIPoolingParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    pooled_h: Annotated[
        UInt,
        Description("Rows of bins that each region is max-pooled into, whatever its size."),
        AtLeast(1),
        Usual(1, 14),
    ] = 0
    pooled_w: Annotated[
        UInt,
        Description("Columns of bins that each region is max-pooled into, whatever its size."),
        AtLeast(1),
        Usual(1, 14),
    ] = 0
    spatial_scale: Annotated[_SpatialScale, Usual(0.015625, 1, Scale.BINARY)] = 1.0


class PSROIPoolingParameter(Parameter, frozen=True, kw_only=True):
    """R-FCN's position-sensitive pooling: each bin of a region averages channels of its own."""

    known_to: ClassVar = FORKS

    output_dim: Annotated[
        int,
        Description("Channels in the output. The input must have output_dim × group_size² of them."),
        AtLeast(1),
        Required(FORKS),
    ] = 0
    group_size: Annotated[
        int,
        Description("The side of the square grid of bins that each region is divided into."),
        AtLeast(1),
        Required(FORKS),
    ] = 0
    spatial_scale: Annotated[_SpatialScale, Required(FORKS), Usual(0.015625, 1, Scale.BINARY)] = 0.0
