"""How a net's images must be prepared, as an export records it or carries it out."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from compute.arrays import HostArray
from compute.engine.dependencies import net_inputs
from compute.export.graph import Value, integers
from compute.inputs.feeding import is_image_shape
from compute.inputs.images import image_blob
from compute.inputs.memo import file_version
from compute.inputs.options import Fit, ImageOptions, Preprocessing
from compute.inputs.preprocessing import UnknownPreprocessing, describe, find_preprocessing
from compute.inputs.sizes import shape_at
from compute.weights.stored import Weights
from params.files import FileError
from params.net.shapes import known
from params.net.snapshot import Snapshot


@dataclass(frozen=True)
class Preparation:
    """The steps for one input: (pixel − mean) × scale, with the channels in the net's order."""

    steps: Preprocessing
    shape: tuple[int, ...]
    mean: HostArray | None  # 1 × channels × 1 × 1, or a whole image; None if its file is not found

    @property
    def swaps_channels(self) -> bool:
        return self.steps.bgr and self.shape[1] == 3

    @property
    def channel_means(self) -> tuple[float, ...]:
        if self.mean is None:
            return ()
        return tuple(float(f"{value:.7g}") for value in self.mean.mean((0, 2, 3), np.float64))

    def describe(self, blob: str) -> str:
        return describe(f"an image for {blob}", self.steps, self.shape)

    def applied(self, pixels: Value) -> Value:
        """The blob, from RGB pixels between 0 and 255."""
        if self.steps.lacks_database_mean:
            reason = "Only MyCaffe's image database has the mean, so it cannot be put in the graph."
            raise UnknownPreprocessing(reason, self.steps)
        if self.mean is None:
            raise UnknownPreprocessing(
                f"The mean file {self.steps.mean_file} ({self.steps.origin}) is not found, "
                "so it cannot be put in the graph.",
                self.steps,
            )
        if self.swaps_channels:
            pixels = pixels.apply("Gather", integers([2, 1, 0]), axis=1)
        if self.mean.any():
            pixels -= pixels.graph.constant(self.mean, "mean")
        return pixels * self.steps.scale

    def pixels_of(self, blob: HostArray) -> HostArray:
        """The pixels from which `applied` makes this blob."""
        assert self.mean is not None
        pixels = blob / np.float32(self.steps.scale or 1) + self.mean
        return np.ascontiguousarray(pixels[:, ::-1] if self.swaps_channels else pixels)

    def as_json(self, in_graph: bool) -> str:
        order = "BGR" if self.steps.bgr else "RGB"
        record: dict[str, object] = {
            "in_graph": in_graph,
            "channels": "grey" if self.shape[1] == 1 else order,
            "pixel_range": [0, 255],
            "mean": self.channel_means or None,
            "scale": self.steps.scale,
            "fit": "crop" if self.steps.fit is Fit.CROP else "stretch",
        }
        if self.steps.mean_file:
            record["mean_file"] = self.steps.mean_file.name
        if self.steps.uncropped and all(self.steps.uncropped):
            record["size_before_crop"] = self.steps.uncropped
        return json.dumps(record)


def find_preparations(
    snapshot: Snapshot, weights: Weights | None, options: ImageOptions | None, folder: Path | None
) -> dict[str, Preparation]:
    """By blob, for each input that is shaped like an image and whose preparation is known."""
    found = {}
    for blob, port in net_inputs(snapshot).items():
        shape = known(shape_at(snapshot, port))
        if shape and is_image_shape(shape):
            steps = find_preprocessing(snapshot, port, shape, options, weights, folder)
            if not steps.origin:
                continue
            try:
                found[blob] = Preparation(steps, shape, _mean(steps, shape))
            except FileError as error:
                reason = f"The preparation of {blob} ({steps.origin}) cannot be recorded. {error}"
                raise UnknownPreprocessing(reason, steps) from error
    return found


def _mean(steps: Preprocessing, shape: tuple[int, ...]) -> HostArray | None:
    if steps.mean_file and file_version(steps.mean_file) is None:
        return None
    black = np.zeros(shape[1:], np.float32)
    mean = 0 - image_blob(black, (1, *shape[1:]), replace(steps, scale=1))
    corner = mean[..., :1, :1]
    return corner.copy() if (mean == corner).all() else mean
