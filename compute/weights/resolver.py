"""Where each learned blob's values come from: the weights file, the net's own text, or a filler."""

from functools import cached_property
from math import prod

from msgspec import Struct

from compute.arrays import HostArray
from compute.errors import ComputeError
from compute.seeds import generator
from compute.weights.default_fillers import default_filler
from compute.weights.fillers import fill
from compute.weights.matching import matched_blobs, shape_mismatch, shared_names
from compute.weights.stored import StoredBlob, Weights, stored_blob
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.schema.declarations.filler import FillerParameter
from params.schema.dialect import Dialect


class FillerSpec(Struct, frozen=True):
    """How to generate a blob. Equal specs give equal values."""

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
    """Decides where each learned blob of a net comes from, without reading or generating any values."""

    def __init__(
        self, snapshot: Snapshot, weights: Weights | None, seed: int, generate_misfits: bool
    ) -> None:
        self._snapshot = snapshot
        # For a layer's index, the blobs that the weights file has, whether or not they fit.
        self.matched = (matched_blobs(snapshot, weights) if weights else {}).get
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
        """Layers that share a blob use the last stored copy of it, or else the first layer's filler."""
        if (shared := self._shared_sources.get(name, own)) is not own and _size(shared) != _size(own):
            raise ComputeError(f"the layers that share {name} need blobs of different sizes")
        return shared

    @cached_property
    def _shared_sources(self) -> dict[str, WeightSource]:
        shared: dict[str, WeightSource] = {}
        for index in self._snapshot.contents.layer_index.sharing_blobs:
            if (outcome := self._snapshot.outcomes[index]) is None:
                continue
            try:
                sources = self._own_sources(index, outcome)
            except ComputeError:
                continue  # raised again when that layer runs
            names = shared_names(self._snapshot.layers[index], len(sources))
            for name, source in zip(names, sources, strict=True):
                if name not in shared or isinstance(source, StoredBlob):
                    shared[name] = source
        return shared

    def _own_sources(self, index: int, outcome: LayerInference) -> tuple[WeightSource, ...]:
        layer, wanted = self._snapshot.layers[index], outcome.weights or ()
        matched = self.matched(index)
        stored = _written_blobs(layer) if matched is None else matched
        if layer.traits.loads_any_size and len(stored) == len(wanted):
            return stored
        if stored or matched is not None:
            if not (reason := shape_mismatch(stored, wanted, self._snapshot.dialect)):
                return stored
            if not self._generate_misfits:
                raise ComputeError(reason)
        specs = []
        for slot, (size, filler) in enumerate(zip(wanted, outcome.fillers, strict=True)):
            if (shape := known(size)) is None:
                raise ComputeError("the size of its weights is not known")
            filler = filler or default_filler(self._snapshot, index, slot, shape)
            specs.append(FillerSpec(filler, shape, self._snapshot.dialect, self._seed, layer.name, slot))
        return tuple(specs)


def _written_blobs(layer: Layer) -> tuple[StoredBlob, ...]:
    """The blobs whose values are written in the prototxt itself."""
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
