"""MyCaffe's switch for blocks that Caffe turns on by their presence."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    Description,
    InMyCaffe,
    Only,
    Unset,
)
from params.schema.parameter import Parameter


class OptionalParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    active: Annotated[
        bool,
        Description(
            "Whether the enclosing block takes effect. While false, its other settings are kept but unused."
        ),
    ] = False


ON = OptionalParameter(active=True)
OFF = OptionalParameter()

OffUnlessSwitched = Annotated[
    OptionalParameter | None,
    Description(
        "MyCaffe ignores this block unless it holds option { active: true }. In Caffe its presence is enough."
    ),
    Only(MYCAFFE),
]
OnUnlessSwitched = Annotated[
    OptionalParameter | None,
    Description("A block that is present takes effect, unless it holds option { active: false }."),
    InMyCaffe(default=ON),
]
Active = Annotated[
    bool | None,
    Description(
        "Switches this block on or off, and overrides option. With neither, MyCaffe ignores the block."
    ),
    Unset(False),
    Only(MYCAFFE),
]
