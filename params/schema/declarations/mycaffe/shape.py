"""Layers that rearrange or re-encode values."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.dialect import FORKS, MYCAFFE
from params.schema.markers import AtLeast, Category, Description, Double, InMyCaffe, NeverUsed, UInt
from params.schema.parameter import Parameter

_FEATURES = Category("Part of each step")


class TransposeParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    dim: Annotated[
        tuple[int, ...],
        Description(
            "For each axis of the top in turn, the bottom's axis that it comes from. 0, 2, 3, 1 brings the "
            "channels last."
        ),
    ] = ()


class SqueezeParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    dim: Annotated[
        tuple[int, ...],
        Description(
            "An axis of size 1 to remove (Squeeze) or insert (Unsqueeze); repeat the key for more. Given "
            "none, Squeeze removes all such axes."
        ),
    ] = ()


class GatherParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    axis: Annotated[
        int, Description("The axis that the indices in the second bottom pick along; −1 is the last.")
    ] = 0


class OneHotParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    num_output: Annotated[
        UInt,
        Description("How many equal ranges lie between min and max, and so the length of each vector."),
        AtLeast(1),
    ] = 16
    min: Annotated[Double, Description("Where the first range begins.")] = -1.0
    max: Annotated[Double, Description("Where the last range ends. Keep it above min.")] = 1.0
    axis: Annotated[
        int,
        Description(
            "The axis that grows to hold the vector. In the bottom, it and all later axes must have size 1."
        ),
    ] = 2
    min_axes: Annotated[
        int, Description("The top is padded with trailing axes of size 1 until it has this many.")
    ] = 4


class GramParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    axis: Annotated[
        int,
        Description(
            "Products are summed over this axis and all later ones. At 2, an N×C×H×W bottom gives an N×C×C "
            "top."
        ),
    ] = 2
    alpha: Annotated[
        Double,
        Description(
            "Scales the products as they are summed, which can keep large maps from overflowing. It must be "
            "above 0."
        ),
    ] = 1.0
    beta: Annotated[Double, Description("Scales the finished matrix. It must be above 0.")] = 1.0
    disable_scaling_on_gradient: Annotated[
        bool,
        Description("Leave the gradient unscaled, instead of dividing the forward pass's scaling out of it."),
    ] = False


class MergeParameter(Parameter, frozen=True, kw_only=True):
    """Blobs are steps × streams × features. Keys ending in 1 and 2 are for the two bottoms."""

    known_to: ClassVar = MYCAFFE

    copy_count: Annotated[
        int, Description("How many streams (axis 1) are copied, usually the batch size."), AtLeast(1)
    ] = 0
    copy_dim1: Annotated[int, Description("How many steps are taken from the first bottom."), AtLeast(1)] = 0
    src_start_idx1: Annotated[
        int, Description("The first step taken from the first bottom; −1 is its last.")
    ] = 0
    dst_start_idx1: Annotated[
        int, Description("The step of the top at which the first bottom's run begins.")
    ] = 0
    copy_dim2: Annotated[int, Description("How many steps are taken from the second bottom."), AtLeast(1)] = 0
    src_start_idx2: Annotated[
        int, Description("The first step taken from the second bottom; −1 is its last.")
    ] = 0
    dst_start_idx2: Annotated[
        int,
        Description(
            "The step of the top at which the second bottom's run begins, usually just after the first's."
        ),
    ] = 0
    spatialdim_copy_count: Annotated[
        int, Description("How many features of each step are copied; −1 takes them all."), _FEATURES
    ] = -1
    dst_spatialdim: Annotated[
        int,
        Description(
            "The number of features per step in the top, where it is to differ from the bottoms'. Those not "
            "copied into are zero."
        ),
        _FEATURES,
    ] = 0
    src_spatialdim_start_idx1: Annotated[
        int,
        Description(
            "The first feature taken from each step. MyCaffe uses it for both bottoms, and loses it on "
            "saving."
        ),
        _FEATURES,
        InMyCaffe(miswritten="src_spatialdim_idx1"),
    ] = 0
    dst_spatialdim_start_idx1: Annotated[
        int,
        Description(
            "Where within a step of the top the features land. MyCaffe uses it for both bottoms, and loses "
            "it on saving."
        ),
        _FEATURES,
        InMyCaffe(miswritten="dst_spatialdim_idx1"),
    ] = 0
    src_spatialdim_start_idx2: Annotated[
        int,
        Description(
            "Meant as the first feature taken from the second bottom, but the layer uses "
            "src_spatialdim_start_idx1 instead."
        ),
        _FEATURES,
        InMyCaffe(miswritten="src_spatialdim_idx2"),
        NeverUsed(),
    ] = 0
    dst_spatialdim_start_idx2: Annotated[
        int,
        Description(
            "Meant as the place where the second bottom's features land, but the layer uses "
            "dst_spatialdim_start_idx1 instead."
        ),
        _FEATURES,
        InMyCaffe(miswritten="dst_spatialdim_idx2"),
        NeverUsed(),
    ] = 0
