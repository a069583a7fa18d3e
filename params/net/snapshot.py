"""The central class: one version of a file, with everything that is derived from it."""

from __future__ import annotations

import reprlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from types import MappingProxyType

from msgspec.structs import replace

from params.files import Content, check_output, encode, read_document, write_atomically
from params.net.analysis import Analysis
from params.net.arguments import as_schema, as_shapes, as_state
from params.net.change import Rewrite
from params.net.checks.problems import Problem
from params.net.checks.repeats import each_occurrence
from params.net.checks.run import find_problems
from params.net.default_phase import default_phase
from params.net.dialect_detection import detect
from params.net.layer import Layer
from params.net.parsed_net import ParsedNet
from params.net.read_only import ReadOnlyList
from params.net.shape_context import LayerInference
from params.net.shapes import GivenShapes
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
from params.wording import counted


class Snapshot:
    """One version of a net, solver or label map: its text, layers, wiring, shapes and problems.

    Get one from `open` or `parse`. It never changes, so any thread can read it: `apply` and `viewed` return
    a new snapshot, which shares whatever stayed the same. Shapes and problems are worked out on first use.

    Layers are addressed by their index in `layers`; None addresses the file's top level.
    """

    def __init__(
        self,
        contents: ParsedNet,
        state: State,
        shapes: GivenShapes,
        previous: Snapshot | None = None,
    ) -> None:
        self.document = contents.document
        self.contents = contents
        self.state = state
        self.shapes = shapes  # sizes that the user gave, by blob
        # Its analyses speed up ours. Keeping the snapshot itself would build up a chain of all versions.
        self._previous_analyses: dict[str, Analysis | None] = {}
        if previous:
            self._previous_analyses = previous._previous_analyses | {
                name: vars(previous)[name] for name in ("analysis", "other_phase") if name in vars(previous)
            }

    @classmethod
    def parse(
        cls,
        text: str | Document,
        dialect: Dialect | Schema | str | None = None,
        state: State | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        *,
        phase: Phase | str | None = None,
        level: int | None = None,
        stages: Iterable[str] | None = None,
    ) -> Snapshot:
        """Read prototxt text. Without a dialect, it is detected.

        `phase`, `level` and `stages` override those of `state`. `shapes` gives sizes by blob name. With
        neither a state nor a phase, it is TEST, or TRAIN for a file that is a net only in TRAIN.
        """
        if not isinstance(text, str | Document):
            raise TypeError(f"parse takes text, not {type(text).__name__}. To read a file, use open.")
        chosen = as_state(State() if state is None else state, phase, level, stages)
        given = as_shapes(shapes or {})
        document = Document(text) if isinstance(text, str) else text
        contents = detect(document) if dialect is None else ParsedNet(document, as_schema(dialect))
        if state is None and phase is None:
            chosen = replace(chosen, phase=default_phase(contents, chosen))
        return cls(contents, chosen, given)

    @classmethod
    def open(
        cls,
        path: Path | str,
        dialect: Dialect | Schema | str | None = None,
        state: State | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        *,
        phase: Phase | str | None = None,
        level: int | None = None,
        stages: Iterable[str] | None = None,
    ) -> Snapshot:
        """Read a file, with the options of `parse`.

        Raises FileError unless the file is a net, a solver or a label map. Faults in it become `problems`.
        """
        document = read_document(Path(path))
        return cls.parse(document, dialect, state, shapes, phase=phase, level=level, stages=stages)

    def save(self, path: Path | str) -> None:
        """Write the text to a file, replacing it atomically. Raises FileError rather than replace weights."""
        check_output(Path(path), Content.NET, net=Path(path))
        write_atomically(Path(path), encode(self.text))

    def apply(self, change: Rewrite | Iterable[TextEdit]) -> Snapshot:
        """The snapshot after a change, read in the change's dialect if it has one."""
        if isinstance(change, Rewrite) and change.dialect is not None:
            return self._edited(change.edits, schema_of(change.dialect))
        return self.edited(change)

    def edited(self, edits: Iterable[TextEdit]) -> Snapshot:
        """The snapshot after plain text edits, in the same dialect."""
        if isinstance(edits, Iterable):
            edits = list(edits)
            if all(isinstance(edit, TextEdit) for edit in edits):
                return self._edited(edits, self.schema)
        raise TypeError(
            "Expected the result of a function such as set_fields, or a list of TextEdit, "
            f"not {reprlib.repr(edits)}."
        )

    def _edited(self, edits: Iterable[TextEdit], schema: Schema) -> Snapshot:
        document = self.document.edited(edits)
        return Snapshot(ParsedNet(document, schema, self.contents), self.state, self.shapes, self)

    def viewed(
        self,
        *,
        dialect: Dialect | Schema | str | None = None,
        state: State | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        phase: Phase | str | None = None,
        level: int | None = None,
        stages: Iterable[str] | None = None,
    ) -> Snapshot:
        """The same text in another dialect or state, or with other sizes given."""
        state = as_state(state or self.state, phase, level, stages)
        given = self.shapes if shapes is None else as_shapes(shapes)
        contents = self.contents
        if dialect is not None:
            contents = ParsedNet(self.document, as_schema(dialect), contents)
        return Snapshot(contents, state, given, self)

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
        """The layers of all phases, in file order. Top-level `input` fields are a first layer named input."""
        return self.contents.layers

    @cached_property
    def analysis(self) -> Analysis:
        state = replace(self.state, stages=self.contents.own_stages + self.state.stages)
        return Analysis(self.contents, state, self.shapes, self._previous_analyses.pop("analysis", None))

    @cached_property
    def other_phase(self) -> Analysis | None:
        """The net in TRAIN while TEST is chosen and the reverse; None if no layer has a rule."""
        earlier = self._previous_analyses.pop("other_phase", None)
        if not self.contents.layer_index.with_rules:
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
        """The errors, warnings and notes, in file order. One stands for all uses of an unknown name."""
        return ReadOnlyList(find_problems(self.analysis, self.other_phase))

    def problems_with(self, *checks: Callable[[Snapshot], Iterable[Problem]]) -> list[Problem]:
        """`problems` and, in file order among them, those of checks that need more than the text.

        The check of a weights file is one. Such a check makes its problems with `checks.problems.place`.
        """
        extra = (problem for check in checks for problem in check(self))
        return sorted([*self.problems, *extra], key=attrgetter("start"))

    @cached_property
    def problems_by_layer(self) -> Mapping[int | None, list[Problem]]:
        grouped: dict[int | None, list[Problem]] = {}
        for problem in each_occurrence(self.problems):
            grouped.setdefault(problem.layer, []).append(problem)
        return MappingProxyType({layer: ReadOnlyList(problems) for layer, problems in grouped.items()})

    def node(self, layer: int | None) -> Node:
        """The block that a layer is written in. For the top-level input, that is the top level."""
        return self.contents.node(layer)

    def message(self, layer: int | None) -> Message:
        """The fields that `node(layer)` can hold."""
        return self.schema.roots[self.kind] if layer is None else self.layers[layer].message

    def layer_at(self, offset: int) -> int | None:
        """The layer whose block holds this offset in the text."""
        item = self.document.item_at(offset)
        first = bisect_left(self.contents.item_indices, max(item - 1, 0))
        last = bisect_left(self.contents.item_indices, item + 1)
        return next(
            (i for i in reversed(range(first, last)) if (node := self.node(i)).start <= offset <= node.end),
            None,
        )

    def find_layer(self, reference: str | int, *, by_phase: bool = False) -> int:
        """The index of a layer, given by name, by index, or as `@N` for the file's Nth layer block from 0.

        With `by_phase`, a name that several layers share means the one that is in the net in this state.
        Raises EditError unless exactly one layer is meant.
        """
        if isinstance(reference, str):
            return self._find_named_layer(reference, by_phase)
        if isinstance(reference, bool) or not hasattr(reference, "__index__"):
            raise TypeError(f"A layer is given by its name or index, not by {type(reference).__name__}.")
        if not 0 <= reference < len(self.layers):
            raise EditError(f"There is no layer {reference}: the net has {len(self.layers)}, counted from 0.")
        return int(reference)

    def _find_named_layer(self, name: str, by_phase: bool) -> int:
        named = self.contents.layer_index.by_name.get(name, ())
        if len(named) == 1:
            return named[0]
        blocks = [index for index, layer in enumerate(self.layers) if layer.entry]
        if named:
            if by_phase and len(active := [index for index in named if self.outcomes[index]]) == 1:
                return active[0]
            places = ", ".join(f"@{blocks.index(index)}" for index in named[:10] if index in blocks)
            raise EditError(
                f"{len(named)} layers are named {name} ({places}). Choose one by its number or by its phase."
            )
        if name[:1] == "@" and name[1:].isascii() and name[1:].isdigit():
            if len(name) > 10 or int(name[1:]) >= len(blocks):
                raise EditError(f"There is no layer {name}: the file has {len(blocks)}, counted from @0.")
            return blocks[int(name[1:])]
        meant = guess(name, (layer.name for layer in self.layers))
        hint = f" Did you mean {meant.word}?" if meant else ""
        raise EditError(f"There is no layer named {name}.{hint}")

    def __repr__(self) -> str:
        if self.kind is not FileKind.NET:
            return f"<Snapshot of a {self.kind.value} in {self.schema.id}>"
        top_level = self.contents.top_level
        name = f" {top_level.name!r}" if isinstance(top_level, NetParameter) and top_level.name else ""
        layers = counted(len(self.layers), "layer")
        return f"<Snapshot{name}: {layers}, {self.schema.id}, {self.state.phase.name}>"
