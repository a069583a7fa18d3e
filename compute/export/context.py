"""What an exporter sees of one layer, and the registry of exporters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from compute.arrays import HostArray
from compute.device import Device
from compute.errors import ComputeError
from compute.export.graph import Graph, Value
from compute.forward_context import FORWARDS, ForwardContext
from compute.registry import Hook
from params.net.layer import Layer, ParameterT
from params.net.shape_context import LayerInference
from params.net.shapes import known
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.layer_type import LayerType


@dataclass(frozen=True)
class ExportContext:
    """The argument of an exporter: one layer with its settings, and its bottoms and weights in the graph."""

    graph: Graph
    layer: Layer
    outcome: LayerInference
    bottoms: Sequence[Value]
    weights: Sequence[Value]
    phase: Phase

    @property
    def bottom(self) -> Value:
        return self.bottoms[0]

    @property
    def arrays(self) -> list[HostArray]:
        """The weights' values."""
        return [blob.array for blob in self.weights if blob.array is not None]

    @property
    def dialect(self) -> Dialect:
        return self.layer.schema.dialect

    @property
    def mycaffe(self) -> bool:
        return self.dialect is Dialect.MYCAFFE

    @property
    def training(self) -> bool:
        return self.layer.phase_in(self.phase) is Phase.TRAIN

    def settings(self, cls: type[ParameterT]) -> ParameterT:
        return self.layer.settings(cls)

    def top_shape(self, slot: int = 0) -> tuple[int, ...]:
        if (shape := known(self.outcome.tops[slot])) is None:
            self.refuse(f"the size of {self.layer.tops[slot]} depends on the data")
        return shape

    def as_forward(self, bottoms: Sequence[HostArray] = ()) -> ForwardContext:
        """The layer as its forward function sees it, on these bottoms or else on zeros."""
        bottoms = bottoms or [np.broadcast_to(np.float32(0), bottom.shape) for bottom in self.bottoms]
        return ForwardContext(
            self.layer, self.outcome, bottoms, self.arrays, device=Device(), phase=self.phase
        )

    def constant_tops(self, role: str) -> list[Value]:
        """The tops of a layer that reads only the shapes of its bottoms, from its forward function."""
        return [self.graph.constant(top, role) for top in FORWARDS[self.layer.type_name](self.as_forward())]

    def origins(self) -> NDArray[np.int64]:
        """For a layer that only moves values: where each cell of its top comes from.

        The bottoms' cells are numbered from 1 on, and 0 stands for a cell that stays 0.
        """
        firsts = accumulate((bottom.size for bottom in self.bottoms), initial=1)
        numbered = [
            np.arange(first, first + bottom.size, dtype=np.float32).reshape(bottom.shape)
            for first, bottom in zip(firsts, self.bottoms, strict=False)
        ]
        top = FORWARDS[self.layer.type_name](self.as_forward(numbered))[0]
        return np.asarray(top, np.int64).reshape(self.top_shape())

    def refuse(self, reason: str) -> NoReturn:
        """Raise ComputeError. The user sees `reason` after "Layer NAME cannot be exported: "."""
        raise ComputeError(reason)

    def refuse_random(self) -> NoReturn:
        self.refuse("in phase TRAIN it draws random numbers")


# Gives the layer's tops. Each is then reshaped as the type's shape rule says, where that knows its size.
exporter = Hook[Callable[[ExportContext], Sequence[Value]]]()
# For a type whose top has another form in ONNX: brings either form to one in which the two can be compared.
comparable_form = Hook[Callable[[HostArray], HostArray]]()
# For a type whose rounding errors grow with its size: what to add to the proof's relative tolerance.
extra_tolerance = Hook[Callable[[Sequence[HostArray]], float]]()


def reason_for_no_exporter(layer_type: LayerType) -> str:
    """Why a type is left out of an export on purpose; empty if it is not."""
    if layer_type.is_loss:
        return "it is a loss, which only training needs"
    if layer_type.is_metric:
        return "it measures accuracy, which only training needs"
    return ""
