"""What a layer type says so that a chain of layers can be computed in one pass.

A chain may start with a convolution. Each layer after that does one `Stage` of an epilogue, in their order.
The numbers of a stage are read off the layer's own forward function, so its formula is written only there.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import TypeVar

from compute.forward_context import ForwardContext
from compute.kernels.operations import Windows


class Stage(IntEnum):
    CONVOLVE = 0  # its first blob holds the filters, and a second one the biases
    AFFINE = 1  # it scales and shifts each channel; several may follow one another
    ADD = 2  # it adds its two bottoms, which have one shape
    RECTIFY = 3  # it multiplies negative values by a slope for each channel, and may cap the result


# Each gets a context without bottoms or weights, whose shapes are all known.
StageRule = Callable[[ForwardContext], Stage | Windows | None]
STAGE_RULES: dict[str, StageRule] = {}
_Rule = TypeVar("_Rule", bound=StageRule)


def fusable(*type_names: str) -> Callable[[_Rule], _Rule]:
    """Register the function that says which stage a layer of these types is, with its settings and shapes.

    It gives None if the layer is none of them. For a convolution it gives the `Windows`.
    """

    def register(rule: _Rule) -> _Rule:
        STAGE_RULES.update(dict.fromkeys(type_names, rule))
        return rule

    return register
