"""Comparing the open net with another file, or with itself as last saved."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from editor.background import Worker
from editor.dialogs import choose_file, show_error
from editor.storage.opening import read_file
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.weights import WEIGHTS_FILES
from params.files import FileError
from params.net.diff.comparison import Change, ChangeKind, Comparison
from params.net.diff.report import ChangeGroup, effects, grouped, headline
from params.net.snapshot import Snapshot
from params.syntax.patch import EditError

if TYPE_CHECKING:
    from compute.weights import Weights
    from compute.weights.distance import BlobChange


class _Result(Struct, frozen=True):
    comparison: Comparison
    groups: list[ChangeGroup]
    summary: list[str]
    blobs: Sequence[BlobChange]


class _OtherWeights:
    """The weights file to compare with. Only the worker's thread uses it, and loads it once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._loaded: Weights | None = None
        self._last: tuple[object, list[BlobChange]] | None = None

    def changes(self, comparison: Comparison, weights: Weights) -> list[BlobChange]:
        from compute.weights import load_weights
        from compute.weights.distance import blob_changes, paired_names

        self._loaded = self._loaded or load_weights(self.path)
        key = weights, paired_names(comparison)  # most edits change neither
        if self._last is None or self._last[0] != key:
            self._last = key, blob_changes(comparison, self._loaded, weights)
        return self._last[1]


class CompareCommands(Commands):
    """While the Changes pane is open, it and the graph's marks follow every edit."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._active = False
        self._other: Snapshot | None = None  # None stands for the file as last saved
        self._other_name = ""
        self._other_weights: _OtherWeights | None = None
        self._comparison: Comparison | None = None
        self._worker = Worker(self)
        self._worker.ready.connect(self._show)
        self._session.changed.connect(self._refresh)
        self._session.saved_changed.connect(self._refresh)
        self._session.loaded.connect(self._stop)
        self._panes.rearranged.connect(self._stop_if_closed)
        self._panes.revert_requested.connect(self._revert)

    def actions(self) -> list[Action]:
        group, session = "file/compare", self._session
        return [
            Action("compare.saved", "Changes Since Last Sa&ve", group, self._compare_with_saved, ["Ctrl+8"]),
            Action("compare.file", "Compare &With…", group, self._choose_file),
            Action(
                "compare.weights",
                "Compare Wei&ghts With…",
                group,
                self._choose_weights,
                enabled=lambda: session.weights,
            ),
        ]

    def _compare_with_saved(self) -> None:
        self._other, self._other_weights = None, None
        self._start()

    def _choose_file(self) -> None:
        filters = "Nets and solvers (*.prototxt *.pt *.txt)"
        if path := choose_file(self._window, "Compare With", self._dialog_folder(), filters):
            try:
                self._other = read_file(path, self._settings)
            except FileError as error:
                show_error(self._window, error)
                return
            self._other_name, self._other_weights = path.name, None
            self._start()

    def _choose_weights(self) -> None:
        if path := choose_file(self._window, "Compare Weights With", self._dialog_folder(), WEIGHTS_FILES):
            self._other_weights = _OtherWeights(path)
            self._start()

    def _start(self) -> None:
        heading = f"From {self._other_name} to this net" if self._other else "Since the last save"
        if self._other_weights:
            heading += f", and from {self._other_weights.path.name} to the loaded weights"
        self._panes.changes.begin(heading, "Take over" if self._other else "Revert")
        self._panes.show_pane(self._panes.changes)
        self._active = True
        self._refresh()

    def _stop_if_closed(self) -> None:
        if self._active and "Changes" not in self._panes.open_panes:
            self._stop()

    def _stop(self) -> None:
        self._active, self._other, self._other_weights, self._comparison = False, None, None, None
        self._panes.graph.view.show_changes({})

    def _refresh(self) -> None:
        session, net = self._session, self._session.committed
        if not self._active or session.snapshot is not net:
            return
        if self._other and self._other.state != net.state:
            self._other = self._other.viewed(state=net.state)
        if self._other and net.shapes and self._other.shapes != net.shapes:
            self._other = self._other.viewed(shapes=net.shapes)
        old = self._other or session.saved
        self._worker.submit(partial(_compare, old, net, self._other_weights, session.weights))

    def _show(self, result: object, current: bool) -> None:
        if not (current and self._active):
            return
        if isinstance(result, _Result):
            self._comparison = result.comparison
            summary = result.summary
            if self._other is None and self._session.has_unsaved_weights:
                summary = [*summary, "The weights have changes too, which are not saved."]
            self._panes.changes.show_changes(result.groups, result.blobs, summary)
            self._panes.graph.view.show_changes(_marks(result.comparison))
        elif isinstance(result, EditError | FileError):
            self._comparison = None
            self._panes.changes.show_message(str(result))
            self._panes.graph.view.show_changes({})
        elif isinstance(result, Exception):
            raise result

    def _revert(self, changes: Sequence[Change]) -> None:
        from params.rewrites.reverting import revert

        self._session.commit_requested.emit()
        # The list is a moment behind the text, and its rows mean nothing for another text.
        if self._comparison and self._comparison.new is self._session.committed:
            try:
                self._session.rewrite(revert(self._comparison, changes))
            except EditError as error:
                show_error(self._window, error)

    def shutdown(self) -> None:
        self._worker.close()
        self._stop()


def _compare(old: Snapshot, new: Snapshot, other: _OtherWeights | None, weights: Weights | None) -> _Result:
    comparison = Comparison(old, new)
    summary = [f"{headline(comparison)}.", *effects(comparison)] if comparison else []
    blobs = other.changes(comparison, weights) if other and weights else []
    return _Result(comparison, grouped(comparison.changes), summary, blobs)


def _marks(comparison: Comparison) -> dict[int, ChangeKind]:
    """For each layer that differs, its last kind of change."""
    return {change.new_index: change.kind for change in comparison.changes if change.new_index is not None}
