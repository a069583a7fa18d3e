"""Records docs/drag.gif: a pooling window's size is dragged, and the preview follows.

Run it from the root of the checkout, on a display of at least 1366×768: python -m tools.record_drag
"""

import os
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageQt
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from editor.app import Editor, start_application
from editor.window.main_window import MainWindow

_OUTPUT = Path("docs", "drag.gif")
_STEP_PIXELS = 4
_STEPS = 11
_ARROW = ((0, 0), (0, 17), (4, 13), (7, 20), (10, 19), (7, 12), (12, 12))


def wait(milliseconds: int) -> None:
    """Unlike QTest.qWait, this lets the worker threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def frame(window: MainWindow, pointer: QPoint) -> Image.Image:
    """The window once its preview is current, with a pointer drawn in."""
    wait(150)
    while not window.panes.preview.is_current:
        wait(50)
    picture = ImageQt.fromqpixmap(window.grab()).convert("RGB")
    arrow = [(pointer.x() + x, pointer.y() + y) for x, y in _ARROW]
    ImageDraw.Draw(picture).polygon(arrow, fill="black", outline="white")
    return picture


def record(window: MainWindow) -> list[Image.Image]:
    grid = window.panes.properties.view
    index = grid.model().match(
        grid.model().index(0, 0), Qt.ItemDataRole.DisplayRole, "kernel_size", 1, Qt.MatchFlag.MatchRecursive
    )[0]
    cell, viewport = grid.visualRect(index.siblingAtColumn(1)), grid.viewport()
    start = QPoint(cell.left() + 30, cell.center().y())
    frames = [frame(window, viewport.mapTo(window, start))] * 5
    QTest.mousePress(viewport, Qt.MouseButton.LeftButton, pos=start)
    for step in (*range(1, _STEPS), *range(_STEPS, 0, -1)):
        point = start + QPoint(step * _STEP_PIXELS, 0)
        QTest.mouseMove(viewport, point)
        frames.append(frame(window, viewport.mapTo(window, point)))
    return frames


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["NETWRIGHT_HOME"] = home
        application = start_application()
        window = Editor().open_example("pooling_and_lrn.prototxt")
        window.resize(1366, 768)
        wait(8000)  # for the thumbnails
        first, *others = record(window)
        first.save(_OUTPUT, save_all=True, append_images=others, duration=110, loop=0, optimize=True)
        window.session.preview_edits(())
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
