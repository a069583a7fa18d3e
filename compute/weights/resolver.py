"""Where each learned blob's values come from: the weights file, the net's own text, or a filler."""

from functools import cached_property
from math import prod, sqrt

from msgspec import Struct

from compute.arrays import HostArray
from compute.errors import ComputeError
from compute.seeds import generator
from compute.weights.fillers import fill
from compute.weights.matching import matched_blobs, misfit, shared_names
from compute.weights.stored import StoredBlob, Weights, stored_blob
from params.net.geometry import convolution_axes
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.schema.declarations.dense import InnerProductParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.kernel import ConvolutionParameter
from params.schema.declarations.recurrent import RecurrentParameter
from params.schema.dialect import Dialect

_ZEROS, _ONES = FillerParameter(), FillerParameter(value=1.0)
_SCALE_KEEPERS = ("BatchNorm", "Scale", "Bias", "Dropout")
# The variance that weights need, by what follows them. A rectifier takes half of it away, and a residual
# sum must gain little in each block, or fifty blocks would multiply the signal by millions.
_GAINS = {"ReLU": 2.0, "ReLU6": 2.0, "PReLU": 2.0, "Eltwise": 0.2}


class FillerSpec(Struct, frozen=True):
    """How to generate a blob. Equal recipes give equal values."""

    filler: FillerParameter
    shape: tuple[int, ...]
    dialect: Dialect
    seed: int
    layer_name: str
    slot: int

    def make(self) -> HostArray:
        return fill(self.filler, self.shape, generator(self.seed, self.layer_name, self.slot), self.dialect)


WeightSource = StoredBlob | FillerSpec


class WeightResolver:
    """The sources of one net's learned blobs. It touches no values."""

    def __init__(
        self, snapshot: Snapshot, weights: Weights | None, seed: int, generate_misfits: bool
    ) -> None:
        self._snapshot = snapshot
        self._matched = matched_blobs(snapshot, weights) if weights else {}
        self._seed = seed
        self._generate_misfits = generate_misfits

    def sources(self, index: int, outcome: LayerInference) -> tuple[WeightSource, ...]:
        """Raises ComputeError where stored blobs do not fit."""
        own = self._own_sources(index, outcome)
        if not any(names := shared_names(self._snapshot.layers[index], len(own))):
            return own
        return tuple(
            self._shared(name, source) if name else source for name, source in zip(names, own, strict=True)
        )

    def _shared(self, name: str, own: WeightSource) -> WeightSource:
        """Sharers are one blob: the first makes it, and loading any of them overwrites it."""
        if (shared := self._shared_sources.get(name, own)) is not own and _size(shared) != _size(own):
            raise ComputeError(f"the layers that share {name} need blobs of different sizes")
        return shared

    @cached_property
    def _shared_sources(self) -> dict[str, WeightSource]:
        shared: dict[str, WeightSource] = {}
        for index, outcome in enumerate(self._snapshot.outcomes):
            if (
                outcome
                and outcome.weights
                and any(names := shared_names(self._snapshot.layers[index], len(outcome.weights)))
            ):
                try:
                    sources = self._own_sources(index, outcome)
                except ComputeError:
                    continue  # told when that layer runs
                for name, source in zip(names, sources, strict=True):
                    if name not in shared or isinstance(source, StoredBlob):
                        shared[name] = source
        return shared

    def _own_sources(self, index: int, outcome: LayerInference) -> tuple[WeightSource, ...]:
        layer, wanted = self._snapshot.layers[index], outcome.weights or ()
        stored = self._matched[index] if index in self._matched else _written_blobs(layer)
        if stored or index in self._matched:
            if not (reason := misfit(stored, wanted, self._snapshot.dialect)):
                return stored
            if not self._generate_misfits:
                raise ComputeError(reason)
        recipes = []
        for slot, (size, filler) in enumerate(zip(wanted, outcome.fillers, strict=True)):
            if (shape := known(size)) is None:
                raise ComputeError("the size of its weights is not known")
            filler = filler or self._stand_in(index, slot, shape)
            recipes.append(FillerSpec(filler, shape, self._snapshot.dialect, self._seed, layer.name, slot))
        return tuple(recipes)

    def _stand_in(self, index: int, slot: int, shape: tuple[int, ...]) -> FillerParameter:
        """For a blob without a filler, where Caffe's zeros would show nothing."""
        layer = self._snapshot.layers[index]
        if layer.type_name == "BatchNorm":
            return _ONES if slot in (1, 2) else _ZEROS  # a variance of 1, counted once
        if not (inputs := _inputs_per_output(layer, slot, shape)):
            return _ZEROS
        bound = sqrt(3 * self._gain(index) / inputs)
        return FillerParameter(type="uniform", min=-bound, max=bound)

    def _gain(self, index: int) -> float:
        while readers := self._snapshot.wiring.readers.get(index):
            index = readers[0][0]
            if (kind := self._snapshot.layers[index].type_name) not in _SCALE_KEEPERS:
                return _GAINS.get(kind, 1.0)
        return 1.0


def _inputs_per_output(layer: Layer, slot: int, shape: tuple[int, ...]) -> float:
    """How many products add up to one output; 0 for an offset."""
    kind = layer.type_name
    if kind in ("LSTM", "RNN"):
        return (
            shape[1] if len(shape) == 2 else layer.settings(RecurrentParameter).num_output * (len(shape) > 2)
        )
    if slot or kind in ("Bias", "Scale"):
        return 0
    if kind in ("Embed", "Parameter"):
        return 1
    if kind == "Deconvolution":
        settings = layer.settings(ConvolutionParameter)
        strides = prod(axis.stride for axis in convolution_axes(settings, len(shape) - 2))
        return shape[0] / settings.group * max(prod(shape[2:]) / strides, 1)
    return (
        shape[0]
        if kind == "InnerProduct" and layer.settings(InnerProductParameter).transpose
        else prod(shape[1:])
    )


def _written_blobs(layer: Layer) -> tuple[StoredBlob, ...]:
    """Those spelt out in the prototxt itself."""
    try:
        return tuple(
            stored_blob(
                (b.num, b.channels, b.height, b.width), b.shape.dim if b.shape else (), b.data, b.double_data
            )
            for b in layer.parameter.blobs
        )
    except ValueError as error:
        raise ComputeError(str(error)) from error


def _size(source: WeightSource) -> int:
    return source.values.size if isinstance(source, StoredBlob) else prod(source.shape)
