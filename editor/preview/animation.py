"""Play as an animated GIF: the preview once for each position of the window."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from io import BytesIO

from msgspec.structs import replace
from PIL import Image
from PySide6.QtGui import QImage

from compute.errors import ComputeError
from compute.preview.cards import HeatMap, Preview, Role
from compute.preview.close_up import CloseUp
from compute.preview.previewer import SHARED_BUDGET, Previewer
from compute.preview.request import Request
from compute.preview.run_request import RunCallbacks
from editor.preview.drawing import render_image
from editor.preview.playback import STEP_MS

MOST_FRAMES = 60
_PALETTE_FRAMES = 6  # how many frames the colours are chosen from


def play_gif(request: Request, shown: Preview, cancelled: Callable[[], bool]) -> bytes:
    """Play from the cell on show. `shown` is the request's preview. Raises Cancelled or ComputeError."""
    frames = []
    with closing(Previewer(SHARED_BUDGET)) as previewer:
        for cell in _cells(shown):
            moved = replace(request, view_options=replace(shown.view_options, cell=cell))
            preview = previewer.preview(moved, RunCallbacks(cancelled=cancelled))
            if preview.fault:
                raise ComputeError(preview.fault)
            frames.append(_to_pillow(render_image(_without_buttons(preview), density=1)))
    return _gif(frames)


def _cells(shown: Preview) -> Iterator[tuple[float, float]]:
    """The middles of output cells in reading order, as fractions. A small output is played whole."""
    output = shown.card(Role.OUTPUT)
    assert isinstance(output, HeatMap) and output.window
    (rows, columns), (row, column) = output.cells, output.window[:2]
    first = max(min(row * columns + column, rows * columns - MOST_FRAMES), 0)
    for index in range(first, rows * columns)[:MOST_FRAMES]:
        row, column = divmod(index, columns)
        yield (row + 0.5) / rows, (column + 0.5) / columns


def _without_buttons(preview: Preview) -> Preview:
    cards = (replace(card, can_move=False) if isinstance(card, CloseUp) else card for card in preview.cards)
    return replace(preview, cards=tuple(cards))


def _to_pillow(image: QImage) -> Image.Image:
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    size = image.width(), image.height()
    return Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "RGB", image.bytesPerLine())


def _gif(frames: Sequence[Image.Image]) -> bytes:
    # With one palette for all frames, what stands still neither flickers nor is stored again.
    samples, (width, height) = frames[:: max(len(frames) // _PALETTE_FRAMES, 1)], frames[0].size
    sheet = Image.new("RGB", (width, height * len(samples)))
    for place, frame in enumerate(samples):
        sheet.paste(frame, (0, place * height))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(buffer := BytesIO(), "GIF", save_all=True, append_images=rest, duration=STEP_MS, loop=0)
    return buffer.getvalue()
