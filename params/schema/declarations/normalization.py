"""Layers that standardise, scale or shift their input."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.declarations.engine import Engine, EngineParameter, MyCaffeEngine
from params.schema.declarations.filler import FillerParameter
from params.schema.dialect import FORKS, MYCAFFE, Dialect
from params.schema.markers import (
    AtLeast,
    Between,
    Description,
    InMyCaffe,
    Only,
    Real,
    Scale,
    Step,
    Unset,
    UnusedWhen,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_ONES = FillerParameter(value=1.0)


class BatchNormParameter(EngineParameter, frozen=True, kw_only=True):
    use_global_stats: Annotated[
        bool | None,
        Description(
            "True uses the stored mean and variance; false measures each batch. "
            "Left out, it is true in TEST and false in TRAIN."
        ),
    ] = None
    moving_average_fraction: Annotated[
        Real,
        Description(
            "How much of the stored statistics survives each training step. "
            "Nearer 1 is steadier, and slower to follow a change."
        ),
        Between(0, 1),
        Step(0.001),
        Usual(0.9, 0.999),
        UnusedWhen("use_global_stats", True),
    ] = 0.999
    eps: Annotated[
        Real,
        Description(
            "Added to the variance under the square root, so that a flat channel is not divided by zero. "
            "Match it when porting weights."
        ),
        AtLeast(0),
        Usual(1e-12, 0.01, Scale.LOG),
    ] = 1e-5
    scale_bias: Annotated[
        bool,
        Description(
            "Also learn a scale and a shift, for which Caffe needs a Scale layer. It comes from NVIDIA's "
            "fork; in MyCaffe it works on cuDNN only."
        ),
        Only(FORKS | MYCAFFE),
    ] = False
    scale_filler: Annotated[
        FillerParameter | None,
        Description("How the learned scale starts out. MyCaffe reads it only beside a scale_bias key."),
        Only(FORKS | MYCAFFE),
        UsedWhen("scale_bias", dialects=MYCAFFE),
    ] = None
    bias_filler: Annotated[
        FillerParameter | None,
        Description("How the learned shift starts out. MyCaffe reads it only beside a scale_bias key."),
        Only(FORKS | MYCAFFE),
        UsedWhen("scale_bias", dialects=MYCAFFE),
    ] = None
    engine: MyCaffeEngine = Engine.DEFAULT

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        return "" if dialect is Dialect.MYCAFFE else "Caffe has no cuDNN code for BatchNorm"


class BiasParameter(Parameter, frozen=True, kw_only=True):
    axis: Annotated[
        int,
        Description(
            "The input axis that the bias's first axis lines up with. "
            "The bias is repeated over all axes that it does not cover."
        ),
    ] = 1
    num_axes: Annotated[
        int,
        Description(
            "How many axes a learned bias covers: 0 is a single number, −1 all from axis on. "
            "Unused with a second bottom."
        ),
        AtLeast(-1),
    ] = 1
    filler: Annotated[
        FillerParameter | None,
        Description("How a learned bias starts out; without one, as zeros. Unused with a second bottom."),
    ] = None


class ScaleParameter(BiasParameter, frozen=True, kw_only=True):
    bias_term: Annotated[
        bool,
        Description(
            "Also learn an offset to add after multiplying. After a BatchNorm this is usually wanted."
        ),
    ] = False
    axis: Annotated[
        int,
        Description(
            "The input axis that the factors' first axis lines up with. "
            "They are repeated over all axes that they do not cover."
        ),
        InMyCaffe(ignored=True),
    ] = 1
    num_axes: Annotated[
        int,
        Description(
            "How many axes learned factors cover: 0 is a single number, −1 all from axis on. "
            "Unused with a second bottom."
        ),
        AtLeast(-1),
        InMyCaffe(ignored=True),
    ] = 1
    filler: Annotated[
        FillerParameter | None,
        Description(
            "How learned factors start out; without one, as ones, which change nothing. "
            "Unused with a second bottom."
        ),
        Unset(_ONES),
        InMyCaffe(ignored=True),
    ] = None
    bias_filler: Annotated[
        FillerParameter | None,
        Description("How the offset that bias_term adds starts out; without one, as zeros."),
        UsedWhen("bias_term", True),
    ] = None


class MVNParameter(Parameter, frozen=True, kw_only=True):
    normalize_variance: Annotated[
        bool,
        Description(
            "Divide by the standard deviation after subtracting the mean. False only centres the values."
        ),
    ] = True
    across_channels: Annotated[
        bool,
        Description(
            "Measure each item as a whole, like layer normalisation, instead of each of its channels apart."
        ),
    ] = False
    eps: Annotated[
        Real,
        Description(
            "Guards against dividing by zero. "
            "It is added to the standard deviation, where most frameworks add it to the variance."
        ),
        AtLeast(0),
        Usual(1e-12, 0.01, Scale.LOG),
        UsedWhen("normalize_variance", True),
    ] = 1e-9


class NormalizeParameter(Parameter, frozen=True, kw_only=True):
    """SSD's L2 normalisation, followed by a learned scale."""

    known_to: ClassVar = FORKS | MYCAFFE
    mycaffe_name: ClassVar = "Normalization2Parameter"

    across_spatial: Annotated[
        bool,
        Description(
            "True takes one L2 norm over each whole item. "
            "False takes one for each pixel, over its channels, as SSD does."
        ),
    ] = True
    scale_filler: Annotated[
        FillerParameter | None,
        Description("How the learned scale starts out; without one, as 1. SSD starts conv4_3 at 20."),
        Unset(_ONES),
        InMyCaffe(default=_ONES),
    ] = None
    channel_shared: Annotated[
        bool, Description("Learn one scale for the whole layer instead of one for each channel.")
    ] = True
    eps: Annotated[
        float,
        Description(
            "Added to the sum of squares under the root, so that an input of zeros is not divided by zero."
        ),
        AtLeast(0),
        InMyCaffe(miswritten="esp"),
        Usual(1e-12, 0.01, Scale.LOG),
    ] = 1e-10
