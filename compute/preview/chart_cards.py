"""Cards that plot lines or bars against labelled axes."""

from collections.abc import Iterable
from enum import Enum

from msgspec import Struct

from compute.preview.cards import Card, Scale, format_value
from params.net.learning_rate import Schedule
from params.schema.parameter import Parameter
from params.wording import listed

Point = tuple[float, float]


class Stroke(Enum):
    """What a line stands for, which decides how it is drawn."""

    GUIDE = 1
    SAVED = 2
    CURRENT = 3


class Line(Struct, frozen=True):
    points: tuple[Point, ...]  # all finite
    stroke: Stroke
    label: str = ""


class LineChart(Card, frozen=True, kw_only=True):
    lines: tuple[Line, ...]  # the last is in front
    across: Scale
    up: Scale
    logarithmic: bool = False  # upwards; every point then lies above zero
    marker: Point | None = None

    def spoken(self) -> tuple[str, ...]:
        return *super().spoken(), *(line.label for line in self.lines)


class RateChart(LineChart, frozen=True, kw_only=True):
    """A learning rate against the iteration. Its schedules give the exact rate wherever it is pointed at."""

    schedule: Schedule
    saved: Schedule | None = None  # where it differs

    def reading(self, iteration: int) -> str:
        text = f"iteration {iteration:,}: {format_value(self.schedule.rate(iteration))}"
        if self.saved and iteration < self.saved.max_iter:
            text += f" (as saved: {format_value(self.saved.rate(iteration))})"
        return text


class ChannelBars(Card, frozen=True, kw_only=True):
    """The input and the output of neighbouring channels at one cell."""

    channels: range
    inputs: tuple[float, ...]
    outputs: tuple[float, ...]
    summed: range
    selected: int
    scale: Scale


def changed_values(settings: Parameter, other: Parameter, names: Iterable[str]) -> str:
    """A line's label: those of the named settings that differ from the other line's, as `alpha 0.0001`."""
    values = ((name, getattr(settings, name)) for name in names)
    return listed((f"{name} {_spelled(value)}" for name, value in values if value != getattr(other, name)), 2)


def _spelled(value: object) -> str:
    if isinstance(value, tuple):
        return listed(map(str, value), 3) or "unset"
    if isinstance(value, float):
        return format_value(value, 6)
    return value.name if isinstance(value, Enum) else str(value)
