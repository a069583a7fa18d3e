"""Sliding the window over the input: by one step, or steadily while Play is on."""

from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut

from compute.preview.cards import Preview
from compute.preview.close_up import CloseUp, StepCell, TogglePlay
from editor.preview.canvas import PreviewCanvas

STEP_MS = 300
_KEYS = {"Space": TogglePlay(), ",": StepCell(-1), ".": StepCell(1)}


def can_play(preview: Preview) -> bool:
    return any(isinstance(card, CloseUp) and card.can_move for card in preview.cards)


class Playback(QObject):
    """Answers the buttons of a canvas's close-up, and the keys that stand for them."""

    def __init__(self, canvas: PreviewCanvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._timer = QTimer(self, interval=STEP_MS)
        self._timer.timeout.connect(self._advance)
        canvas.activated.connect(self._act)
        for key, action in _KEYS.items():
            shortcut = QShortcut(QKeySequence(key), canvas)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(partial(self._act, action))

    def stop(self) -> None:
        if self._canvas.playing:
            self._timer.stop()
            self._canvas.playing = False
            self._canvas.update()

    def _act(self, action: object) -> None:
        if isinstance(action, StepCell):
            self.stop()
            self._canvas.step_cell(action.cells)
        elif isinstance(action, TogglePlay) and self._canvas.playing:
            self.stop()
        elif isinstance(action, TogglePlay):
            self._canvas.playing = True
            self._timer.start()
            self._advance()

    def _advance(self) -> None:
        if not self._canvas.isVisible() or not can_play(self._canvas.preview):
            self.stop()
        elif not self._canvas.stale:
            self._canvas.step_cell(1)
