"""Running a graph in onnxruntime beside our own forward pass, and comparing every top of every layer.

Two correct runs can drift apart: rounding grows from layer to layer, and can tip a choice such as ArgMax's.
So a layer whose tops differ is run again on exactly the bottoms that onnxruntime had, and fails only if they
still differ. A layer whose tops say nothing, being all alike or not finite, is also tried on noise.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from math import inf, prod
from typing import NamedTuple

import numpy as np

from compute.arrays import Array, HostArray
from compute.device import Device
from compute.errors import ComputeError
from compute.export.batching import sizes_at
from compute.export.building import NetGraph, export_layer, refusal
from compute.export.context import ExportContext, comparable_form, extra_tolerance
from compute.export.graph import Graph, Node, Value
from compute.export.naming import name_graph
from compute.export.report import ProofFailure
from compute.export.runtime import RuntimeFailure, Tensors, run_nodes
from compute.inputs.test_tensors import needs_valid_values
from compute.job import Job, LayerResult
from compute.results.comparing import DEFAULT_TOLERANCE, difference
from compute.runner import Runner
from compute.seeds import generator
from compute.weights.stored import StoredBlob, Weights
from params.net.layer import Layer
from params.net.shapes import format_shape

_CHUNK_VALUES = 2**24  # onnxruntime is given as many layers at a time as compute about this many values
_LARGEST_TENSOR = 2**33  # bytes
_DRIFT = 1e-3  # the share of an output's largest value up to which a difference is reported as it is
_WEIGHT_FACTOR = np.float32(0.01)  # for the weights of a chaotic recurrence
_HUGE = 1e18  # the square of a larger value can overflow
_FLAT = 1e-6  # a difference that says nothing, either way


class Gap(NamedTuple):
    """How far two versions of a blob are apart."""

    largest: float  # the largest difference
    magnitude: float  # the largest value


@dataclass
class Proof:
    """What the comparisons found."""

    gap: Gap = Gap(0, 0)  # noqa: RUF009 (immutable); of the output that differs most
    compared: set[tuple[int, int]] = field(default_factory=set)  # the tops
    drifted: dict[str, None] = field(default_factory=dict)  # outputs that agree only layer by layer
    chaotic: dict[str, None] = field(default_factory=dict)  # layers that agree only with smaller weights


class Prover:
    """One run of a graph. `job` is the same run for our own forward pass."""

    def __init__(
        self, net: NetGraph, job: Job, feeds: Mapping[str, HostArray], batch: int, proof: Proof
    ) -> None:
        self._net, self._job, self._proof = net, job, proof
        self._sizes = partial(sizes_at, batch=batch)
        self._runner = Runner(Device(), _LARGEST_TENSOR)
        self._tensors: Tensors = {value: feeds[blob] for blob, value in net.inputs.items()}
        self._chunks = self._split()
        # How many nodes and comparisons still need each value.
        self._uses = Counter(value for node in net.graph.nodes for value in node.inputs)
        for index in dict.fromkeys(index for index, _ in net.tops):
            self._uses.update([*self._bottoms(index), *self._tops(index)])

    def run(self, advance: Callable[[], None]) -> None:
        """Raises ComputeError at the first layer that differs. Calls `advance` after each layer."""
        for result in self._runner.run_each(self._job):
            tops = self._tops(result.index)
            while not all(top.array is not None or top in self._tensors for top in tops):
                self._run_chunk(next(self._chunks))
            self._check(result)
            self._release([*self._bottoms(result.index), *tops])
            advance()

    def _bottoms(self, index: int) -> list[Value]:
        return [self._net.tops[port] for port in self._net.snapshot.wiring.sources[index] or () if port]

    def _tops(self, index: int) -> list[Value]:
        return [self._net.tops[index, slot] for slot in range(len(self._net.snapshot.layers[index].tops))]

    def _tensor(self, value: Value) -> HostArray:
        return self._tensors[value] if value.array is None else value.array

    def _release(self, values: Sequence[Value | None]) -> None:
        for value in values:
            self._uses[value] -= 1
            if value and not self._uses[value]:
                self._tensors.pop(value, None)

    def _split(self) -> Iterator[list[Node]]:
        chunk: list[Node] = []
        size = 0
        for _, nodes in groupby(sorted(self._net.graph.nodes, key=lambda n: n.layer), lambda n: n.layer):
            for node in nodes:
                chunk.append(node)
                size += sum(prod(n for n in self._sizes(v) if isinstance(n, int)) for v in node.outputs)
            if size >= _CHUNK_VALUES:
                yield chunk
                chunk, size = [], 0
        yield chunk

    def _run_chunk(self, nodes: list[Node]) -> None:
        inside = Counter(value for node in nodes for value in node.inputs)
        wanted = [value for node in nodes for value in node.outputs if self._uses[value] > inside[value]]
        try:
            self._tensors.update(run_nodes(nodes, self._tensors, wanted, self._sizes))
        except RuntimeFailure as error:
            layers = [list(own) for _, own in groupby(nodes, lambda node: node.layer)]
            if len(layers) == 1:
                raise self._failure(nodes[0].layer, error) from error
            for own in layers:  # to find the layer at fault
                self._run_chunk(own)
            return
        self._release(list(inside.elements()))

    def _check(self, result: LayerResult) -> None:
        layer, index = result.layer, result.index
        got = [self._tensor(top) for top in self._tops(index)]
        bottoms = [self._tensor(bottom) for bottom in self._bottoms(index)]
        ours, found = result, _difference(result, got)
        if found and bottoms:
            ours = self._runner.run_layer(self._job, index, bottoms)
            found = _difference(ours, got)
        # Runtimes differ in what they make of NaN and infinity, and round the tails of a sigmoid to 0.
        if found and all(map(_is_moderate, bottoms)) and not (bottoms and _is_close(ours, got)):
            if not self._is_chaotic(ours):
                raise self._mismatch(index, found)
            self._proof.chaotic[layer.name] = None
            smaller = tuple(StoredBlob(blob * _WEIGHT_FACTOR) for blob in ours.weights)
            self._check_on_noise(index, bottoms, replace(self._job, weights=Weights({layer.name: smaller})))
        elif bottoms and (found or not all(_is_informative(_comparable(layer, top)) for top in got)):
            self._check_on_noise(index, bottoms, self._job)
        for slot, top in enumerate(got):
            self._proof.compared.add((index, slot))
            if (index, slot) in self._net.outputs:
                gap = _gap(layer, top, result.tops[slot])
                if gap.largest > max(_DRIFT * gap.magnitude, _FLAT):
                    self._proof.drifted[layer.tops[slot]] = None
                    gap = _gap(layer, top, ours.tops[slot])
                self._proof.gap = max(self._proof.gap, gap)

    def _is_chaotic(self, ours: LayerResult) -> bool:
        """Whether a recurrence magnifies rounding so much that our own result changes with the last bit."""
        if not (ours.layer.traits.takes_sequences and ours.weights):
            return False
        nudged = [np.nextafter(ours.bottoms[0], np.float32(np.inf)), *ours.bottoms[1:]]
        tops = self._runner.run_layer(self._job, ours.index, nudged).tops
        return bool(_difference(ours, [np.asarray(top) for top in tops]))

    def _check_on_noise(self, index: int, bottoms: Sequence[HostArray], job: Job) -> None:
        """Export the layer by itself, and compare it on noise in place of the bottoms that hold data."""
        layer, graph = self._net.snapshot.layers[index], Graph(self._net.graph.opset)
        random = generator(self._job.seed, layer.name, "proof")
        values, arrays = [], []
        for slot, (value, bottom) in enumerate(zip(self._bottoms(index), bottoms, strict=True)):
            is_data = value.array is None and not needs_valid_values(layer, slot)
            arrays.append(random.standard_normal(bottom.shape, np.float32) if is_data else bottom)
            values.append(graph.input(bottom.shape) if value.array is None else graph.constant(bottom))
        ours = self._runner.run_layer(job, index, arrays)
        weights = [graph.constant(blob) for blob in ours.weights]
        tops = export_layer(
            ExportContext(graph, layer, ours.outcome, values, weights, self._job.snapshot.state.phase)
        )
        graph.outputs = [top.apply("Identity") for top in tops]
        name_graph(graph, layer.type_name)
        given = {value: array for value, array in zip(values, arrays, strict=True) if value.array is None}
        try:
            got = run_nodes(graph.needed_nodes(), given, graph.outputs, lambda value: value.dims)
        except RuntimeFailure as error:
            raise self._failure(index, error) from error
        if found := _difference(ours, list(got.values())):
            raise self._mismatch(index, found)

    def _mismatch(self, index: int, found: str) -> ComputeError:
        reason = (
            f"it is the first layer whose ONNX form computes something else than Netwright does ({found})"
        )
        return self._failure(index, reason)

    def _failure(self, index: int, reason: object) -> ComputeError:
        return refusal(self._net.snapshot, index, reason, kind=ProofFailure)


def _comparable(layer: Layer, top: HostArray) -> HostArray:
    form = comparable_form.of(layer)
    return form(top) if form else top


def _difference(ours: LayerResult, tops: Sequence[HostArray]) -> str:
    """How onnxruntime's tops differ from ours; empty if they agree."""
    extra = extra_tolerance.of(ours.layer)
    tolerance = DEFAULT_TOLERANCE + (extra(ours.bottoms) if extra else 0)
    for name, top, own in zip(ours.layer.tops, tops, ours.tops, strict=True):
        got, wanted = _comparable(ours.layer, top), _comparable(ours.layer, np.asarray(own))
        if got.shape != wanted.shape:
            return f"{name} is {format_shape(got.shape)}, and should be {format_shape(wanted.shape)}"
        if found := difference(got, wanted, tolerance, ours.bottoms):
            return f"in {name}, {found}"
    return ""


def _gap(layer: Layer, top: HostArray, own: Array) -> Gap:
    got, wanted = _comparable(layer, top), _comparable(layer, own)
    if got.shape != wanted.shape:
        return Gap(inf, 0)
    finite = np.isfinite(got) & np.isfinite(wanted)
    differences = np.abs(got[finite].astype(float) - wanted[finite])
    return Gap(float(differences.max(initial=0)), float(np.abs(wanted[finite]).max(initial=0)))


def _is_close(ours: LayerResult, tops: Sequence[HostArray]) -> bool:
    pairs = zip(tops, map(np.asarray, ours.tops), strict=True)
    return all(top.shape == own.shape and np.allclose(top, own, atol=_FLAT) for top, own in pairs)


def _is_moderate(tensor: HostArray) -> bool:
    return bool(tensor.max(initial=0) < _HUGE and tensor.min(initial=0) > -_HUGE)


def _is_informative(tensor: HostArray) -> bool:
    """Whether agreement on these values means something: they are finite, and not all at two extremes."""
    if tensor.size == 0:
        return False
    least, most = tensor.min(), tensor.max()
    if not -_HUGE < least <= most < _HUGE:
        return False
    return bool(((tensor > least + _FLAT) & (tensor < most - _FLAT)).any())
