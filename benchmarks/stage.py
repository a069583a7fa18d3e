"""A real editor window, driven by key events, that tells when a pane has been painted."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from editor.app import Editor, start_application
from editor.graph.arrangement import arrange
from editor.storage.opening import read_file
from params.net.snapshot import Snapshot
from params.schema.reading import clear_block_cache

_PATIENCE_SECONDS = 120


class Stage(QObject):
    def __init__(self) -> None:
        self.app = QApplication.instance() or start_application()
        super().__init__()
        self.editor = Editor()
        self.window = self.editor.new_net()
        self.window.resize(1440, 900)
        self.window.activateWindow()
        self.session, self.panes = self.window.session, self.window.panes
        self._painted = False
        self._heartbeat = QTimer(self, interval=50)  # so that a wait can give up
        self._heartbeat.start()
        self.settle()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self._painted |= event.type() == QEvent.Type.Paint
        return False

    def wait_until(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not done():
            if time.monotonic() > deadline:
                raise TimeoutError("the window never got there")
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def repainted(self, view: QAbstractScrollArea, act: Callable[[], object]) -> None:
        """Act, and return when the window has been painted with `view` in it."""
        self._painted = False
        view.viewport().installEventFilter(self)
        act()
        self.wait_until(lambda: self._painted)
        view.viewport().removeEventFilter(self)

    def previewed(self, act: Callable[[], object]) -> None:
        """Act, and return when the new preview has been painted."""
        drawn: list[bool] = []
        connection = self.panes.preview.drawn.connect(lambda: drawn.append(True))
        act()
        self.wait_until(lambda: drawn)
        QObject.disconnect(connection)

    def settle(self, seconds: float = 0.15) -> None:
        """Let timers and workers finish, so that one measurement does not pay for the one before."""
        end = time.monotonic() + seconds
        self.wait_until(
            lambda: (
                time.monotonic() > end
                and (
                    self.panes.preview.is_current
                    or not self.panes.preview.isVisible()
                    or self.session.current is None
                )
            )
        )

    def clear(self) -> None:
        """Back to an empty net in the layout as shipped, with nothing remembered of the last."""
        self.window.load(Snapshot.parse(""), None)
        self.panes.reset_layout()
        clear_block_cache()
        arrange.cache_clear()
        self.settle(0.05)

    def open(self, path: Path) -> None:
        self.repainted(
            self.panes.graph.view, lambda: self.window.load(read_file(path, self.editor.settings), path)
        )

    def select(self, name: str) -> None:
        self.session.select([self.session.snapshot.find_layer(name)])

    def edit_field(self, label: str) -> None:
        grid = self.panes.properties.view
        grid.setFocus()
        grid.go_to(next(row for row in grid.visible_rows() if row.label == label))
        grid.edit_current()

    def press(self, key: Qt.Key | str) -> None:
        target = self.window.focusWidget()
        if isinstance(key, str):
            QTest.keyClicks(target, key)
        else:
            QTest.keyClick(target, key)

    def close(self) -> None:
        self.clear()
        self.window.close()
