"""What to run, and what a run gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from compute.arrays import Array
from compute.device import Device
from compute.weights.stored import Weights
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.snapshot import Snapshot


@dataclass(frozen=True)
class Job:
    snapshot: Snapshot  # its state gives the phase
    # Host arrays by blob name, of any numeric type; their shapes override the net's. Each stands for the
    # first top of that name, so a blob in mid-net can be fed too. `plan.needed_inputs` lists those required.
    inputs: Mapping[str, ArrayLike] = field(default_factory=dict)
    weights: Weights | None = None  # whatever it lacks is generated, and the result says so
    seed: int = 0  # for generated weights, Dropout, STOCHASTIC pooling and DummyData
    generate_misfits: bool = False  # generate weights where the stored ones do not fit, rather than refuse
    extras: bool = False  # also keep inner values, such as an LSTM's gates
    progress: Callable[[int, int], None] | None = None  # gets the layers done and the layers to do
    cancelled: Callable[[], bool] | None = None  # once it is true, the run raises Cancelled


@dataclass(frozen=True)
class LayerResult:
    """Its tensors lie on `device` and are shared with the cache: slice them, `to_host`, and never write."""

    snapshot: Snapshot  # the job's, seen with the shapes of its inputs
    index: int
    device: Device
    outcome: LayerInference  # for the bottoms that it really had
    bottoms: Sequence[Array]
    tops: Sequence[Array | None]  # None only for a data layer's top that was not fed
    weights: Sequence[Array]
    extras: Mapping[str, Array]
    generated: bool  # some of this layer's own weights come from fillers or are random
    # The indices of all such layers that this result rests on, itself included, in order.
    generated_layers: Callable[[], list[int]]

    @property
    def layer(self) -> Layer:
        return self.snapshot.layers[self.index]
