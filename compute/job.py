"""What to run, and what a run gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from compute.arrays import Array
from compute.device import Device
from compute.errors import require_type
from compute.weights.stored import Weights
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot
from params.wording import counted, listed


@dataclass(frozen=True)
class Job:
    """A net with the inputs and weights to run it on. A `Runner` runs it."""

    snapshot: Snapshot  # its state gives the phase
    # Host arrays by blob name, of any numeric type; their shapes override the net's. Each stands for the
    # first top of that name, so a blob in mid-net can be fed too. A data layer's tops must be fed.
    inputs: Mapping[str, ArrayLike] = field(default_factory=dict)
    weights: Weights | None = None  # whatever it lacks is generated, and the result says so
    seed: int = 0  # for generated weights, Dropout, STOCHASTIC pooling and DummyData
    generate_misfits: bool = False  # generate weights where the stored ones do not fit, rather than refuse
    extras: bool = False  # also keep inner values, such as an LSTM's gates
    progress: Callable[[int, int], None] | None = None  # gets the layers done and the layers to do
    cancelled: Callable[[], bool] | None = None  # once it is true, the run raises Cancelled

    def __post_init__(self) -> None:
        require_type("The net", self.snapshot, Snapshot, "Open one with netwright.open(path).")
        require_type("inputs", self.inputs, Mapping, 'Name the blob of each array: {"data": array}.')
        if self.weights is not None:
            require_type("weights", self.weights, Weights, "Read a file with load_weights(path).")

    def __repr__(self) -> str:
        weights = self.weights or "generated weights"
        layers = counted(len(self.snapshot.layers), "layer")
        return f"<Job: {layers}, inputs: {listed(self.inputs) or 'none'}, {weights}>"


@dataclass(slots=True)
class LayerResult:
    """What one layer read and computed.

    Its tensors are on `device` and shared with the cache, so never write to them. `device.to_host` gives a
    NumPy array.
    """

    snapshot: Snapshot  # the job's, seen with the shapes of its inputs
    index: int
    device: Device
    outcome: LayerInference  # for the bottoms that it really had
    bottoms: Sequence[Array]
    tops: Sequence[Array | None]  # None only for a data layer's top that was not fed
    weights: Sequence[Array]
    extras: Mapping[str, Array]
    generated: bool  # some of this layer's own weights come from fillers or are random
    # The indices of all such layers that this result depends on, itself included, in order.
    generated_layers: Callable[[], list[int]]

    @property
    def layer(self) -> Layer:
        return self.snapshot.layers[self.index]

    def __repr__(self) -> str:
        pairs = zip(self.layer.tops, self.tops, strict=True)
        tops = listed(f"{name} {format_shape(top.shape)}" for name, top in pairs if top is not None)
        return f"<LayerResult of {self.layer.name} on {self.device.name}: {tops or 'no tops'}>"
