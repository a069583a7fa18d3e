"""The commands that concern the whole net: its state and sizes, and the reviewed rewrites."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from editor.dialogs import Form, ask, choose_file, complain, review
from editor.session import Session
from editor.storage.settings import Settings
from params.net.shapes import Shape, format_shape, known, parse_shape
from params.net.snapshot import Snapshot
from params.net.state import State
from params.rewrites.fixing import unapplied_notes, with_certain_fixes
from params.rewrites.rewrite import Rewrite, UnknownSizes
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.schema import Schema
from params.syntax.edits import apply_edits, difference
from params.syntax.patch import EditError

_MOST_SIZES_ASKED = 12
_APPLY, _AS_NEW = "Apply", "Open as a New Net"


class NetCommands(QObject):
    """The rewrites are imported when first used, to keep them out of the start."""

    derived = Signal(object, str)  # a snapshot for a window of its own, and the ending of its name

    def __init__(self, session: Session, settings: Settings, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._settings, self._window = session, settings, window
        self._remembered = session.committed.schema  # the dialect that the file would open in
        session.loaded.connect(self._note_dialect)
        session.changed.connect(self._remember_dialect)
        session.history.cleanChanged.connect(self._remember_dialect)

    def _note_dialect(self) -> None:
        self._remembered = self._session.committed.schema

    def _remember_dialect(self) -> None:
        """Only while the text is that of the file: a conversion that is never saved must leave no trace."""
        session = self._session
        if session.committed.schema is not self._remembered and session.path and session.history.isClean():
            self._note_dialect()
            self._settings.remember(session.path, dialect=self._remembered.id)

    def carry_choices(self, old: Path | None) -> None:
        """The file was saved under a new name."""
        if self._session.path:
            chosen = bool(old and self._settings.of_file(old).get("dialect"))
            self._settings.remember(
                self._session.path,
                dialect=self._remembered.id if chosen else None,
                shapes=dict(self._session.committed.shapes),
            )
            self._remember_dialect()

    def set_phase(self, phase: Phase) -> None:
        state = self._session.snapshot.state
        self._session.view(state=State(phase, state.level, state.stages))

    def choose_stages(self) -> None:
        snapshot = self._session.snapshot
        rules = [
            rule for layer in snapshot.layers for rule in (*layer.parameter.include, *layer.parameter.exclude)
        ]
        stages = ", ".join(dict.fromkeys(stage for rule in rules for stage in (*rule.stage, *rule.not_stage)))

        def take(lines: dict[str, str]) -> None:
            if not lines["Level"].strip().removeprefix("-").isdecimal():
                raise ValueError("The level must be a whole number.")
            chosen = tuple(filter(None, map(str.strip, lines["Stages"].split(","))))
            self._session.view(state=State(snapshot.state.phase, int(lines["Level"]), chosen))

        lead = (
            f"This net's rules name these stages: {stages}."
            if stages
            else "No rule of this net names a stage."
        )
        Form(
            self._window,
            "Level and Stages",
            lead,
            {"Stages": ", ".join(snapshot.state.stages), "Level": str(snapshot.state.level)},
        ).fill(take)

    def set_schema(self, schema: Schema) -> None:
        self._session.view(dialect=schema)

    def load_proto(self) -> None:
        from params.schema.proto import ProtoError, load_proto

        try:
            if path := choose_file(
                self._window, "Use Your Own caffe.proto", self._session.path, "Protocol definitions (*.proto)"
            ):
                self.set_schema(load_proto(path))
        except ProtoError as error:
            complain(self._window, error)

    def give_sizes(self, wanted: Mapping[str, Shape] | None = None) -> bool:
        snapshot = self._session.committed
        shapes = wanted or _open_sizes(snapshot.viewed(shapes={}), snapshot.shapes)

        def take(lines: dict[str, str]) -> None:
            kept = {blob: shape for blob, shape in snapshot.shapes.items() if blob not in lines}
            given = kept | {blob: parse_shape(text) for blob, text in lines.items() if text.strip()}
            self._session.view(shapes=given)
            if self._session.path:
                self._settings.remember(self._session.path, shapes=given)

        lead = "Sizes that the file does not tell, such as 1,3,224,224. " + (
            "The new Input layer needs them."
            if wanted
            else "They are remembered for this file, and never written into it."
        )
        lines = {blob: ",".join(map(str, snapshot.shapes.get(blob, ()))) for blob in shapes}
        return Form(
            self._window,
            "Give Sizes",
            lead,
            lines,
            {blob: format_shape(shape) for blob, shape in shapes.items()},
        ).fill(take)

    def fix_all(self) -> None:
        def fixes(snapshot: Snapshot) -> Rewrite:
            fixed, problems = with_certain_fixes(snapshot)
            notes = (*(problem.message for problem in problems), *unapplied_notes(fixed)) or (
                "No problem has a fix that is the one right answer.",
            )
            return Rewrite("Fix problems", difference(snapshot.text, fixed.text), notes=notes)

        self._review(fixes)

    def upgrade(self) -> None:
        from params.rewrites.upgrade import upgrade

        weights = self._session.weights
        old_weights = (
            f"{weights.path} is itself in the V1 format, which converters refuse too."
            if weights and weights.is_v1
            else ""
        )
        self._review(upgrade, old_weights)

    def deploy(self) -> None:
        from params.rewrites.deploy import deploy

        self._review(deploy, ending="_deploy")

    def cut(self) -> None:
        """With several layers selected, from the first to the last."""
        from params.rewrites.cut import cut

        selection = self._session.selection
        self._review(
            lambda snapshot: cut(snapshot, max(selection), min(selection) if len(selection) > 1 else None),
            ending="_cut",
        )

    def convert(self, target: Dialect) -> None:
        from params.rewrites.convert import convert

        self._review(lambda snapshot: convert(snapshot, target))

    def _review(self, make: Callable[[Snapshot], Rewrite], note: str = "", ending: str = "") -> None:
        """With an `ending`, the result is another net rather than a better one, and can have its own file."""
        session = self._session
        session.commit_requested.emit()
        before = session.committed
        try:
            rewrite = make(before)
        except UnknownSizes as unknown:
            if self.give_sizes(unknown.shapes) and session.committed.shapes != before.shapes:
                self._review(make, note, ending)
            return
        except EditError as error:
            complain(self._window, error)
            return
        notes = [*rewrite.notes, *filter(None, [note])]
        if not rewrite.edits:
            ask(self._window, "Nothing in the text needs to change.", ["OK"], " ".join(notes))
        else:
            after, choices = (
                apply_edits(before.text, rewrite.edits),
                [_AS_NEW, _APPLY] if ending else [_APPLY],
            )
            answer = review(
                self._window, rewrite.title, notes, before.text, after, choices, default=choices[0]
            )
            if answer == _AS_NEW:
                self.derived.emit(_seen_like(before, after), ending)
            if answer != _APPLY:
                return
        if session.committed.text == before.text:  # unless the file was reloaded meanwhile
            session.rewrite(rewrite)


def _seen_like(source: Snapshot, text: str) -> Snapshot:
    """Another net in the same dialect and state, with those of the given sizes that it still needs."""
    net = Snapshot.parse(text, source.schema, source.state)
    needed = {blob for blob, shape in _open_sizes(net, {}).items() if known(shape) is None}
    return net.viewed(shapes={blob: shape for blob, shape in source.shapes.items() if blob in needed})


def _open_sizes(snapshot: Snapshot, given: Mapping[str, object]) -> dict[str, Shape]:
    """The blobs where unknown sizes begin, those that are given already, and the net's inputs."""
    found: dict[str, Shape] = {}
    for layer, outcome in zip(snapshot.layers, snapshot.outcomes, strict=True):
        for top, shape in zip(layer.tops, outcome.tops, strict=True) if outcome else ():
            begins_here = (
                known(shape) is None
                and outcome is not None
                and (outcome.weights is None or all(known(bottom) is not None for bottom in outcome.bottoms))
            )
            if (
                top in given
                or not layer.bottoms
                or (begins_here and len(found) < _MOST_SIZES_ASKED and top not in layer.bottoms)
            ):
                found.setdefault(top, shape)
    return found
