"""The state of one open file, which every pane shows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack
from shiboken6 import isValid

from params.net.change import Rewrite
from params.net.checks.problems import Problem, fix_edits
from params.net.checks.repeats import each_occurrence
from params.net.shapes import GivenShapes
from params.net.snapshot import Snapshot
from params.net.state import State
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
    """One open file: its text, undo history, selection and loaded weights. Use it on the GUI thread only.

    Panes never talk to each other. They change the file through `apply` or `rewrite`, and redraw on this
    object's signals. `committed` is the snapshot that Save would write. `snapshot` is the one to display: the
    same, except while a value is being dragged or typed, when it includes the `pending_edits`.
    """

    changed = Signal()  # `snapshot` or `problems` changed; `selection` is already valid for it
    selection_changed = Signal()  # different layers are selected; not sent when they are only renumbered
    field_changed = Signal()
    pending_edits_changed = Signal()
    saved_changed = Signal()  # the file was saved, so `saved` is another snapshot
    weights_changed = Signal()
    loaded = Signal()  # another file has replaced this one; the other signals follow
    revealed = Signal(object)  # a Problem that the user wants to go to
    commit_requested = Signal()  # an editor that holds an unfinished value must commit it now
    status_message = Signal(str)  # a line for the status bar

    def __init__(self, snapshot: Snapshot, path: Path | None = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.snapshot = snapshot
        self.committed = snapshot
        self.pending_edits: Sequence[TextEdit] = ()  # edits to the committed text, not yet in the history
        self.path = path
        self.selection: Selection = ()  # the last is the current layer; with none, the top level is shown
        self.field: FieldPath = ()  # the grid's current row
        self.weights: Weights | None = None
        self.history = QUndoStack(self)
        self._problems: list[Problem] | None = None
        self._saved = snapshot
        self._saved_by_name: dict[str, list[int]] | None = None
        self.history.cleanChanged.connect(self._remember_saved)

    def __del__(self) -> None:
        # The undo steps refer back to the session. When the collector breaks that cycle, PySide 6.8 and 6.9
        # can free a step that the QUndoStack still owns, so empty the stack first.
        if isValid(self.history):
            self.history.blockSignals(True)
            self.history.clear()

    @property
    def current(self) -> int | None:
        """The index of the layer selected last."""
        return self.selection[-1] if self.selection else None

    @property
    def problems(self) -> list[Problem]:
        """The net's problems and any mismatches with the loaded weights, once for each place to mark."""
        if self._problems is None:
            found = self.snapshot.problems
            if self.weights is not None:
                from compute.weights import weight_problems

                found = self.snapshot.problems_with(partial(weight_problems, weights=self.weights))
            self._problems = each_occurrence(found)
        return self._problems

    @property
    def saved(self) -> Snapshot:
        """The text as it was last opened or saved, read in the present dialect and state."""
        saved, now = self._saved, self.committed
        if saved.schema is not now.schema or (saved.state, saved.shapes) != (now.state, now.shapes):
            dialect = None if saved.schema is now.schema else now.schema
            self._set_saved(saved.viewed(dialect=dialect, state=now.state, shapes=now.shapes))
        return self._saved

    def saved_layer(self, index: int) -> int | None:
        """The index in `saved` of a layer of `snapshot`, even if renamed. None for a layer added since."""
        old, new = self.saved.layers, self.snapshot.layers
        layer = new[index]
        if index < len(old) and old[index] is layer:
            return index
        if self._saved_by_name is None:
            self._saved_by_name = {}
            for position, each in enumerate(old):
                self._saved_by_name.setdefault(each.name, []).append(position)
        if namesakes := self._saved_by_name.get(layer.name):
            rules = layer.parameter.include
            return min(namesakes, key=lambda i: (old[i].parameter.include != rules, abs(i - index)))
        is_renamed = len(old) == len(new) and old[index].bottoms == layer.bottoms
        return index if is_renamed else None

    def _remember_saved(self, clean: bool) -> None:
        if clean and self._saved is not self.committed:
            self._set_saved(self.committed)
            self.saved_changed.emit()

    def _set_saved(self, snapshot: Snapshot) -> None:
        self._saved, self._saved_by_name = snapshot, None

    def load(self, snapshot: Snapshot, path: Path | None) -> None:
        self.commit_requested.emit()
        self.history.clear()
        self.pending_edits = ()
        self.snapshot = self.committed = snapshot
        self._set_saved(snapshot)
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
        """Set the pending edits and, with `show`, display their result. Pass no edits to discard them."""
        self.pending_edits = edits
        self._show(self.committed.edited(edits) if edits and show else self.committed, self.selection)
        self.pending_edits_changed.emit()

    def apply(
        self,
        title: str,
        edits: Sequence[TextEdit],
        selection: Selection | None = None,
        *,
        run: Hashable = None,
    ) -> None:
        """Edit the committed text as one undo step. Consecutive steps with an equal `run` merge."""
        edits = [edit for edit in edits if self.committed.text[edit.start : edit.end] != edit.text]
        if edits:
            self.history.push(_TextStep(self, printable(title).replace("&", "&&"), edits, selection, run))
        else:
            self.preview_edits(())

    def rewrite(self, rewrite: Rewrite) -> None:
        """Apply a rewrite as one undo step, together with its change of dialect if it has one."""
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
        elif self.snapshot is self.committed:  # the problem's offsets are those of the displayed snapshot
            self.apply(fix.title, fix_edits(self.snapshot, problem, fix))

    def view(
        self,
        *,
        dialect: Dialect | Schema | None = None,
        state: State | None = None,
        shapes: GivenShapes | None = None,
    ) -> None:
        """Read the same text in another dialect or state, or with other input sizes."""
        self.commit_requested.emit()
        self.committed = self.committed.viewed(dialect=dialect, state=state, shapes=shapes)
        self._show(self.committed, self._remap_selection(self.committed))

    def set_weights(self, weights: Weights | None) -> None:
        self.weights, self._problems = weights, None
        self.weights_changed.emit()
        self.changed.emit()

    def _commit(self, edits: Sequence[TextEdit], selection: Selection | None) -> None:
        """Change the committed text. Only undo steps call this; everything else goes through `apply`."""
        self.pending_edits = ()
        self.committed = self.committed.edited(edits)
        remapped = self._remap_selection(self.committed)
        if selection is None:
            selection = remapped
        else:
            selection = tuple(index for index in selection if index < len(self.committed.layers))
        some_were_removed = len(remapped) < len(self.selection)
        self._show(self.committed, selection)
        if some_were_removed or selection != remapped:
            self.selection_changed.emit()

    def _show(self, snapshot: Snapshot, selection: Selection) -> None:
        if snapshot is not self.snapshot:
            self.snapshot, self._problems = snapshot, None
            self.selection = tuple(index for index in selection if index < len(snapshot.layers))
            self.changed.emit()

    def _remap_selection(self, snapshot: Snapshot) -> Selection:
        """The indices that the selected layers have in another snapshot."""
        old, new = self.snapshot.layers, snapshot.layers
        if len(old) == len(new):
            return self.selection
        by_layer = {layer: index for index, layer in enumerate(new)} if self.selection else {}
        if all(old[index] in by_layer for index in self.selection):
            return tuple(by_layer[old[index]] for index in self.selection)
        by_name = {layer.name: index for index, layer in reversed(list(enumerate(new)))}
        found = (by_layer.get(old[index], by_name.get(old[index].name)) for index in self.selection)
        return tuple(index for index in found if index is not None)


class _TextStep(QUndoCommand):
    """The undo step for any change of text. It keeps edits, not snapshots, to keep the history small."""

    def __init__(
        self,
        session: Session,
        title: str,
        edits: Sequence[TextEdit],
        selection: Selection | None,
        merge_key: Hashable,
    ) -> None:
        super().__init__(title)
        self._session = session
        self._edits = edits
        self._inverse = inverse(session.committed.text, edits)
        self._selections = session.selection, selection
        self._merge_key = merge_key

    def id(self) -> int:
        return -1 if self._merge_key is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _TextStep) or other._merge_key != self._merge_key:
            return False
        after = self._session.committed.text
        before = apply_edits(apply_edits(after, other._inverse), self._inverse)
        self._edits, self._selections = difference(before, after), (self._selections[0], other._selections[1])
        self._inverse = inverse(before, self._edits)
        return True

    def redo(self) -> None:
        self._session._commit(self._edits, self._selections[1])
        self._selections = (
            self._selections[0],
            self._session.selection,
        )  # a later redo restores this selection

    def undo(self) -> None:
        self._session._commit(self._inverse, self._selections[0])


class _DialectStep(QUndoCommand):
    """The undo step that switches the dialect, as part of a conversion."""

    def __init__(self, session: Session, dialect: Dialect) -> None:
        super().__init__()
        self._session, self._before, self._after = session, session.committed.schema, dialect

    def redo(self) -> None:
        self._session.view(dialect=self._after)

    def undo(self) -> None:
        self._session.view(dialect=self._before)
