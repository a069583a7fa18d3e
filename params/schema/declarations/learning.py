"""How a layer's weights are trained and shared."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice
from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    AtLeast,
    Between,
    Description,
    Double,
    Int64,
    NeverUsed,
    OneOf,
    Real,
    Required,
    Scale,
    Step,
    UInt,
    Unset,
    UnusedWhen,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter


class DimCheckMode(Choice):
    STRICT = 0, "Blobs that share weights must agree on every axis."
    PERMISSIVE = 1, "Blobs that share weights need only hold equally many values."


class ParamSpec(Parameter, frozen=True, kw_only=True):
    """Settings for one learned blob. A layer's first is for its weights, its second for its biases."""

    lr_mult: Annotated[
        Real | None,
        Description("Multiplies the solver's learning rate for this blob. 0 freezes it; biases often get 2."),
        Unset(1.0),
        Usual(0, 10),
        Step(0.1),
    ] = None
    decay_mult: Annotated[
        Real | None,
        Description("Multiplies the solver's weight_decay for this blob. Biases often get 0."),
        Unset(1.0),
        Usual(0, 2),
        Step(0.1),
        UnusedWhen("lr_mult", 0),
    ] = None
    name: Annotated[
        str, Description("Blobs that are given the same name, in any layers, are one set of weights.")
    ] = ""
    share_mode: Annotated[
        DimCheckMode,
        Description("How closely this blob's shape must match the one whose name it shares."),
        UsedWhen("name"),
    ] = DimCheckMode.STRICT


class WeightAdapterType(Choice):
    none = 0, "No adapter: the layer's weights are used as they are."
    lora = 1, "Low-rank adaptation: the product of two thin learned matrices is added to the weights."


class WeightAdapterParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    type: Annotated[
        str,
        Description("How the small trainable correction to the layer's weights is formed."),
        OneOf(WeightAdapterType),
        Required(MYCAFFE),
    ] = "lora"
    enabled: Annotated[
        bool, Description("Attach the adapter to this layer. The net's enable_lora must be on as well.")
    ] = False
    rank: Annotated[
        UInt,
        Description(
            "The inner size of the two thin matrices. A higher rank can learn more and has more weights."
        ),
        AtLeast(1),
        Usual(1, 128, Scale.BINARY),
        UsedWhen("enabled", True),
    ] = 4
    alpha: Annotated[
        Double,
        Description("The strength of the correction, which is multiplied by alpha / rank."),
        Usual(0.1, 100, Scale.LOG),
        UsedWhen("enabled", True),
    ] = 1.0
    dropout_ratio: Annotated[
        Double,
        Description("The share of values dropped inside the adapter in training; 0 drops none."),
        Between(0, 1),
        UsedWhen("enabled", True),
    ] = 0.0
    name: Annotated[str, Description("A label for the adapter. It has no effect on the result.")] = ""
    param: Annotated[
        tuple[ParamSpec, ...],
        Description("How each of the adapter's own matrices is trained, in order."),
    ] = ()
    shared_index: Annotated[
        Int64,
        Description(
            "Meant to let adapters share memory, with −1 for none. "
            "MyCaffe stores it, but no layer looks at it."
        ),
        NeverUsed(),
    ] = -1
