"""The graph as an SVG, PNG or PDF file."""

from collections.abc import Sequence
from math import sqrt
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from editor.graph.drawing import Drawing
from editor.graph.fonts import Fonts
from editor.graph.heat import Heat
from editor.graph.layout import GraphLayout
from editor.graph.node_painter import Decoration, needed_width
from editor.severities import severity_by_layer
from editor.theme import LIGHT
from params.files import FileError, write_atomically
from params.net.blocks.block import OutlineEntry
from params.net.costs import layer_costs
from params.net.measures import Measure
from params.net.snapshot import Snapshot

FORMATS = (".svg", ".png", ".pdf")
_MAX_PNG_SIDE = 32_000  # what common viewers can open
_MAX_PNG_PIXELS = 64_000_000
_MAX_PDF_SIDE = 14_400  # points


def export_graph(
    snapshot: Snapshot,
    path: Path,
    suffix: str = "",
    *,
    outline: Sequence[OutlineEntry] = (),
    measure: Measure | None = None,
) -> float:
    """Write the graph in the format of `suffix`, or else of the path. Returns the scale used.

    `outline` says which blocks are folded, and `measure` which cost colours the nodes.
    """
    suffix = suffix or path.suffix.lower()
    if suffix not in FORMATS:
        raise FileError(f"{path} must end in {', '.join(FORMATS)}.")
    fonts, costs = Fonts(), layer_costs(snapshot)
    layout = GraphLayout(snapshot, outline=outline, node_width=needed_width(fonts, snapshot, outline))
    drawing = Drawing(layout, fonts)
    drawing.colour_by(Heat(measure, costs, layout) if measure else None)
    decoration = Decoration(severity_by_layer(snapshot.problems), lambda block: block.costs(costs))
    area = QRectF(*layout.bounds)
    longest = max(area.width(), area.height())
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    scale = 1.0
    if suffix == ".png":
        scale = min(2, _MAX_PNG_SIDE / longest, sqrt(_MAX_PNG_PIXELS / (area.width() * area.height())))
        image = QImage((area.size() * scale).toSize().expandedTo(QSize(1, 1)), QImage.Format.Format_RGB32)
        _paint(image, drawing, snapshot, decoration, area, scale)
        image.save(buffer, "PNG", 80)  # type: ignore[call-overload]
    elif suffix == ".svg":
        svg = QSvgGenerator()
        svg.setOutputDevice(buffer)
        svg.setSize(area.size().toSize())
        svg.setViewBox(QRectF(0, 0, area.width(), area.height()))
        svg.setTitle("Net graph")
        svg.setDescription("")
        _paint(svg, drawing, snapshot, decoration, area, scale)
    else:
        # A higher resolution shrinks the page and leaves the drawing, which has no pixels, whole.
        pdf, resolution = QPdfWriter(buffer), max(96, int(72 * longest / _MAX_PDF_SIDE) + 1)
        pdf.setResolution(resolution)
        pdf.setPageSize(
            QPageSize(
                QSizeF(area.size() * 72 / resolution),
                QPageSize.Unit.Point,
                "",
                QPageSize.SizeMatchPolicy.ExactMatch,
            )
        )
        pdf.setPageMargins(QMarginsF())
        _paint(pdf, drawing, snapshot, decoration, area, scale)
    write_atomically(path, bytes(buffer.data().data()))
    return scale


def _paint(
    device: QPaintDevice,
    drawing: Drawing,
    snapshot: Snapshot,
    decoration: Decoration,
    area: QRectF,
    scale: float,
) -> None:
    with QPainter(device) as painter:
        painter.scale(scale, scale)
        painter.translate(-area.topLeft())
        painter.fillRect(area.adjusted(0, 0, 1 / scale, 1 / scale), QColor(LIGHT.base))
        drawing.paint(painter, area, snapshot, LIGHT, decoration)
        if drawing.heat:
            drawing.heat.paint_legend(painter, area, LIGHT, drawing.fonts.regular)
