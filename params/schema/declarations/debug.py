"""MyCaffe's Debug layer."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.dialect import MYCAFFE
from params.schema.markers import AtLeast, Description, Scale, Usual
from params.schema.parameter import Parameter


class DebugParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    max_stored_batches: Annotated[
        int,
        Description(
            "Slots in the ring of data and label copies kept for outside viewers; the oldest is overwritten. "
            "All slots are allocated at set-up, so memory grows in proportion."
        ),
        AtLeast(1),
        Usual(1, 10000, Scale.LOG),
    ] = 1000
    item_index: Annotated[
        int,
        Description(
            "If 0 or more, a pass stores this one item only. At −1 it fills as many slots as the label's "
            "height."
        ),
        AtLeast(-1),
    ] = -1
