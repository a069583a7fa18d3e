"""One version of a file with all that follows from it. It never changes, so any thread can read it."""

from __future__ import annotations

import reprlib
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from params.files import encode, read_document, write_atomically
from params.net.analysis import Analysis, GivenShapes
from params.net.change import Rewrite
from params.net.checks.problems import Problem, find_problems
from params.net.dialect_detection import detect
from params.net.layer import Layer
from params.net.parsed_net import ParsedNet
from params.net.shape_context import LayerInference
from params.net.state import State
from params.net.wiring import Wiring
from params.schema.declarations.net import NetParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.fields import Message
from params.schema.schema import FileKind, Schema, schema_of
from params.schema.spelling import guess
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.nodes import Node
from params.syntax.patch import EditError

_DEFAULT_STATE = State()


class Snapshot:
    """Layers are addressed by their index in `layers`; None addresses the file's top level."""

    def __init__(
        self,
        document: Document,
        contents: ParsedNet,
        state: State,
        shapes: GivenShapes,
        previous: Snapshot | None = None,
    ) -> None:
        self.document = document
        self.contents = contents
        self.state = state
        self.shapes = shapes  # sizes that the user gave, by blob
        # Only the results are kept, not the snapshot, so that no chain of versions builds up.
        self._earlier: dict[str, Analysis | None] = {}
        if previous:
            self._earlier = previous._earlier | {
                name: vars(previous)[name] for name in ("analysis", "other_phase") if name in vars(previous)
            }

    @classmethod
    def parse(
        cls,
        text: str | Document,
        dialect: Dialect | Schema | None = None,
        state: State = _DEFAULT_STATE,
        shapes: GivenShapes | None = None,
    ) -> Snapshot:
        """Without a dialect, the text's own is detected."""
        document = Document(text) if isinstance(text, str) else text
        contents = detect(document) if dialect is None else ParsedNet(document, _as_schema(dialect))
        return cls(document, contents, state, shapes or {})

    @classmethod
    def open(
        cls,
        path: Path | str,
        dialect: Dialect | Schema | None = None,
        state: State = _DEFAULT_STATE,
        shapes: GivenShapes | None = None,
    ) -> Snapshot:
        """Raises FileError unless the file is a net, a solver or a label map, however faulty."""
        return cls.parse(read_document(Path(path)), dialect, state, shapes)

    def save(self, path: Path | str) -> None:
        write_atomically(Path(path), encode(self.text))

    def apply(self, change: Rewrite | Iterable[TextEdit]) -> Snapshot:
        """The snapshot after a change, read in the change's dialect if it has one."""
        if not isinstance(change, Rewrite):
            return self.edited(change)
        return self._edited(
            change.edits, self.schema if change.dialect is None else schema_of(change.dialect)
        )

    def edited(self, edits: Iterable[TextEdit]) -> Snapshot:
        """The snapshot after plain text edits, in the same dialect."""
        if isinstance(edits, Iterable):
            edits = list(edits)
            if all(isinstance(edit, TextEdit) for edit in edits):
                return self._edited(edits, self.schema)
        raise TypeError(
            f"Expected a list of TextEdit, not {reprlib.repr(edits)}. "
            "Pass the result of a function such as set_fields to apply()."
        )

    def _edited(self, edits: Iterable[TextEdit], schema: Schema) -> Snapshot:
        document = self.document.edited(edits)
        return Snapshot(document, ParsedNet(document, schema, self.contents), self.state, self.shapes, self)

    def viewed(
        self,
        *,
        dialect: Dialect | Schema | None = None,
        state: State | None = None,
        shapes: GivenShapes | None = None,
    ) -> Snapshot:
        """The same text in another dialect or state, or with other sizes given."""
        contents = (
            self.contents if dialect is None else ParsedNet(self.document, _as_schema(dialect), self.contents)
        )
        return Snapshot(
            self.document, contents, state or self.state, self.shapes if shapes is None else shapes, self
        )

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def schema(self) -> Schema:
        return self.contents.schema

    @property
    def dialect(self) -> Dialect:
        return self.contents.schema.dialect

    @property
    def kind(self) -> FileKind:
        return self.contents.kind

    @property
    def layers(self) -> list[Layer]:
        """Those of all phases, in file order. Top-level `input` fields are a first layer named input."""
        return self.contents.layers

    @cached_property
    def analysis(self) -> Analysis:
        net = self.contents.top_level
        own_stages = net.state.stage if isinstance(net, NetParameter) and net.state else ()
        state = replace(self.state, stages=own_stages + self.state.stages)
        return Analysis(self.contents, state, self.shapes, self._earlier.pop("analysis", None))

    @cached_property
    def other_phase(self) -> Analysis | None:
        """The net in TRAIN while TEST is chosen and the reverse; None if no layer has a phase rule."""
        earlier = self._earlier.pop("other_phase", None)
        checked = (self.layers[index].parameter for index in self.contents.layer_index.needs_checks)
        if not any(parameter.include or parameter.exclude for parameter in checked):
            return None
        phase = Phase.TEST if self.state.phase is Phase.TRAIN else Phase.TRAIN
        return Analysis(self.contents, replace(self.analysis.state, phase=phase), self.shapes, earlier)

    @property
    def wiring(self) -> Wiring:
        return self.analysis.wiring

    @property
    def outcomes(self) -> list[LayerInference | None]:
        """Shapes and costs by layer; None for a layer that the state leaves out."""
        return self.analysis.outcomes

    @cached_property
    def problems(self) -> list[Problem]:
        """In file order."""
        return find_problems(self)

    @cached_property
    def problems_by_layer(self) -> dict[int | None, list[Problem]]:
        grouped: dict[int | None, list[Problem]] = {}
        for problem in self.problems:
            grouped.setdefault(problem.layer, []).append(problem)
        return grouped

    def node(self, layer: int | None) -> Node:
        """The block that a layer is written in. For the top-level input, that is the top level."""
        if layer is None or (entry := self.layers[layer].entry) is None:
            return Node.root(self.document)
        return Node.of_item(self.document, self.contents.item_indices[layer], entry)

    def message(self, layer: int | None) -> Message:
        """The fields that `node(layer)` can hold."""
        return self.schema.roots[self.kind] if layer is None else self.layers[layer].message

    def layer_at(self, offset: int) -> int | None:
        item = self.document.item_at(offset)
        first = bisect_left(self.contents.item_indices, max(item - 1, 0))
        last = bisect_left(self.contents.item_indices, item + 1)
        return next(
            (i for i in reversed(range(first, last)) if (node := self.node(i)).start <= offset <= node.end),
            None,
        )

    def find_layer(self, reference: str, *, by_phase: bool = False) -> int:
        """A layer by name, or by `@N` for the file's Nth block from 0.

        `by_phase` lets the state choose among namesakes.
        """
        blocks = [index for index, layer in enumerate(self.layers) if layer.entry]
        named = [index for index, layer in enumerate(self.layers) if layer.name == reference]
        if not named and reference[:1] == "@" and reference[1:].isascii() and reference[1:].isdigit():
            if len(reference) > 10 or int(reference[1:]) >= len(blocks):
                raise EditError(
                    f"There is no layer {reference}: the file has {len(blocks)}, counted from @0."
                )
            return blocks[int(reference[1:])]
        if not named:
            meant = guess(reference, (layer.name for layer in self.layers))
            raise EditError(
                f"There is no layer named {reference}." + (f" Did you mean {meant.word}?" if meant else "")
            )
        chosen = [index for index in named if self.outcomes[index]] if by_phase and len(named) > 1 else named
        if len(chosen) != 1:
            places = ", ".join(f"@{blocks.index(index)}" for index in named[:10] if index in blocks)
            raise EditError(
                f"{len(named)} layers are named {reference} ({places}). Choose one by its number, "
                "or by --phase."
            )
        return chosen[0]


def _as_schema(dialect: Dialect | Schema) -> Schema:
    return schema_of(dialect) if isinstance(dialect, Dialect) else dialect
