"""Shapes through the whole net in one state. After an edit, only what it can reach is worked out again."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from heapq import heappop, heappush

from msgspec.structs import replace

from params.net.inference import infer
from params.net.layer import Layer
from params.net.layer_index import differing
from params.net.parsed_net import ParsedNet
from params.net.shape_context import LayerInference
from params.net.shapes import GivenShapes, Shape
from params.net.state import State
from params.net.wiring import Wiring
from params.schema.dialect import Dialect
from params.schema.layer_type import Family

_MOST_REMEMBERED = 50_000
_WIDEST_SPREAD = 300  # beyond this many layers, going through all is quicker than finding each
_LONGEST_CHAIN = 100
_SHAPED_ONCE = ("Input", "DummyData", "Parameter", "HDF5Data")


class Analysis:
    def __init__(
        self, contents: ParsedNet, state: State, given: GivenShapes, previous: "Analysis | None" = None
    ) -> None:
        self.layers = layers = contents.layers
        self.layer_index = contents.layer_index
        self.state = state
        self.given = given
        self._schema = contents.schema
        if previous and (previous.state != state or previous._schema is not contents.schema):
            previous = None
        # Nets repeat themselves, and an edit leaves most layers with the bottoms that they had.
        self._remembered: dict[Hashable, LayerInference] = {}
        if previous and len(previous._remembered) < _MOST_REMEMBERED:
            self._remembered = previous._remembered
        self.wiring: Wiring
        self.outcomes: list[LayerInference | None]  # by layer; None for one that is left out
        self.faulty: list[int]  # the layers whose outcomes have findings
        changed = differing(previous.layers, layers) if previous else None
        if previous is None or changed is None:
            self.wiring = Wiring(enumerate(layers), state)
            self.outcomes = [None] * len(layers)
            visited: Iterable[int] = self._sweep(0)
        else:
            self.wiring, rewired = previous.wiring.rewired(
                previous.layers, layers, changed, self.layer_index, state
            )
            self.outcomes = previous.outcomes.copy()
            resized = (
                blob for blob in {*given, *previous.given} if given.get(blob) != previous.given.get(blob)
            )
            regiven = (index for blob in resized for index in self.layer_index.by_blob.get(blob, ()))
            # A finding can name other layers, so it is always made afresh.
            visited = self._spread({*changed, *rewired, *regiven, *previous.faulty})
        self.faulty = [index for index in visited if (outcome := self.outcomes[index]) and outcome.findings]

    def _sweep(self, first: int) -> range:
        """Work out every layer from one on."""
        outcomes, outcome_of, all_sources = self.outcomes, self._outcome, self.wiring.sources
        for index in range(first, len(outcomes)):
            outcomes[index] = None if all_sources[index] is None else outcome_of(index)
        return range(len(outcomes))

    def _spread(self, due: set[int]) -> Iterable[int]:
        """Work these layers out again, and whatever reads a shape that then changes. Returns them all."""
        waiting, sources = sorted(due), self.wiring.sources
        while waiting:
            if len(due) > _WIDEST_SPREAD:
                return self._sweep(waiting[0])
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
        layer, outcomes = self.layers[index], self.outcomes
        shapes = []
        for port in self.wiring.sources[index] or ():
            source = port and outcomes[port[0]]
            shapes.append(source.tops[port[1]] if port and source else None)
        bottoms = tuple(shapes)
        key = layer.signature, layer.has_bad_values, bottoms
        outcome = self._remembered.get(key)
        if outcome is None:
            history, refilled = partial(self._history, index), partial(self._is_refilled, index)
            outcome = infer(layer, bottoms, self.state.phase, history, refilled)
            if not outcome.findings:
                self._remembered[key] = outcome
        return self._with_given_shapes(layer, outcome) if self.given and not layer.in_place else outcome

    def _with_given_shapes(self, layer: Layer, outcome: LayerInference) -> LayerInference:
        given = [self.given.get(top) for top in layer.tops]
        if not (first := next(filter(None, given), None)):
            return outcome
        loads_batches = (
            layer.type is not None
            and layer.type.family is Family.DATA
            and layer.type_name not in ("Input", "DummyData")
        )

        def following(shape: Shape) -> Shape:  # a data layer's labels keep in step with its images
            return (first[0], *shape[1:]) if loads_batches and shape else shape

        return replace(
            outcome,
            tops=tuple(mine or following(shape) for mine, shape in zip(given, outcome.tops, strict=True)),
        )

    def _is_refilled(self, index: int) -> bool:
        """Whether the blob that a layer works on in place gets its first shape back on each pass."""
        for _ in range(_LONGEST_CHAIN):
            source = (self.wiring.sources[index] or (None,))[0]
            if source is None:
                break
            if source[1] or not self.layers[index := source[0]].in_place:
                return self.layers[source[0]].type_name not in _SHAPED_ONCE
        return True

    def _history(self, index: int, first: int, second: int) -> str:
        """Where two bottoms of a layer parted, and what rounded their sizes since."""
        sources = self.wiring.sources[index] or ()
        one, other = sources[first], sources[second]
        if not one or not other:
            return ""
        fork, passed = self.wiring.parting(one[0], other[0])
        if fork is None or not passed:
            return ""
        remarks = [
            f" {self.layers[i].name} {outcome.remark}."
            for i in passed
            if (outcome := self.outcomes[i]) and outcome.remark
        ]
        mycaffe = self.layers[index].schema.dialect is Dialect.MYCAFFE
        hint = f" A pool's {'reshape_algorithm' if mycaffe else 'round_mode'} decides which." * bool(remarks)
        return f" The branches part after {self.layers[fork].name}.{''.join(remarks[:2])}{hint}"
