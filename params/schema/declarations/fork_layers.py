"""Small layers that stand in the middle of the nets of several forks."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice
from params.schema.declarations.engine import EngineParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.dialect import FORKS
from params.schema.markers import AtLeast, Between, Description, UInt, Unset, Usual
from params.schema.parameter import Parameter


class BNMode(Choice):
    LEARN = 0, "Normalise by each batch's own mean and variance, in testing too."
    INFERENCE = 1, "Only scale and shift: the statistics have been worked into those two blobs."


class BNParameter(EngineParameter, frozen=True, kw_only=True):
    """Two layers share the name BN. SegNet's has two blobs; PSPNet's also stores means and variances."""

    known_to: ClassVar = FORKS

    bn_mode: Annotated[BNMode, Description("Whether SegNet's layer measures each batch.")] = BNMode.LEARN
    scale_filler: Annotated[
        FillerParameter | None, Description("How the scale starts out in SegNet's layer.")
    ] = None
    shift_filler: Annotated[
        FillerParameter | None, Description("How the shift starts out in SegNet's layer.")
    ] = None
    slope_filler: Annotated[
        FillerParameter | None, Description("How the scale starts out in PSPNet's layer.")
    ] = None
    bias_filler: Annotated[
        FillerParameter | None, Description("How the shift starts out in PSPNet's layer.")
    ] = None
    momentum: Annotated[
        float | None,
        Description("How much of PSPNet's stored statistics survives each training step."),
        Between(0, 1),
        Unset(0.9),
    ] = None
    eps: Annotated[
        float, Description("Added to the variance under the square root, in PSPNet's layer."), AtLeast(0)
    ] = 1e-5
    frozen: Annotated[
        bool | None,
        Description("PSPNet's layer uses its stored statistics in training too, and learns nothing."),
        Unset(False),
    ] = None


class ReorgParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    stride: Annotated[
        UInt,
        Description("Height and width are divided by this, and the channels multiplied by its square."),
        AtLeast(1),
        Usual(1, 4),
    ] = 0
    reverse: Annotated[
        bool, Description("Go the other way: to fewer channels, and a larger height and width.")
    ] = False


class ReverseParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    axis: Annotated[
        tuple[int, ...], Description("An axis whose order is reversed. Repeat the key for more."), Unset(0)
    ] = ()


class FlipParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    flip_width: Annotated[bool, Description("Swap left and right, as a mirror does.")] = True
    flip_height: Annotated[bool, Description("Swap the top and the bottom of each channel.")] = False
