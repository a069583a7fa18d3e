"""Colouring the graph by what each layer costs."""

from collections.abc import Iterable, Mapping
from math import sqrt

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from editor.graph.fonts import GraphFont
from editor.graph.layout import GraphLayout
from editor.theme import Theme
from params.net.costs import Costs
from params.net.measures import Measure

_RAMP = ("#66707e", "#5b55b0", "#a3388f", "#d92b1c")  # each is dark enough for white text
_LEGEND_HEIGHT = 22


class Heat:
    """One measure of a graph's layers and folded blocks, on a scale up to the costliest of them."""

    def __init__(self, measure: Measure, costs: Mapping[int, Costs], layout: GraphLayout) -> None:
        self.measure, self.costs, self.layout = measure, costs, layout
        # By the layers of the stacks, where a folded block goes by its output.
        self._amounts = {layer: self._sum((layer,)) for stack in layout.stacks for layer in stack}
        self._amounts |= {block.output: self._sum(block.layers) for block in layout.block_of.values()}
        self.highest = max(self._amounts.values(), default=0)

    def _sum(self, layers: Iterable[int]) -> int:
        return sum(getattr(self.costs[i], self.measure.value) or 0 for i in layers if i in self.costs)

    def text(self, layer: int) -> str:
        return self.measure.format(self._amounts[layer]) if self._amounts[layer] else ""

    def colour(self, layer: int) -> str:
        return _ramp(sqrt(self._amounts[layer] / (self.highest or 1)))  # the root keeps small costs apart

    def paint_legend(self, painter: QPainter, view: QRectF, colours: Theme, font: GraphFont) -> None:
        """The scale, in the lower left corner of a view."""
        from PySide6.QtGui import QLinearGradient  # slow to import, for its many presets

        text = f"{self.measure.title}: 0 to {self.measure.format(self.highest)}"
        width = font.width(text) + 12
        place = QRectF(view.left(), view.bottom() - _LEGEND_HEIGHT - 8, width, _LEGEND_HEIGHT + 8)
        painter.fillRect(place, QColor(colours.window))
        gradient = QLinearGradient(QPointF(place.left(), 0), QPointF(place.right(), 0))
        gradient.setStops([(step / 10, QColor(_ramp(sqrt(step / 10)))) for step in range(11)])
        painter.fillRect(place.adjusted(6, _LEGEND_HEIGHT - 1, -6, -3), gradient)
        painter.setPen(QColor(colours.text))
        font.draw(painter, place.adjusted(0, 0, 0, -8), text, Qt.AlignmentFlag.AlignCenter)


def _ramp(share: float) -> str:
    position = share * (len(_RAMP) - 1)
    stop = min(int(position), len(_RAMP) - 2)
    low, high, part = QColor(_RAMP[stop]), QColor(_RAMP[stop + 1]), position - stop
    channels = zip((low.red(), low.green(), low.blue()), (high.red(), high.green(), high.blue()), strict=True)
    return "#" + "".join(f"{round(start + (end - start) * part):02x}" for start, end in channels)
