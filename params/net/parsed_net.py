"""A document read in one dialect."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, islice
from operator import attrgetter, not_
from typing import Any

from msgspec.structs import replace

from params.net.layer import Format, Layer
from params.net.layer_index import LayerIndex, changed_indices, differing_span
from params.net.layer_reading import fork_notes
from params.net.layer_templates import TemplateReader
from params.net.legacy import v0_destination
from params.net.read_only import ReadOnlyList
from params.schema.catalog.data import INPUT
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.data import InputParameter
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.net import NetParameter
from params.schema.dialect import Dialect
from params.schema.fields import Declaration, Field
from params.schema.findings import Finding
from params.schema.read_errors import MAX_FINDINGS, syntax_findings, too_many_findings
from params.schema.reading import Reader, assemble
from params.schema.schema import FileKind, Schema, file_kind, schema_of
from params.syntax.document import Document
from params.syntax.nodes import Node
from params.syntax.tree import Item, SyntaxProblem

_KEYS_FOR_FILE_KIND = 200  # how many top-level keys decide whether it is a net, a solver or a label map


class ParsedNet:
    """The typed contents of a document in one dialect: its layers, its top-level fields, and read errors.

    It covers all phases, and knows nothing of wiring or shapes. It also holds solvers and label maps, which
    have no layers. Layers whose text is unchanged are reused from `previous`.
    """

    def __init__(self, document: Document, schema: Schema, previous: "ParsedNet | None" = None) -> None:
        self.document = document
        self.schema = schema
        self.kind = (
            file_kind(item.entry.key for item in islice(document.items, _KEYS_FOR_FILE_KIND) if item.entry)
            or FileKind.NET
        )
        self.layers: list[Layer] = []
        self.item_indices: list[int] = []  # where each layer is written; -1 for the top-level input
        self.findings: list[tuple[int, Finding]] = []  # outside layers, each with its item
        self.top_level: Declaration
        self._by_item: dict[Item, tuple[Layer, ...]] = {}
        if previous and not (previous.schema is schema and previous.kind is self.kind):
            previous = None
        if previous is None or not self._update_from(previous):
            self._read(document, previous)
        if previous:
            self.layer_index = previous.layer_index.updated(self.layers)

    @cached_property
    def layer_index(self) -> LayerIndex:
        return LayerIndex(self.layers)

    @cached_property
    def positions(self) -> Mapping[Layer, int]:
        """The index of each layer."""
        return self.layer_index.positions_in(self.layers)

    @property
    def own_stages(self) -> tuple[str, ...]:
        """The stages that a net's own `state` turns on, whichever others are chosen."""
        net = self.top_level
        return net.state.stage if isinstance(net, NetParameter) and net.state else ()

    @property
    def other_items(self) -> list[Item]:
        """The top-level items that hold no layer."""
        return [item for item in self.document.items if item not in self._by_item]

    def node(self, layer: int | None) -> Node:
        """The block that a layer is written in. For None and the top-level input, that is the root."""
        if layer is None or (entry := self.layers[layer].entry) is None:
            return Node.root(self.document)
        return Node.of_item(self.document, self.item_indices[layer], entry)

    def _update_from(self, previous: "ParsedNet") -> bool:
        """Read only the changed layers. Returns False, doing nothing, if the edit reaches beyond layers."""
        if not previous.layers or previous.layers[-1].format is Format.V0:
            return False
        old_items, new_items = previous.document.items, self.document.items
        layers, by_item = previous.layers.copy(), previous._by_item.copy()
        item_indices, findings = previous.item_indices, previous.findings
        added: list[tuple[Item, tuple[Layer, ...]]] = []
        spans = _differing_spans(old_items, new_items)
        read = TemplateReader(self.schema, self.kind, sum(end - start for start, _, end in spans) == 1).read
        for start, old_end, new_end in spans:
            old, new = old_items[start:old_end], new_items[start:new_end]
            found = [previous._by_item.get(item) or read(item) for item in new]
            before = [previous._by_item.get(item, ()) for item in old]
            if any(len(own) != 1 or own[0].format is Format.V0 for own in (*before, *found)):
                return False
            if any(item.syntax_problems and _syntax_problems_above(item) for item in (*old, *new)):
                return False
            for item in old:
                del by_item[item]
            first = bisect_left(item_indices, start)
            layers[first : first + len(old)] = chain.from_iterable(found)
            if shift := new_end - old_end:  # then this is the only span
                later = [index + shift for index in item_indices[first + len(old) :]]
                item_indices = ReadOnlyList([*item_indices[:first], *range(start, new_end), *later])
                findings = ReadOnlyList([(i + shift if i >= old_end else i, each) for i, each in findings])
            added += zip(new, found, strict=True)
        by_item.update(added)
        self.layers, self._by_item = ReadOnlyList(layers), by_item
        self.item_indices, self.findings, self.top_level = item_indices, findings, previous.top_level
        return True

    def _read(self, document: Document, previous: "ParsedNet | None") -> None:
        others = self._read_layers(document, previous._by_item if previous else {})
        self.top_level = top = self._read_top_level(document, others)
        if isinstance(top, NetParameter) and (inputs := self._input_layer(top, previous)):
            self.layers.insert(0, inputs)
            self.item_indices.insert(0, -1)
        if self.layers and self.layers[-1].format is Format.V0:
            self.layers = list(_with_padding_folded(self.layers))
        self.layers = ReadOnlyList(self.layers)
        self.item_indices = ReadOnlyList(self.item_indices)
        self.findings = ReadOnlyList(self.findings)

    def _read_layers(self, document: Document, reusable: dict[Item, tuple[Layer, ...]]) -> list[int]:
        """Read every layer, and return the indices of the items that are not layers."""
        items, read = document.items, TemplateReader(self.schema, self.kind).read
        found = [reusable.get(item) or read(item) for item in items]
        self._by_item = dict(compress(zip(items, found, strict=True), found))
        self.layers = list(chain.from_iterable(found))
        self.item_indices = [index for index, layers in enumerate(found) for _ in layers]
        for index in compress(range(len(items)), map(attrgetter("syntax_problems"), items)):
            if found[index]:
                above = syntax_findings(_syntax_problems_above(items[index]), self.schema.dialect)
                self.findings += [(index, finding) for finding in above]
        return list(compress(range(len(items)), map(not_, found)))

    def _read_top_level(self, document: Document, indices: list[int]) -> Declaration:
        message = self.schema.roots[self.kind]
        siblings = [entry for index in indices if (entry := document.items[index].entry)]
        values: dict[Field, list[Any]] = {}
        most = len(self.findings) + MAX_FINDINGS
        for index in indices:
            item = document.items[index]
            if item.entry and len(self.findings) >= most:
                self.findings.append((index, too_many_findings(item.entry)))
                break
            reader = Reader(item.text)
            if item.entry:
                reader.entry(message, item.entry, siblings, (), values)
                if self.schema.dialect is Dialect.FORKS and not self.schema.proto:
                    reader.findings += fork_notes(
                        [item.entry], schema_of(Dialect.CAFFE).roots[self.kind], message
                    )
            syntax_problems = list(syntax_findings(item.syntax_problems, self.schema.dialect))
            is_broken = any(
                syntax_problem.damaging and syntax_problem.code != "stray-brace"
                for syntax_problem in syntax_problems
            )
            self.findings += [(index, finding) for finding in syntax_problems]
            if not is_broken:  # or else what the reader found only follows from it
                self.findings += [(index, finding) for finding in reader.findings]
        top_level: Declaration = assemble(message, values)
        return top_level

    def _input_layer(self, net: NetParameter, previous: "ParsedNet | None") -> Layer | None:
        """The Input layer that Caffe makes of the top-level `input` fields, if there are any."""
        if not net.input or not (net.input_shape or net.input_dim):
            return None
        from_input_dim = tuple(
            BlobShape(dim=net.input_dim[at : at + 4]) for at in range(0, 4 * len(net.input), 4)
        )
        shapes = net.input_shape[: len(net.input)] or from_input_dim
        parameter = LayerParameter(
            name="input", type=INPUT.name, top=net.input, input_param=InputParameter(shape=shapes)
        )
        lacks_sizes = len(shapes) < len(net.input) or (not net.input_shape and len(shapes[-1].dim) < 4)
        has_bad_values = lacks_sizes or any(finding.damaging for _, finding in self.findings)
        old = previous.layers[0] if previous and previous.layers else None
        if old and (old.format, old.schema, old.parameter, old.has_bad_values) == (
            Format.TOP_LEVEL_INPUT,
            self.schema,
            parameter,
            has_bad_values,
        ):
            return old
        return Layer(
            parameter,
            self.schema.layer_type(INPUT.name),
            self.schema,
            Format.TOP_LEVEL_INPUT,
            has_bad_values=has_bad_values,
            signature=parameter,
        )


def _differing_spans(old: Sequence[Item], new: Sequence[Item]) -> list[tuple[int, int, int]]:
    """Where two versions differ: each start, with the old and the new end. One span if their lengths do."""
    if (changed := changed_indices(old, new)) is not None:
        return [(index, index + 1, index + 1) for index in changed]
    return [differing_span(old, new)]


def _syntax_problems_above(item: Item) -> list[SyntaxProblem]:
    """The syntax problems in the gap before an entry, which do not belong to its layer."""
    return [
        syntax_problem
        for syntax_problem in item.syntax_problems
        if item.entry and syntax_problem.start < item.entry.start
    ]


def _with_padding_folded(layers: list[Layer]) -> Iterator[Layer]:
    """Caffe turns a V0 padding layer into the pad of the layer that reads it."""
    padded: dict[str, Layer] = {}
    for layer in layers:
        source = padded.get(layer.bottoms[0]) if layer.bottoms else None
        if source and source.bottoms and (destination := v0_destination(layer.traits.v0, "pad")):
            attribute, pad = destination[0], (source.padding,)
            block = (
                getattr(layer.parameter, attribute) or layer.schema.layer.by_key[attribute].message.defaults
            )
            parameter = layer.parameter.clone(
                bottom=source.bottoms[:1], **{attribute: replace(block, pad=pad)}
            )
            layer = replace(layer, parameter=parameter, signature=(layer.signature, pad))
        for top in layer.tops:
            padded.pop(top, None)
            if layer.padding is not None:
                padded[top] = layer
        yield layer
