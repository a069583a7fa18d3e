"""The read-only rows about a layer's trained weights: shape, range, and any NaN or dead filters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from editor.background import Worker
from editor.grid.row import GridRow, Role
from editor.session import Session
from params.net.layer import Layer
from params.net.shapes import format_shape
from params.wording import counted, listed

if TYPE_CHECKING:
    from compute.weights import StoredBlob
    from compute.weights.summaries import BlobSummary, Filters

    _Request = tuple[StoredBlob, Filters | None]

_QUICK_VALUES = 2**18  # a larger blob is summarized off the GUI thread
_TITLE = "Trained weights"


class WeightRows(QObject):
    """Builds the section for the selected layer, and caches the summaries. Its owner must call `close`."""

    summarized = Signal()  # a large blob's summary has arrived

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._summaries: WeakKeyDictionary[StoredBlob, tuple[Filters | None, BlobSummary]]
        self._summaries = WeakKeyDictionary()
        self._requested: list[_Request] = []
        self._worker = Worker(self)
        self._worker.ready.connect(self._store)

    def close(self) -> None:
        self._worker.close()
        self._requested = []

    def section(self) -> GridRow | None:
        """The section about the selected layer. None unless exactly one is, and it has loaded weights."""
        session = self._session
        if session.weights is None or len(session.selection) != 1:
            return None
        layer = session.snapshot.layers[session.selection[0]]
        if not (blobs := session.weights.layers.get(layer.name)):
            return None
        filters = _filters(layer)
        summaries = self._summaries_of([(blobs[0], filters), *((blob, None) for blob in blobs[1:])])
        rows = [_blob_row(slot, blob, summaries[slot]) for slot, blob in enumerate(blobs)]
        faults = _fault_rows([summary for summary in summaries if summary], filters)
        file = session.weights_file
        caption = ", ".join(row.label for row in faults) or (file.name if file else "not saved")
        return GridRow(
            Role.HEADING, _TITLE, caption, build_children=lambda: iter(rows + faults), starts_expanded=True
        )

    def _summaries_of(self, requests: list[_Request]) -> list[BlobSummary | None]:
        missing = [request for request in requests if self._known(request) is None]
        if sum(blob.values.size for blob, _ in missing) <= _QUICK_VALUES:
            self._summaries.update(_summarize(missing))
        elif missing != self._requested:
            self._requested = missing
            self._worker.submit(partial(_summarize, missing))
        return [self._known(request) for request in requests]

    def _known(self, request: _Request) -> BlobSummary | None:
        filters, summary = self._summaries.get(request[0], (None, None))
        return summary if filters == request[1] else None

    def _store(self, result: object, current: bool) -> None:
        if isinstance(result, Exception):
            raise result
        assert isinstance(result, dict)
        self._summaries.update(result)
        if current:
            self._requested = []
            self.summarized.emit()


def _summarize(requests: list[_Request]) -> dict[StoredBlob, tuple[Filters | None, BlobSummary]]:
    from compute.weights.summaries import summarize

    return {blob: (filters, summarize(blob.values, filters)) for blob, filters in requests}


def _filters(layer: Layer) -> Filters | None:
    from compute.weights.summaries import Filters
    from params.rewrites.fold import output_layout

    layout = output_layout(layer)
    return Filters(layout.outputs, layout.output_axis, layout.group) if layout and layout.outputs else None


def _blob_row(slot: int, blob: StoredBlob, summary: BlobSummary | None) -> GridRow:
    if summary is None:
        limits = "…"
    elif summary.limits is None:
        limits = "no finite values"
    elif summary.limits[0] == summary.limits[1]:
        limits = f"all {summary.limits[0]:.3g}"
    else:
        limits = f"{summary.limits[0]:.3g} to {summary.limits[1]:.3g}"
    shape = format_shape(blob.values.shape)
    explanation = f"A stored blob of {shape}, and the range of its values: {limits}."
    return GridRow(Role.DERIVED, f"[{slot}] {shape}", limits, explanation=explanation)


def _fault_rows(summaries: Sequence[BlobSummary], filters: Filters | None) -> list[GridRow]:
    rows = []
    counts = {
        "NaN": sum(summary.nans for summary in summaries),
        "infinite": sum(summary.infinities for summary in summaries),
    }
    for label, count in counts.items():
        if count:
            explanation = "Such values spread to every later layer. They usually mean that training diverged."
            rows.append(GridRow(Role.DERIVED, label, counted(count, "value"), explanation=explanation))
    if filters and (dead := [index for summary in summaries for index in summary.dead_filters]):
        explanation = (
            "These outputs ignore the input, since none of their weights is above a millionth of the "
            f"layer's largest: {listed(map(str, dead), 20)}."
        )
        text = f"{len(dead):,} of {filters.outputs:,}"
        rows.append(GridRow(Role.DERIVED, "dead filters", text, explanation=explanation))
    return rows
