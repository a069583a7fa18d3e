"""The state of one open file, which every pane shows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack
from shiboken6 import isValid

from editor.weight_changes import MISFIT_CODE, WeightsFix, followed, with_weight_fixes
from params.files import same_file
from params.net.change import Rewrite
from params.net.checks.paths import missing_nets
from params.net.checks.problems import Problem, fix_edits
from params.net.checks.repeats import each_occurrence
from params.net.diff.matching import match_layer
from params.net.shapes import GivenShapes
from params.net.snapshot import Snapshot
from params.net.state import State
from params.schema.dialect import Dialect
from params.schema.findings import Fix
from params.schema.schema import Schema
from params.syntax.edits import TextEdit, apply_edits, difference, inverse
from params.syntax.literals import printable
from params.syntax.patch import EditError
from params.syntax.paths import FieldPath

if TYPE_CHECKING:
    from compute.weights import Weights
    from compute.weights.stored import SavedCopy

Selection = tuple[int, ...]


class Session(QObject):
    """One open file: its text, undo history, selection and loaded weights. Use it on the GUI thread only.

    Panes never talk to each other. They change the file through `apply` or `rewrite`, and redraw on this
    object's signals. `committed` is the snapshot that Save would write. `snapshot` is the one to display: the
    same, except while a value is being dragged or typed, when it includes the `pending_edits`.

    The history covers the weights too, and is never clean while they are unsaved.
    """

    about_to_change = Signal()  # background work on the old snapshot can stop, and leave Python to the panes
    changed = Signal()  # `snapshot` or `problems` changed; `selection` is already valid for it
    selection_changed = Signal()  # different layers are selected; not sent when they are only renumbered
    field_changed = Signal()
    pending_edits_changed = Signal()
    saved_changed = Signal()  # the file was saved, so `saved` is another snapshot
    weights_changed = Signal()
    weights_saved = Signal()  # the same weights now go by the name of another file
    weights_needed = Signal()  # weights that are still being read must be delivered now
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
        self.history_involves_weights = False  # some step changes them, or would have if any were loaded
        self.is_converting = False  # a step is changing the dialect, and the history has yet to count it
        self._files_in_history: set[Path | None] = set()  # of the weights that undo and redo can bring back
        self._saved_copies: list[SavedCopy] = []  # of the changed weights that have been written
        self._problems: list[Problem] | None = None
        self._saved = snapshot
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
            if self.path is not None:
                found = [*found, *missing_nets(self.snapshot.contents, self.path)]
            if self.weights is not None:
                from compute.weights.mistakes import with_weights

                found = with_weights(found, self.snapshot, self.weights)
                found = [with_weight_fixes(problem, self.snapshot) for problem in found]
            self._problems = each_occurrence(found)
        return self._problems

    @property
    def weights_file(self) -> Path | None:
        """The file that holds the weights as they are now, if one does."""
        if self.weights is None:
            return None
        return self.weights.saved_copy.path if self.weights.operations else self.weights.path

    @property
    def original_weights_files(self) -> set[Path]:
        """The files from which the weights were loaded, at any step of the history."""
        return {path for path in (self.weights and self.weights.path, *self._files_in_history) if path}

    @property
    def has_unsaved_weights(self) -> bool:
        return bool(self.weights and self.weights.operations and not self.weights_file)

    def note_weights_file(self, weights: Weights, path: Path) -> None:
        """Record that changed weights have been written to `path`, in place of whatever it held."""
        for earlier in self._saved_copies:
            if earlier.path and same_file(earlier.path, path):
                earlier.path = None
        weights.saved_copy.path = path
        self._saved_copies.append(weights.saved_copy)
        if weights is self.weights:  # the problems name their file
            self._problems = None
            self.weights_saved.emit()
            self.changed.emit()

    def mark_text_saved(self) -> None:
        """The committed text is the one on disk. The history becomes clean, unless weights are unsaved."""
        self.history.setClean()
        if self.has_unsaved_weights:
            self.history.resetClean()

    def weights_misfit(self, layer: int) -> bool:
        """Whether the loaded weights have other shapes than a layer needs, as after a new class count."""
        if self.weights is None:
            return False
        return any(problem.code == MISFIT_CODE and problem.layer == layer for problem in self.problems)

    @property
    def saved(self) -> Snapshot:
        """The text as it was last opened or saved, read in the present dialect and state."""
        saved, now = self._saved, self.committed
        if saved.schema is not now.schema or (saved.state, saved.shapes) != (now.state, now.shapes):
            dialect = None if saved.schema is now.schema else now.schema
            self._saved = saved.viewed(dialect=dialect, state=now.state, shapes=now.shapes)
        return self._saved

    def saved_layer(self, index: int) -> int | None:
        """The index in `saved` of a layer of `snapshot`, even if renamed. None for a layer added since."""
        return match_layer(self.saved, self.snapshot, index)

    def _remember_saved(self, clean: bool) -> None:
        if clean and self._saved is not self.committed:
            self._saved = self.committed
            self.saved_changed.emit()

    def load(self, snapshot: Snapshot, path: Path | None) -> None:
        self.commit_requested.emit()
        self.pending_edits, self.history_involves_weights = (), False
        self.history.clear()
        self._files_in_history.clear()
        self.snapshot = self.committed = snapshot
        self._saved = snapshot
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
            self.history.push(_TextStep(self, title, edits, selection, run))
        else:
            self.preview_edits(())

    def rewrite(self, rewrite: Rewrite, weights: Weights | None = None) -> None:
        """Apply a rewrite as one undo step, with its changes to the dialect and to the loaded weights.

        Give the `weights` that go with the result if they are known. Raises EditError if they cannot follow.
        """
        if rewrite.weight_operations:
            self.weights_needed.emit()
            if weights is None and self.weights is not None:
                weights = followed(self.committed, rewrite, self.weights)
            self.history_involves_weights |= bool(rewrite.edits)
        step: _TextStep
        if weights is not None and weights is not self.weights:
            self.history_involves_weights = True
            step = _WeightsStep(self, rewrite, weights)
        elif rewrite.dialect:
            step = _TextStep(self, rewrite.title, rewrite.edits, rewrite.selection, None)
        else:
            self.apply(rewrite.title, rewrite.edits, rewrite.selection)
            return
        self.history.push(_DialectStep(self, rewrite.dialect, step) if rewrite.dialect else step)

    def fix(self, problem: Problem, fix: Fix) -> None:
        if fix.dialect is not None:
            self.view(dialect=fix.dialect)
        else:
            operations = fix.operations if isinstance(fix, WeightsFix) else ()
            self.mend(
                lambda net: Rewrite(fix.title, fix_edits(net, problem, fix), weight_operations=operations)
            )

    def mend(self, fixing: Callable[[Snapshot], Rewrite]) -> None:
        """Apply a rewrite that is made from some of `problems`. If it is refused, the status bar says why."""
        if self.snapshot is self.committed:  # the problems' offsets are those of the displayed snapshot
            try:
                self.rewrite(fixing(self.committed))
            except EditError as error:
                self.status_message.emit(str(error))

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

    def replace_weights(self, weights: Weights | None) -> None:
        """Load or unload weights. It is an undo step once other steps depend on which weights are loaded."""
        if not (self.history_involves_weights or self.has_unsaved_weights):
            self.set_weights(weights)
            return
        was_clean, self.history_involves_weights = self.history.isClean(), True
        title = f"Load {weights.source}" if weights else "Unload weights"
        self.history.push(_WeightsStep(self, Rewrite(title, ()), weights))
        if was_clean:
            self.mark_text_saved()

    def set_weights(self, weights: Weights | None) -> None:
        """Show other weights without an undo step, as for a net that has just been opened."""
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
            self.about_to_change.emit()
            self.snapshot, self._problems = snapshot, None
            self.selection = tuple(index for index in selection if index < len(snapshot.layers))
            self.changed.emit()

    def _remap_selection(self, snapshot: Snapshot) -> Selection:
        """The indices that the selected layers have in another snapshot."""
        old, new = self.snapshot.layers, snapshot.layers
        if len(old) == len(new):
            return self.selection
        positions, by_name = snapshot.contents.positions, snapshot.contents.layer_index.by_name
        selected = (old[index] for index in self.selection)
        found = (
            positions[layer] if layer in positions else min(by_name.get(layer.name, ()), default=None)
            for layer in selected
        )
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
        super().__init__(printable(title).replace("&", "&&"))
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
        # A later redo restores this selection.
        self._selections = self._selections[0], self._session.selection

    def undo(self) -> None:
        self._session._commit(self._inverse, self._selections[0])


class _WeightsStep(_TextStep):
    """The undo step that changes the weights, and perhaps the text. No pane sees one without the other."""

    def __init__(self, session: Session, rewrite: Rewrite, weights: Weights | None) -> None:
        super().__init__(session, rewrite.title, rewrite.edits, rewrite.selection, None)
        self._before, self._after = session.weights, weights
        session._files_in_history |= {each.path for each in (session.weights, weights) if each}

    def redo(self) -> None:
        self._switch(self._after, super().redo)

    def undo(self) -> None:
        self._switch(self._before, super().undo)

    def _switch(self, weights: Weights | None, change_text: Callable[[], None]) -> None:
        session = self._session
        session.weights, session._problems = weights, None
        if self._edits:
            change_text()
            session.weights_changed.emit()  # `set_weights` would check them all a second time
        else:
            session.set_weights(weights)


class _DialectStep(QUndoCommand):
    """The undo step of a conversion: it switches the dialect, and takes the step that changes the rest.

    It is not a macro of the stack, because PySide does not notice when the stack deletes one of those.
    """

    def __init__(self, session: Session, dialect: Dialect, rest: _TextStep) -> None:
        super().__init__(rest.text())
        self._session, self._before, self._after = session, session.committed.schema, dialect
        self._rest = rest

    def redo(self) -> None:
        with self._converting():
            self._session.view(dialect=self._after)
            self._rest.redo()

    def undo(self) -> None:
        with self._converting():
            self._rest.undo()
            self._session.view(dialect=self._before)

    @contextmanager
    def _converting(self) -> Iterator[None]:
        self._session.is_converting = True
        try:
            yield
        finally:
            self._session.is_converting = False
