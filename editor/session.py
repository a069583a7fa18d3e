"""One open file: its current snapshot, its undo history and what is selected. Every pane mirrors it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from params.net.analysis import GivenShapes
from params.net.checks.problems import Problem, fix_edits
from params.net.snapshot import Snapshot
from params.net.state import State
from params.rewrites.rewrite import Rewrite
from params.schema.dialect import Dialect
from params.schema.findings import Fix
from params.schema.schema import Schema
from params.syntax.edits import TextEdit, apply_edits, difference, inverse
from params.syntax.literals import printable
from params.syntax.paths import FieldPath

if TYPE_CHECKING:
    from compute.weights import Weights

Selection = tuple[int, ...]


class Session(QObject):
    changed = Signal()  # `snapshot` or `problems` is new; `selection` already fits it
    selection_changed = Signal()  # other layers are selected, not merely the same ones under new numbers
    field_changed = Signal()
    tried = Signal()  # `trial` is new
    weights_changed = Signal()
    loaded = Signal()  # another file has taken this one's place; the other signals follow
    revealed = Signal(object)  # a Problem that the user wants to go to
    commit_requested = Signal()  # an editor that holds a half-made value must commit it now
    status_message = Signal(str)  # a line for the status bar

    def __init__(self, snapshot: Snapshot, path: Path | None = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.snapshot = snapshot  # what the panes show: the committed text, or a value that is being tried
        self.committed = snapshot
        self.trial: Sequence[TextEdit] = ()  # edits to the committed text that are being tried
        self.path = path
        self.selection: Selection = ()  # the last is the current layer; with none, the top level is shown
        self.field: FieldPath = ()  # the grid's current row
        self.weights: Weights | None = None
        self.history = QUndoStack(self)
        self._problems: list[Problem] | None = None

    @property
    def current(self) -> int | None:
        return self.selection[-1] if self.selection else None

    @property
    def problems(self) -> list[Problem]:
        """The net's own, and where it does not fit the loaded weights."""
        if self.weights is None:
            return self.snapshot.problems
        if self._problems is None:
            from compute.weights import weight_problems

            found = [*self.snapshot.problems, *weight_problems(self.snapshot, self.weights)]
            self._problems = sorted(found, key=lambda problem: problem.start)
        return self._problems

    def load(self, snapshot: Snapshot, path: Path | None) -> None:
        self.commit_requested.emit()
        self.history.clear()
        self.trial = ()
        self.snapshot = self.committed = snapshot
        self.path, self.selection, self.weights, self._problems = path, (), None, None
        for signal in (self.loaded, self.weights_changed, self.changed, self.selection_changed):
            signal.emit()

    def select(self, layers: Iterable[int]) -> None:
        if (selection := tuple(dict.fromkeys(layers))) != self.selection:
            self.commit_requested.emit()
            self.selection = selection
            self.selection_changed.emit()

    def focus_field(self, path: FieldPath) -> None:
        if path != self.field:
            self.field = path
            self.field_changed.emit()

    def reveal(self, problem: Problem) -> None:
        self.select(() if problem.layer is None else (problem.layer,))
        self.revealed.emit(problem)

    def preview_edits(self, edits: Sequence[TextEdit], *, show: bool = True) -> None:
        """Try edits to the committed text without making them. No edits ends the trial."""
        self.trial = edits
        self._show(self.committed.edited(edits) if edits and show else self.committed, self.selection)
        self.tried.emit()

    def apply(
        self,
        title: str,
        edits: Sequence[TextEdit],
        selection: Selection | None = None,
        *,
        run: Hashable = None,
    ) -> None:
        """Edit the committed text as one undo step. Steps in a row with an equal `run` become one."""
        edits = [edit for edit in edits if self.committed.text[edit.start : edit.end] != edit.text]
        if edits:
            self.history.push(_Step(self, printable(title).replace("&", "&&"), edits, selection, run))
        else:
            self.preview_edits(())

    def rewrite(self, rewrite: Rewrite) -> None:
        if rewrite.dialect is None:
            self.apply(rewrite.title, rewrite.edits, rewrite.selection)
            return
        self.history.beginMacro(rewrite.title)
        self.history.push(_DialectStep(self, rewrite.dialect))
        self.apply(rewrite.title, rewrite.edits, rewrite.selection)
        self.history.endMacro()

    def fix(self, problem: Problem, fix: Fix) -> None:
        if fix.dialect is not None:
            self.view(dialect=fix.dialect)
        elif self.snapshot is self.committed:  # the problem's offsets are those of the snapshot on show
            self.apply(fix.title, fix_edits(self.snapshot, problem, fix))

    def view(
        self,
        *,
        dialect: Dialect | Schema | None = None,
        state: State | None = None,
        shapes: GivenShapes | None = None,
    ) -> None:
        """Read the same text in another dialect or state, or with other sizes given."""
        self.commit_requested.emit()
        self.committed = self.committed.viewed(dialect=dialect, state=state, shapes=shapes)
        self._show(self.committed, self._followed(self.committed))

    def set_weights(self, weights: Weights | None) -> None:
        self.weights, self._problems = weights, None
        self.weights_changed.emit()
        self.changed.emit()

    def commit(self, edits: Sequence[TextEdit], selection: Selection | None) -> None:
        """For undo steps only; all others call `apply`."""
        self.trial = ()
        self.committed = self.committed.edited(edits)
        followed = self._followed(self.committed)
        chosen = (
            followed if selection is None else tuple(i for i in selection if i < len(self.committed.layers))
        )
        lost = len(followed) < len(self.selection)
        self._show(self.committed, chosen)
        if lost or chosen != followed:
            self.selection_changed.emit()

    def _show(self, snapshot: Snapshot, selection: Selection) -> None:
        if snapshot is not self.snapshot:
            self.snapshot, self._problems = snapshot, None
            self.selection = tuple(index for index in selection if index < len(snapshot.layers))
            self.changed.emit()

    def _followed(self, snapshot: Snapshot) -> Selection:
        """The selection as numbered in another snapshot."""
        old, new = self.snapshot.layers, snapshot.layers
        if len(old) == len(new):
            return self.selection
        by_layer = {layer: index for index, layer in enumerate(new)} if self.selection else {}
        if all(old[index] in by_layer for index in self.selection):
            return tuple(by_layer[old[index]] for index in self.selection)
        by_name = {layer.name: index for index, layer in reversed(list(enumerate(new)))}
        found = (by_layer.get(old[index], by_name.get(old[index].name)) for index in self.selection)
        return tuple(index for index in found if index is not None)


class _Step(QUndoCommand):
    """Every change of text. It keeps edits, not snapshots, so that a long history stays small."""

    def __init__(
        self,
        session: Session,
        title: str,
        edits: Sequence[TextEdit],
        selection: Selection | None,
        run: Hashable,
    ) -> None:
        super().__init__(title)
        self._session = session
        self._edits = edits
        self._undoing = inverse(session.committed.text, edits)
        self._selections = session.selection, selection
        self._run = run

    def id(self) -> int:
        return -1 if self._run is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Step) or other._run != self._run:
            return False
        after = self._session.committed.text
        before = apply_edits(apply_edits(after, other._undoing), self._undoing)
        self._edits, self._selections = difference(before, after), (self._selections[0], other._selections[1])
        self._undoing = inverse(before, self._edits)
        return True

    def redo(self) -> None:
        self._session.commit(self._edits, self._selections[1])
        self._selections = self._selections[0], self._session.selection  # a later redo goes back there

    def undo(self) -> None:
        self._session.commit(self._undoing, self._selections[0])


class _DialectStep(QUndoCommand):
    """The half of a conversion that is not text."""

    def __init__(self, session: Session, dialect: Dialect) -> None:
        super().__init__()
        self._session, self._before, self._after = session, session.committed.schema, dialect

    def redo(self) -> None:
        self._session.view(dialect=self._after)

    def undo(self) -> None:
        self._session.view(dialect=self._before)
