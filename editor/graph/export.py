"""The graph as an SVG, PNG or PDF file."""

from math import sqrt
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from editor.graph.drawing import Drawing, severity_by_layer
from editor.theme import LIGHT
from params.files import FileError, write_atomically
from params.net.snapshot import Snapshot

FORMATS = (".svg", ".png", ".pdf")
_MAX_PNG_SIDE = 32_000  # what common viewers can open
_MAX_PNG_PIXELS = 64_000_000
_MAX_PDF_SIDE = 14_400  # points


def export_graph(snapshot: Snapshot, path: Path, suffix: str = "") -> float:
    """Write the graph in the format of `suffix`, or else of the path. Returns the scale used."""
    suffix = suffix or path.suffix.lower()
    if suffix not in FORMATS:
        raise FileError(f"{path} must end in {', '.join(FORMATS)}.")
    drawing = Drawing(snapshot)
    area = QRectF(*drawing.layout.bounds)
    longest = max(area.width(), area.height())
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    scale = 1.0
    if suffix == ".png":
        scale = min(2, _MAX_PNG_SIDE / longest, sqrt(_MAX_PNG_PIXELS / (area.width() * area.height())))
        image = QImage((area.size() * scale).toSize().expandedTo(QSize(1, 1)), QImage.Format.Format_RGB32)
        _paint(image, drawing, snapshot, area, scale)
        image.save(buffer, "PNG", 80)  # type: ignore[call-overload]
    elif suffix == ".svg":
        svg = QSvgGenerator()
        svg.setOutputDevice(buffer)
        svg.setSize(area.size().toSize())
        svg.setViewBox(QRectF(0, 0, area.width(), area.height()))
        svg.setTitle("Net graph")
        svg.setDescription("")
        _paint(svg, drawing, snapshot, area, scale)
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
        _paint(pdf, drawing, snapshot, area, scale)
    write_atomically(path, bytes(buffer.data().data()))
    return scale


def _paint(device: QPaintDevice, drawing: Drawing, snapshot: Snapshot, area: QRectF, scale: float) -> None:
    with QPainter(device) as painter:
        painter.scale(scale, scale)
        painter.translate(-area.topLeft())
        painter.fillRect(area.adjusted(0, 0, 1 / scale, 1 / scale), QColor(LIGHT.base))
        drawing.paint(painter, area, snapshot, LIGHT, severity_by_layer(snapshot.problems))
