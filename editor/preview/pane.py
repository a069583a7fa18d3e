"""The Preview pane: what the selected layer does, kept in step with every edit."""

import logging
from itertools import islice
from pathlib import Path
from typing import Literal

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPalette, QShowEvent
from PySide6.QtWidgets import QWidget

from compute.errors import Cancelled
from compute.inputs.options import ImageOptions, Preprocessing
from compute.inputs.preprocessing import stated_preprocessing
from compute.preview.cards import Preview
from compute.preview.filler_field import filler_path
from compute.preview.pinned import PinnedTensor
from compute.preview.request import Request
from editor.preview.canvas import PreviewCanvas
from editor.preview.card_painter import ChooseCell, ChooseChannel, TakeVariant
from editor.preview.controls import Controls
from editor.preview.jobs import PreviewWorker
from editor.preview.playback import Playback
from editor.preview.progress import ProgressStrip
from editor.session import Session
from editor.widgets import stack
from params.net.layer import Layer
from params.net.wiring import Wiring
from params.schema.schema import FileKind

_log = logging.getLogger(__name__)
_FIRST_DELAY_MS = 30  # the first request sets off heavy imports, and a new window needs several frames


class PreviewPane(QWidget):
    """Shows what the selected layer does to its input.

    On each change of the session or the controls it builds a Request and hands it to a worker thread. The old
    picture stays, marked as stale, until the new Preview arrives. While hidden it computes nothing.
    """

    device_changed = Signal(str, str)  # where the preview runs, and why not on a GPU
    drawn = Signal()  # the picture on screen is that of the latest request

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Preview")
        self.session = session
        self.source_folder: Path | None = None  # of the net that an untitled one was made from
        self.controls = Controls(session, self._stated_preprocessing)
        self.canvas = PreviewCanvas()
        self._playback = Playback(self.canvas)
        self._worker = PreviewWorker(self)
        self._progress = ProgressStrip(self.canvas, self._worker.progress)
        stack(self, self.controls, self.canvas)
        self.canvas.add_landmarks(self)
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._channels: int | None = None  # of the selected layer's top
        self.selected_for_input: tuple[int, ...] = ()  # what `open_input` selected, rather than the user
        self._device: Literal["auto", "cpu", "gpu"] = "auto"
        self._device_line = ""
        self._pinned: PinnedTensor | None = None
        self._as_selected: Layer | None = None
        self._requested: Request | None = None
        self.shown_request: Request | None = None
        self._prompted_weights: Path | None = None  # the weights whose preprocessing the user was asked for
        self._closed = False
        self._painted_wiring: Wiring | None = None  # of the net that the window last had time to paint
        self._start_timer = QTimer(self, singleShot=True, interval=_FIRST_DELAY_MS)
        self._start_timer.timeout.connect(self._start)

        session.selection_changed.connect(self._follow_selection)
        session.weights_saved.connect(self._request_again)  # the caption names their file
        for signal in (
            session.changed,
            session.field_changed,
            session.weights_changed,
            session.saved_changed,
            self.controls.changed,
            self.controls.compare.changed,
        ):
            signal.connect(self._refresh)
        self.controls.compare.pin_toggled.connect(self._pin)
        self.canvas.pointed.connect(lambda cell: self.controls.set_view_options(cell=tuple(cell)))
        self.canvas.channel_stepped.connect(self.controls.channel.step)
        self.canvas.activated.connect(self._act)
        self.canvas.painted.connect(self._painted)
        self._worker.worker.ready.connect(self._receive)
        self._worker.partly_ready.connect(self._receive_part, Qt.ConnectionType.QueuedConnection)
        self._progress.cancelled.connect(self._cancel)
        self._progress.retried.connect(self._refresh)

    @property
    def preview(self) -> Preview:
        """The preview that is on show."""
        return self.canvas.preview

    @property
    def is_current(self) -> bool:
        return not (self._start_timer.isActive() or self._worker.worker.busy or self.canvas.stale)

    @property
    def jobs(self) -> PreviewWorker:
        return self._worker

    def net_request(self) -> Request:
        """A request for the first layer, with only the input, weights and device that all layers share."""
        session = self.session
        return Request(
            session.snapshot,
            0,
            self.controls.source,
            weights=session.weights,
            folder=self.folder(),
            device=self._device,
        )

    def set_device(self, device: Literal["auto", "cpu", "gpu"]) -> None:
        self._device = device
        self.controls.compare.set_pinned(False)
        self._refresh()

    def open_input(self, path: Path) -> None:
        self._requested = None  # the same file may have changed
        self.controls.open_file(path)
        session = self.session
        if session.current is None and session.weights is None:  # or the file would seem to do nothing
            readers = (
                index for index in session.snapshot.wiring.active if session.snapshot.layers[index].bottoms
            )
            self.selected_for_input = tuple(islice(readers, 1))
            session.select(self.selected_for_input)
        self._refresh()

    def files_read(self) -> list[Path]:
        """The files that the preview reads, which no output may replace."""
        source, weights = self.controls.source, self.session.weights
        own_mean = source.image_options.mean_file if source.image_options else ""
        mean = Path(own_mean) if own_mean else self._stated_preprocessing().mean_file
        paths = (weights.path if weights else None, mean, source.labels, *(path for _, path in source.files))
        return [path for path in paths if path]

    def shutdown(self) -> None:
        self._closed = True
        self._start_timer.stop()
        self._progress.finish()
        self._worker.close()
        # Qt's connections can keep a closed window's Python objects alive, so let go of its tensors now.
        self._pinned = self._requested = self.shown_request = None
        self.canvas.show_preview(Preview())

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._worker.worker.busy:
            self._worker.cancel()
            self._requested = None

    def folder(self) -> Path | None:
        """Where the files that the net names are sought."""
        return self.session.path.parent if self.session.path else self.source_folder

    def _stated_preprocessing(self) -> Preprocessing:
        return stated_preprocessing(self.session.snapshot, self.session.weights, self.folder())

    def set_image_options(self, options: ImageOptions | None) -> None:
        self.controls.set_source(replace(self.controls.source, image_options=options))

    def _ask_for_preprocessing(self, reason: str, stated: Preprocessing) -> None:
        """Ask how to prepare the image, once for each weights file. Later changes go through Options."""
        weights = self.session.weights
        if weights is None or weights.path is None or weights.path == self._prompted_weights:
            return
        from editor.preview.preprocessing_dialog import PreprocessingDialog

        self._prompted_weights = weights.path
        dialog = PreprocessingDialog(self, reason, stated, [self.folder() or Path(), weights.path.parent])
        dialog.chosen.connect(self.set_image_options)
        dialog.open()

    def _follow_selection(self) -> None:
        self._playback.stop()
        self._as_selected = None
        # A channel that the user chose stays chosen along layers that keep their channels.
        index = self.session.current
        outcome = None if index is None else self.session.snapshot.outcomes[index]
        shape = outcome.tops[0] if outcome and outcome.tops else None
        channels = shape[1] if shape and len(shape) > 1 else None
        if channels != self._channels or self.preview.extents.channels != channels:
            self.controls.forget_channel()
        self._channels = channels
        if self._request() != self._requested:  # an edit that selects has asked for it already
            self._worker.cancel()
            self._requested = None
        self._refresh()

    def _act(self, action: object) -> None:
        if isinstance(action, ChooseChannel):
            self.controls.set_view_options(channel=action.channel)
        elif isinstance(action, TakeVariant):
            self.controls.compare.take(action.path, action.value)
        elif isinstance(action, ChooseCell):
            self.canvas.point_at(action.row, action.column)

    def _pin(self, on: bool) -> None:
        self._pinned = self.preview.kept if on else None
        self._refresh()

    def _request(self) -> Request | None:
        session, index = self.session, self.session.current
        if index is None:
            return None
        layer = session.snapshot.layers[index]
        if self._as_selected is None or self._as_selected.type is not layer.type:
            self._as_selected = layer
        return Request(
            session.snapshot,
            index,
            self.controls.source,
            self.controls.view_options,
            session.weights,
            filler_path(layer, session.field),
            self.folder(),
            self._device,
            self._pinned,
            self._as_selected,
            session.saved,
            self.controls.compare.comparison,
        )

    def _start(self) -> None:
        self._painted_wiring = self.session.snapshot.wiring
        self._start_timer.setInterval(0)
        self._refresh()

    def _request_again(self) -> None:
        self._requested = None
        self._refresh()

    def _refresh(self) -> None:
        if self._closed:
            return
        if not self.isVisible():
            self.canvas.mark_stale()
            self._requested = None
        elif self.session.snapshot.kind is FileKind.SOLVER:
            from compute.preview.solver_cards import solver_preview

            self._requested = self.shown_request = None
            self._progress.finish()
            # It takes a millisecond and no NumPy, so it needs no worker.
            self.canvas.show_preview(solver_preview(self.session.snapshot, self.session.saved))
            self.controls.follow(self.preview)
        elif (request := self._request()) is None:
            self._requested = None
            self._show_hint(self._empty_hint())
        elif request != self._requested:
            if request.snapshot.wiring is self._painted_wiring:
                self._requested = request
                self._worker.submit(request)
                self._progress.expect()
            else:  # planning the run of a rewired net is Python's work, and would hold up the other panes
                self._requested = None
                self._start_timer.start()
            if self.canvas.hint or self._painted_wiring is None:
                self.canvas.show_preview(Preview(), hint="Preparing the preview…")
            self._mark_if_stale()

    def _mark_if_stale(self) -> None:
        """Mark the picture as out of date, unless only the selected cell has changed."""
        asked, answered = self._requested, self.shown_request
        if not (asked and answered and _same_apart_from_cell(asked, answered)):
            self.canvas.mark_stale()
            self.canvas.forget_cell()

    def _empty_hint(self) -> str:
        snapshot = self.session.snapshot
        if snapshot.kind is not FileKind.NET:
            return "Only nets and solvers have a preview. Open one to see it."
        return (
            "Select a layer to see what it does." if snapshot.layers else "Add a layer to see what it does."
        )

    def _show_hint(self, hint: str) -> None:
        self.shown_request = None
        self._progress.finish()
        self.controls.follow(Preview(route=self.net_request().route))
        self.canvas.show_preview(Preview(), hint=hint)

    def _receive_part(self, request: Request, preview: Preview) -> None:
        if request == self._requested:
            self.canvas.show_preview(preview)

    def _receive(self, outcome: tuple[Request, Preview] | Exception, is_latest: bool) -> None:
        if isinstance(outcome, Cancelled) or self._requested is None:
            return
        if isinstance(outcome, Exception):
            _log.error("The preview failed", exc_info=outcome)
            fault = f"The preview failed with an internal error: {outcome!r}. Your net is not affected."
            outcome = self._requested, Preview(fault=fault)
        self.shown_request, preview = outcome
        self.canvas.show_preview(preview)
        self.controls.follow(preview)
        self._progress.finish()
        if not is_latest:
            self._progress.expect()
            self._mark_if_stale()
        elif (stated := preview.incomplete_preprocessing) is not None:
            self.canvas.show_preview(Preview(), hint=f"{preview.fault} Set the mean and scale under Options.")
            self._ask_for_preprocessing(preview.fault, stated)
        if preview.device and preview.device != self._device_line:
            self._device_line = preview.device
            self.device_changed.emit(preview.device, preview.device_reason)

    def _painted(self) -> None:
        if self.is_current:
            self.drawn.emit()

    def _cancel(self) -> None:
        self._worker.cancel()
        self._requested = None
        self._show_hint("Preview cancelled. Run again continues where it stopped.")
        self._progress.offer_retry()


def _same_apart_from_cell(first: Request, second: Request) -> bool:
    return first == replace(second, view_options=replace(second.view_options, cell=first.view_options.cell))
