"""All that a preview depends on, frozen so that a worker thread can have it."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from compute.inputs.options import ARRAY_SUFFIXES, ImageOptions, TestPattern
from compute.preview.pinned import PinnedTensor
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.syntax.paths import FieldPath

if TYPE_CHECKING:
    from compute.weights import Weights


class Route(Enum):
    """Where the input goes in: at the selected layer, or at the net's inputs."""

    ALONE = "Layer alone"
    NET = "Through the net"


class InputOptions(Struct, frozen=True):
    """What the layer is run on."""

    route: Route | None = None  # None leaves it to `Request.route`
    test_pattern: TestPattern = TestPattern()
    files: tuple[tuple[str | None, Path], ...] = ()  # images and arrays, each with its input or None
    size: tuple[int, int] | None = None  # height and width; None takes the net's
    batch: int = 1
    image_options: ImageOptions | None = None  # None follows what the net or its weights state
    labels: Path | None = None  # class names; None looks for them near the net
    real_channels: bool = False  # also for a channel-wise layer, which otherwise takes a picture's three


class Subject(Enum):
    """What of a layer can be shown."""

    OUTPUT = "Output"
    DIFFERENCE = "Output − input"
    RATIO = "Output ÷ input"
    CHANGE = "Output − pinned"
    OVERLAY = "Over the photo"
    WEIGHTS = "Weights"
    INNER_VALUES = "Inner values"  # the type's `inner_view` hook shows them, under its own title


class Shown(Struct, frozen=True):
    subject: Subject = Subject.OUTPUT
    slot: int = 0  # which top, or which learned blob


AUTOMATIC = -1


class ViewOptions(Struct, frozen=True):
    """Which part of a run is on show. A position past a tensor's end means its last."""

    shown: Shown = Shown()
    item: int = 0
    channel: int = AUTOMATIC  # the one that varies most; a preview's own options say which
    slice: int = 0  # counts through all the axes between the channel and the last two
    all_channels: bool = False
    ranked: bool = False  # all channels are in order of activation
    colour: bool = True  # an image of three channels is drawn in colour
    linked: bool = False  # the input and the output share a colour scale
    # As fractions of the output's height and width, so that it stays put while the size changes.
    cell: tuple[float, float] = (AUTOMATIC, AUTOMATIC)  # that is on an edge near the middle


class Comparison(Struct, frozen=True):
    """Values of one field, as they are typed, whose results are to stand side by side."""

    path: FieldPath
    values: tuple[str, ...]


class Request(Struct, frozen=True):
    snapshot: Snapshot
    layer: int
    source: InputOptions = InputOptions()
    view_options: ViewOptions = ViewOptions()
    weights: Weights | None = None
    field: FieldPath = ()  # within a filler, that filler is previewed instead of the layer
    folder: Path | None = None  # where the net lies
    device: Literal["auto", "cpu", "gpu"] = "auto"
    pinned: PinnedTensor | None = None
    # The layer as it was when selected. The test tensor is made for it, and so stays during edits.
    as_selected: Layer | None = None
    saved: Snapshot | None = None  # the file as it was opened or last saved
    comparison: Comparison | None = None

    @property
    def route(self) -> Route:
        """Unless the user chose, trained weights and arrays go through the net.

        Random weights would turn a picture into noise before it reached the layer.
        """
        has_array = any(path.suffix.lower() in ARRAY_SUFFIXES for _, path in self.source.files)
        return self.source.route or (Route.NET if self.weights or has_array else Route.ALONE)
