"""Local response normalisation."""

from __future__ import annotations

from typing import Annotated

from params.schema.choice import Choice
from params.schema.declarations.engine import EngineParameter
from params.schema.dialect import Dialect
from params.schema.markers import AtLeast, Description, InMyCaffe, Real, Scale, Step, UInt, UsedWhen, Usual

CUDNN_LARGEST_SIZE = 16
_CUDNN_SMALLEST_K = 1e-5
_CUDNN_SMALLEST_BETA = 0.01


class NormRegion(Choice):
    ACROSS_CHANNELS = 0, "Compare each value with the same pixel in local_size neighbouring channels."
    WITHIN_CHANNEL = 1, "Compare each value with a local_size × local_size square of its own channel."


class LRNParameter(EngineParameter, frozen=True, kw_only=True):
    """y = x · (k + alpha/n · Σx²)^−beta, over the n cells around x."""

    local_size: Annotated[
        UInt,
        Description(
            "How many channels are summed, or the side of the square within a channel. It must be odd."
        ),
        AtLeast(1),
        Step(2),
        Usual(1, 15),
    ] = 5
    alpha: Annotated[
        Real,
        Description(
            "How strongly large neighbours damp a value. It is divided by the number of cells summed, "
            "which TensorFlow's alpha is not."
        ),
        InMyCaffe(default=0.0001),
        Usual(1e-06, 10, Scale.LOG),
    ] = 1.0
    beta: Annotated[
        Real,
        Description("The power to which the divisor is raised: 0 changes nothing, and more damps harder."),
        Usual(0, 2),
        Step(0.05),
    ] = 0.75
    k: Annotated[
        Real,
        Description(
            "The constant that the scaled sum of squares is added to, which keeps the divisor above zero. "
            "Within a channel it is unused and 1 stands in its place."
        ),
        InMyCaffe(default=2.0),
        Usual(0.1, 4),
        Step(0.1),
        UsedWhen("norm_region", NormRegion.ACROSS_CHANNELS),
    ] = 1.0
    norm_region: Annotated[
        NormRegion, Description("Whether a value's neighbours lie in nearby channels or at nearby pixels.")
    ] = NormRegion.ACROSS_CHANNELS

    def broken_cudnn_limit(self) -> tuple[str, str] | None:
        """The first field that is outside what cuDNN accepts, and the limit."""
        if self.local_size > CUDNN_LARGEST_SIZE:
            return "local_size", f"cuDNN needs a local_size of at most {CUDNN_LARGEST_SIZE}"
        if self.k < _CUDNN_SMALLEST_K:
            return "k", f"cuDNN needs a k of at least {_CUDNN_SMALLEST_K:g}"
        if self.beta < _CUDNN_SMALLEST_BETA:
            return "beta", f"cuDNN needs a beta of at least {_CUDNN_SMALLEST_BETA:g}"
        return None

    def cudnn_refusal(self) -> str:
        limit = self.broken_cudnn_limit()
        return limit[1] if limit else ""

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        within = self.norm_region is NormRegion.WITHIN_CHANNEL
        if dialect is Dialect.MYCAFFE:
            return "MyCaffe gives no WITHIN_CHANNEL normalisation to cuDNN" if within else ""
        limit = self.broken_cudnn_limit()
        # Caffe falls back for this one limit and fails on the others. MyCaffe fails on all.
        if limit and limit[0] == "local_size" and not within:
            return limit[1]
        return ""
