"""Keeps the graph's thumbnails in step with the net and with the preview's input."""

from __future__ import annotations

import logging
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer

from compute.errors import Cancelled, ComputeError
from compute.preview.cards import HeatMap
from compute.preview.request import Request
from editor.background import Worker
from editor.graph.canvas import GraphCanvas
from editor.preview.colours import map_image
from editor.preview.pane import PreviewPane
from editor.session import Session
from editor.theme import theme
from params.net.layer_index import changed_indices

if TYPE_CHECKING:
    from compute.inputs.memo import Memo
    from compute.preview.thumbnails import Thumbnail

_log = logging.getLogger(__name__)
_PAUSE_MS = 150  # how long edits and scrolling must rest before work starts


class LiveThumbnails(QObject):
    """Computes the thumbnails in sight one by one, on a thread of its own, while the preview is idle.

    It uses the preview's runner, so neither repeats the other's work. An edit or a preview cancels it.
    """

    def __init__(self, session: Session, graph: GraphCanvas, preview: PreviewPane) -> None:
        super().__init__(graph)
        self._graph, self._preview = graph, preview
        self._worker = Worker(self)
        self._request: Request | None = None  # what the layers in `_done` were computed for
        self._done: set[int] = set()
        self._running = 0  # the layer of the latest job
        self._stop = Event()
        self._memo: Memo | None = None
        self._closed = False
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._start_next)
        self._worker.ready.connect(self._receive)
        graph.painted.connect(self._follow_view)
        session.loaded.connect(graph.thumbnails.clear)
        session.about_to_change.connect(self._cancel)
        for signal in (session.changed, session.weights_changed, preview.controls.changed, preview.drawn):
            signal.connect(self._follow_request)

    @property
    def is_current(self) -> bool:
        return not self._missing()

    def shutdown(self) -> None:
        self._closed = True
        self._timer.stop()
        self._stop.set()
        self._worker.close()
        self._request = self._memo = None

    def _cancel(self) -> None:
        self._stop.set()

    def _missing(self) -> list[int]:
        return [layer for layer in self._graph.thumbnails_in_view() if layer not in self._done]

    def _follow_request(self) -> None:
        """If the net or its input has changed, stop work and fade the pictures that may be out of date."""
        if self._closed:
            return
        old, new = self._request, self._preview.net_request()
        # These options do not change what the net computes.
        new = replace(new, source=replace(new.source, route=None, real_channels=False, labels=None))
        if new == old:
            return
        self._request = new
        self._done.clear()
        self._stop.set()
        self._timer.start()
        changed = changed_indices(old.snapshot.layers, new.snapshot.layers) if old else None
        if changed is None:
            self._graph.thumbnails.clear()
        else:
            self._graph.thumbnails.fade_from(min(changed, default=0))
        self._graph.viewport().update()

    def _follow_view(self) -> None:
        if self._closed:
            return
        missing = self._missing()
        if self._running not in missing:
            self._stop.set()
        if missing and not self._worker.busy:
            self._timer.start()

    def _start_next(self) -> None:
        self._follow_request()
        if self._request is None or self._worker.busy or not (missing := self._missing()):
            return
        if self._preview.jobs.worker.busy:
            self._timer.start()
            return
        self._running, self._stop = missing[0], Event()
        self._worker.submit(partial(self._compute, replace(self._request, layer=missing[0]), self._stop))

    def _compute(self, request: Request, stop: Event) -> Thumbnail | None:
        jobs = self._preview.jobs
        runner = jobs.previewer().runner_on(request.device)  # first, since it guards the imports
        from compute.inputs.memo import Memo
        from compute.preview.thumbnails import compute_thumbnail

        self._memo = self._memo or Memo()
        self._memo.next_round()
        return compute_thumbnail(request, runner, self._memo, lambda: stop.is_set() or jobs.worker.busy)

    def _receive(self, outcome: Thumbnail | Exception | None) -> None:
        if isinstance(outcome, Cancelled) or self._stop.is_set():
            self._timer.start()
            return
        if isinstance(outcome, Exception):
            # A ComputeError is the lack of a GPU, which the preview reports.
            if not isinstance(outcome, ComputeError):
                _log.error("A thumbnail failed", exc_info=outcome)
            outcome = None
        picture = map_image(outcome, theme().base).copy() if isinstance(outcome, HeatMap) else outcome
        self._graph.thumbnails.put(self._running, picture)
        self._done.add(self._running)
        self._graph.viewport().update()
        self._start_next()
