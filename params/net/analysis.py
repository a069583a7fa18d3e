"""Shape inference through a whole net."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial
from heapq import heappop, heappush
from itertools import chain
from typing import Any, TypeVar

from msgspec.structs import replace

from params.net.alignment import aligned
from params.net.inference import infer
from params.net.layer import Layer
from params.net.parsed_net import ParsedNet
from params.net.read_only import ReadOnlyList
from params.net.shape_context import LayerInference, Lineage
from params.net.shapes import GivenShapes, Shape
from params.net.state import State
from params.net.wiring import Port, Wiring

T = TypeVar("T")
_MAX_CACHED_RESULTS = 50_000
_MAX_INCREMENTAL_LAYERS = 300  # beyond this many, visiting every layer is quicker than finding each
_MAX_IN_PLACE_CHAIN = 100


class Analysis:
    """A parsed net in one state (phase, level and stages): its wiring, and the shapes of every layer.

    `given` overrides the shapes of blobs by name. With the `previous` version's analysis, only the changed
    layers are inferred again, and then their readers for as long as shapes keep changing.
    """

    wiring: Wiring
    outcomes: list[LayerInference | None]  # by layer; None for one that is left out
    layers_with_findings: tuple[int, ...]

    def __init__(
        self, contents: ParsedNet, state: State, given: GivenShapes, previous: "Analysis | None" = None
    ) -> None:
        self.contents = contents
        self.layers = layers = contents.layers
        self.layer_index = contents.layer_index
        self.state = state
        self.given = given
        if previous and (previous.state != state or previous.contents.schema is not contents.schema):
            previous = None
        # Nets repeat themselves, and an edit leaves most layers with the bottoms that they had.
        self._cache: dict[Hashable, LayerInference] = {}
        if previous and len(previous._cache) < _MAX_CACHED_RESULTS:
            self._cache = previous._cache
        # The layers whose results depend on other layers than their own, and so are made afresh on each edit.
        self._reading_around: set[int] = set()
        self._last_with_findings: dict[Hashable, LayerInference] = {}
        # By function and by the identity of an outcome, which is kept so that no other can take it.
        self._results: dict[object, dict[int, tuple[LayerInference | None, Any]]] = {}
        if previous:
            self._results = previous._results.copy()
        alignment = aligned(previous.contents, contents) if previous else None
        if previous is None or alignment is None or alignment.is_sweeping:
            self.wiring = Wiring(enumerate(layers), state)
            self.outcomes = [None] * len(layers)
            candidates: Iterable[int] = self._infer_from(0)
        else:
            self.wiring, rewired = previous.wiring.rewired(alignment, self.layer_index, state)
            self.outcomes = alignment.carried(previous.outcomes)
            resized_blobs = (
                blob for blob in {*given, *previous.given} if given.get(blob) != previous.given.get(blob)
            )
            resized = (index for blob in resized_blobs for index in self.layer_index.by_blob.get(blob, ()))
            always = alignment.moved(previous._reading_around)
            visited = self._infer_changed({*alignment.added, *rewired, *resized, *always})
            candidates = chain(visited, alignment.moved(previous.layers_with_findings))
        outcomes = self.outcomes
        self.layers_with_findings = tuple(
            sorted({i for i in candidates if (outcome := outcomes[i]) and outcome.findings})
        )
        self.outcomes = ReadOnlyList(outcomes)

    def for_each_layer(self, function: Callable[[Layer, LayerInference | None], T]) -> list[T]:
        """A function's result for each layer. It must not depend on the names of layers or blobs.

        Layers that do the same to equal bottoms share an outcome, so it is called for only one of them.
        All layers that are left out count as alike. Results are kept across edits, so pass no lambda.
        """
        keys, examples = self._groups
        earlier = self._results.get(function, {})
        self._results[function] = known = {
            key: earlier.get(key) or (self.outcomes[i], function(self.layers[i], self.outcomes[i]))
            for key, i in examples.items()
        }
        results = {key: result for key, (_, result) in known.items()}
        return list(map(results.__getitem__, keys))

    @property
    def examples(self) -> Iterable[int]:
        """One layer for each group that shares an outcome."""
        return self._groups[1].values()

    @cached_property
    def _groups(self) -> tuple[list[int], dict[int, int]]:
        """The identity of each layer's outcome, and for each identity one layer that has it."""
        keys = list(map(id, self.outcomes))
        return keys, dict(zip(keys, range(len(keys)), strict=True))

    def _infer_from(self, first: int) -> range:
        """Infer every layer from `first` on. Returns the indices of all layers."""
        outcomes, all_sources = self.outcomes, self.wiring.sources
        # For the usual layer, with one bottom: going by the identity of what it reads saves hashing shapes.
        known: dict[Hashable, LayerInference] = {}
        for index, layer in enumerate(self.layers[first:], first):
            if (sources := all_sources[index]) is None:
                outcomes[index] = None
            elif len(sources) != 1 or (port := sources[0]) is None:
                outcomes[index] = self._outcome(index)
            else:
                key = layer.signature, layer.has_bad_values, id(outcomes[port[0]]), port[1]
                if (outcome := known.get(key)) is None:
                    outcome = self._outcome(index)
                    if not (self.given or outcome.findings or outcome.reads_lineage):
                        known[key] = outcome
                outcomes[index] = outcome
        return range(len(outcomes))

    def _infer_changed(self, due: set[int]) -> Iterable[int]:
        """Infer these layers again, and whatever reads a shape that then changes. Returns them all."""
        waiting, sources = sorted(due), self.wiring.sources
        while waiting:
            if len(due) > _MAX_INCREMENTAL_LAYERS:
                return self._infer_from(waiting[0])
            index = heappop(waiting)
            before, after = self.outcomes[index], None if sources[index] is None else self._outcome(index)
            self.outcomes[index] = after
            if after and (before is None or before.tops != after.tops):
                for reader in self.later_users(index):
                    if reader not in due:
                        due.add(reader)
                        heappush(waiting, reader)
        return sorted(due)

    def later_users(self, index: int) -> Iterator[int]:
        """The layers that name one of a layer's tops, up to the one that writes it again."""
        for blob in self.layers[index].parameter.top:
            by_blob = self.layer_index.by_blob[blob]
            for place in range(bisect_right(by_blob, index), len(by_blob)):
                yield (user := by_blob[place])
                if self.wiring.sources[user] is not None and blob in self.layers[user].parameter.top:
                    break

    def _outcome(self, index: int) -> LayerInference:
        layer = self.layers[index]
        bottoms = self._bottoms(layer, self.wiring.sources[index] or ())
        key = layer.signature, layer.has_bad_values, bottoms
        outcome = self._cache.get(key)
        if outcome is None:
            explain_mismatch = partial(self._explain_mismatch, index)
            bottom_is_reshaped = partial(self._bottom_is_reshaped, index)
            lineage = partial(self._lineage, index)
            outcome = infer(layer, bottoms, self.state.phase, explain_mismatch, bottom_is_reshaped, lineage)
            if outcome.reads_lineage:
                self._reading_around.add(index)
            if not (outcome.findings or outcome.reads_lineage):
                self._cache[key] = outcome
            elif outcome == self._last_with_findings.get(key):  # its findings have none of its own names
                outcome = self._last_with_findings[key]
            else:
                self._last_with_findings[key] = outcome
        # In place, a blob has had its given shape since its first writer, unless this layer has lost it.
        if self.given and (not layer.in_place or outcome.tops[0] is None):
            return self._with_given_shapes(layer, outcome)
        return outcome

    def _bottoms(self, layer: Layer, sources: tuple[Port | None, ...]) -> tuple[Shape, ...]:
        shapes: list[Shape] = []
        for slot, port in enumerate(sources):
            if port is None:
                shapes.append(self.given.get(layer.bottoms[slot]))
            else:
                source = self.outcomes[port[0]]
                shapes.append(source.tops[port[1]] if source else None)
        return tuple(shapes)

    def _with_given_shapes(self, layer: Layer, outcome: LayerInference) -> LayerInference:
        given = [self.given.get(top) for top in layer.tops]
        if not (first := next(filter(None, given), None)):
            return outcome
        tops: list[Shape] = []
        for given_shape, inferred in zip(given, outcome.tops, strict=True):
            if given_shape:
                tops.append(given_shape)
            elif inferred and layer.traits.loads_batches and inferred[:1] == (outcome.tops[0] or ())[:1]:
                # Labels take the batch size given for the images.
                tops.append((first[0], *inferred[1:]))
            else:
                tops.append(inferred)
        return replace(outcome, tops=tuple(tops))

    def _bottom_is_reshaped(self, index: int) -> bool:
        """Whether the blob that a layer works on in place gets its original shape back on each pass."""
        self._reading_around.add(index)
        for _ in range(_MAX_IN_PLACE_CHAIN):
            source = self.wiring.source(index)
            if source is None:
                break
            if source[1] or not self.layers[index := source[0]].in_place:
                return not self.layers[source[0]].traits.shapes_tops_once
        return True

    def _lineage(self, index: int, slot: int) -> Lineage:
        while port := self.wiring.source(index, slot):
            index, slot = port
            if outcome := self.outcomes[index]:
                yield self.layers[index], outcome.bottoms

    def _explain_mismatch(self, index: int, first: int, second: int) -> str:
        """Say where the paths to two bottoms of a layer split."""
        self._reading_around.add(index)
        sources = self.wiring.sources[index] or ()
        one, other = sources[first], sources[second]
        if not one or not other:
            return ""
        branch_point, passed = self.wiring.branch_point(one[0], other[0])
        if branch_point is None or not passed:
            return ""
        return f" The branches part after {self.layers[branch_point].name}."
