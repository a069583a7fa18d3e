"""Layers whose weights connect everything to everything."""

from __future__ import annotations

from typing import Annotated

from params.schema.choice import Choice, naming
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.filler import BiasFiller, WeightFiller
from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    AtLeast,
    Description,
    Double,
    InMyCaffe,
    Only,
    Scale,
    UInt,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter


class InnerProductParameter(Parameter, frozen=True, kw_only=True):
    num_output: Annotated[
        UInt,
        Description(
            "Values produced for each item; in a classifier's last layer, the number of classes. "
            "Stored weights fit one size only."
        ),
        AtLeast(1),
        Usual(1, 4096, Scale.BINARY),
    ] = 0
    bias_term: Annotated[
        bool, Description("Add a learned offset to each output. It is not needed before a BatchNorm.")
    ] = True
    weight_filler: WeightFiller = None
    bias_filler: Annotated[BiasFiller, UsedWhen("bias_term", True)] = None
    axis: Annotated[
        int,
        Description(
            "This axis and all later ones are flattened into one input vector. Earlier axes are kept."
        ),
    ] = 1
    transpose: Annotated[
        bool,
        Description(
            "Store the weights as inputs × outputs instead of outputs × inputs, as tied weights need. "
            "The top's shape is the same."
        ),
    ] = False
    min_top_axes: Annotated[
        int,
        Description("Axes of size 1 are appended to the top until it has this many. −1 appends none."),
        Only(MYCAFFE),
    ] = -1
    enable_noise: Annotated[
        bool,
        Description(
            "Perturb weights and biases with noise of a learned strength, as NoisyNet does. "
            "This adds learned blobs."
        ),
        Only(MYCAFFE),
    ] = False
    sigma_init: Annotated[
        Double,
        Description(
            "The noise's initial strength, before it is divided by the square root of the layer's width. It "
            "needs enable_noise."
        ),
        Only(MYCAFFE),
        Usual(0.001, 1, Scale.LOG),
        UsedWhen("enable_noise", True),
    ] = 0.017
    bias_grad_scale: Annotated[
        Double,
        Description("Multiplies the gradient of the biases, and leaves that of the weights alone."),
        Only(MYCAFFE),
    ] = 1.0
    output_contains_predictions: Annotated[
        bool,
        Description(
            "Tag the top as the net's predictions, so that MyCaffe's tools can find it. No value changes."
        ),
        Only(MYCAFFE),
    ] = False


@naming(mycaffe="COMPUTE_TYPE", fallback="FAST")
class ComputeType(Choice):
    ACCUMULATE = (
        0,
        "Sum the gradients the slower, more exact way. MyCaffe saves this as 0, which it reads back as FAST.",
    )
    FAST = 1, "Sum the gradients the quicker way, at some cost in precision."


class EmbedParameter(Parameter, frozen=True, kw_only=True):
    num_output: Annotated[
        UInt,
        Description("The length of the learned vector that each index is turned into."),
        AtLeast(1),
        Usual(1, 4096, Scale.BINARY),
    ] = 0
    input_dim: Annotated[
        UInt,
        Description(
            "The size of the vocabulary. Every input must be a whole number from 0 to one less than this."
        ),
        AtLeast(1),
        Usual(10, 100000, Scale.LOG),
    ] = 0
    bias_term: Annotated[
        bool,
        Description(
            "Add one learned offset vector to whichever row is looked up. Most other frameworks have none."
        ),
    ] = True
    weight_filler: WeightFiller = None
    bias_filler: Annotated[BiasFiller, UsedWhen("bias_term", True)] = None
    backward_compute_type: Annotated[
        ComputeType,
        Description(
            "Trades speed for precision when gradients are gathered into the table. "
            "The forward pass is the same."
        ),
        Only(MYCAFFE),
    ] = ComputeType.FAST


class ParameterParameter(Parameter, frozen=True, kw_only=True):
    shape: Annotated[
        BlobShape | None,
        Description("The size of the learned blob that the layer gives out as its top. It starts as zeros."),
        InMyCaffe(default=BlobShape()),
    ] = None
