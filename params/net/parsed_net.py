"""All that a document says in one dialect: its layers, and the fields of its top level."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from msgspec.structs import replace

from params.net.layer import Format, Layer, fork_notes, read_layers
from params.net.layer_index import LayerIndex, differing
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.data import InputParameter
from params.schema.declarations.kernel import ConvolutionParameter, PoolingParameter
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.net import NetParameter
from params.schema.dialect import Dialect
from params.schema.fields import Declaration, Field
from params.schema.findings import Finding
from params.schema.read_errors import MOST_FINDINGS, syntax_findings, too_many
from params.schema.reading import Reader, assemble
from params.schema.schema import FileKind, Schema, file_kind, schema_of
from params.syntax.document import Document
from params.syntax.tree import Item, SyntaxProblem

_TELLING_ITEMS = 200
_LAYER_KEYS = ("layer", "layers")


class ParsedNet:
    """Layers whose text is unchanged are taken over from `previous`."""

    def __init__(self, document: Document, schema: Schema, previous: "ParsedNet | None" = None) -> None:
        self.schema = schema
        self.kind = (
            file_kind(item.entry.key for item in islice(document.items, _TELLING_ITEMS) if item.entry)
            or FileKind.NET
        )
        self.layers: list[Layer] = []
        self.item_indices: list[int] = []  # where each layer is written; -1 for the top-level input
        self.findings: list[tuple[int, Finding]] = []  # outside layers, each with its item
        self.top_level: Declaration
        self._items = document.items
        self._by_item: dict[Item, tuple[Layer, ...]] = {}
        if previous and not (previous.schema is schema and previous.kind is self.kind):
            previous = None
        if previous is None or not self._revise(previous):
            self._read(document, previous)

    @cached_property
    def layer_index(self) -> LayerIndex:
        return LayerIndex(self.layers)

    def _revise(self, previous: "ParsedNet") -> bool:
        """The usual edit lies within some layers, and leaves all else where it was."""
        changed = differing(previous._items, self._items)
        if changed is None or not previous.layers or previous.layers[-1].format is Format.V0:
            return False
        layers, by_item, places = previous.layers.copy(), previous._by_item.copy(), []
        for index in changed:
            old, new = previous._items[index], self._items[index]
            if len(by_item.pop(old, ())) != 1 or _syntax_problems_above(old) or _syntax_problems_above(new):
                return False
            if len(found := self._layers_of(new)) != 1 or found[0].format is Format.V0:
                return False
            places.append(bisect_left(previous.item_indices, index))
            layers[places[-1]], by_item[new] = found[0], found
        self.layers, self._by_item = layers, by_item
        self.item_indices, self.findings, self.top_level = (
            previous.item_indices,
            previous.findings,
            previous.top_level,
        )
        self.layer_index = previous.layer_index.revised(previous.layers, layers, places)
        return True

    def _read(self, document: Document, previous: "ParsedNet | None") -> None:
        others = self._read_layers(document, previous._by_item if previous else {})
        self.top_level = top = self._read_top_level(document, others)
        if isinstance(top, NetParameter) and (inputs := self._input_layer(top, previous)):
            self.layers.insert(0, inputs)
            self.item_indices.insert(0, -1)
        if self.layers and self.layers[-1].format is Format.V0:
            self.layers = list(_with_padding_folded(self.layers))

    def _layers_of(self, item: Item) -> tuple[Layer, ...]:
        entry = item.entry
        field = (
            self.schema.roots[self.kind].by_key.get(entry.key) if entry and entry.key in _LAYER_KEYS else None
        )
        if entry is None or field is None or not all(value.is_block for value in entry.values()):
            return ()
        return read_layers(item, field, self.schema)

    def _read_layers(self, document: Document, reusable: dict[Item, tuple[Layer, ...]]) -> list[int]:
        others = []
        layers, indices, by_item = self.layers, self.item_indices, self._by_item
        for index, item in enumerate(document.items):
            if not (found := reusable.get(item) or self._layers_of(item)):
                others.append(index)
                continue
            by_item[item] = found
            if item.syntax_problems:
                above = syntax_findings(_syntax_problems_above(item), self.schema.dialect)
                self.findings += [(index, finding) for finding in above]
            for layer in found:
                layers.append(layer)
                indices.append(index)
        return others

    def _read_top_level(self, document: Document, indices: list[int]) -> Declaration:
        message = self.schema.roots[self.kind]
        siblings = [entry for index in indices if (entry := document.items[index].entry)]
        values: dict[Field, list[Any]] = {}
        most = len(self.findings) + MOST_FINDINGS
        for index in indices:
            item = document.items[index]
            if item.entry and len(self.findings) >= most:
                self.findings.append((index, too_many(item.entry)))
                break
            reader = Reader(item.text)
            if item.entry:
                reader.entry(message, item.entry, siblings, (), values)
                if self.schema.dialect is Dialect.FORKS and not self.schema.proto:
                    reader.findings += fork_notes(
                        [item.entry], schema_of(Dialect.CAFFE).roots[self.kind], message
                    )
            syntax_problems = list(syntax_findings(item.syntax_problems, self.schema.dialect))
            echoes = any(
                syntax_problem.damaging and syntax_problem.code != "stray-brace"
                for syntax_problem in syntax_problems
            )
            self.findings += [
                (index, finding) for finding in (*syntax_problems, *([] if echoes else reader.findings))
            ]
        top_level: Declaration = assemble(message, values)
        return top_level

    def _input_layer(self, net: NetParameter, previous: "ParsedNet | None") -> Layer | None:
        if not net.input or not (net.input_shape or net.input_dim):
            return None
        by_fours = tuple(BlobShape(dim=net.input_dim[at : at + 4]) for at in range(0, 4 * len(net.input), 4))
        shapes = net.input_shape[: len(net.input)] or by_fours
        parameter = LayerParameter(
            name="input", type="Input", top=net.input, input_param=InputParameter(shape=shapes)
        )
        short = len(shapes) < len(net.input) or (not net.input_shape and len(shapes[-1].dim) < 4)
        has_bad_values = short or any(finding.damaging for _, finding in self.findings)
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
            self.schema.layer_type("Input"),
            self.schema,
            Format.TOP_LEVEL_INPUT,
            has_bad_values=has_bad_values,
            signature=parameter,
        )


def _syntax_problems_above(item: Item) -> list[SyntaxProblem]:
    """Those in the gap before an entry, which are no fault of its layer."""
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
        if source and source.bottoms and layer.type_name in ("Convolution", "Pooling"):
            pad = (source.padding,)
            if layer.type_name == "Pooling":
                changed = layer.parameter.clone(pooling_param=layer.settings(PoolingParameter).clone(pad=pad))
            else:
                changed = layer.parameter.clone(
                    convolution_param=layer.settings(ConvolutionParameter).clone(pad=pad)
                )
            layer = replace(
                layer, parameter=changed.clone(bottom=source.bottoms[:1]), signature=(layer.signature, pad)
            )
        for top in layer.tops:
            padded.pop(top, None)
            if layer.padding is not None:
                padded[top] = layer
        yield layer
