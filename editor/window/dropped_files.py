"""What the files that are dropped on a window are for."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from compute.inputs.options import ARRAY_SUFFIXES, IMAGE_SUFFIXES
from compute.results.labels import holds_labels
from params.files import is_weights_file


class DroppedFiles(Struct, frozen=True):
    nets: list[Path]
    inputs: list[Path]  # images and arrays
    labels: list[Path]
    weights: list[Path]


def sort_dropped(paths: Sequence[Path], *, has_net: bool) -> DroppedFiles:
    """A text file that comes alone to a window without a net is opened, whatever it holds."""
    dropped = DroppedFiles([], [], [], [])
    for path in paths:
        if is_weights_file(path):
            dropped.weights.append(path)
        elif path.suffix.lower() in IMAGE_SUFFIXES + ARRAY_SUFFIXES:
            dropped.inputs.append(path)
        elif (has_net or len(paths) > 1) and holds_labels(path):
            dropped.labels.append(path)
        else:
            dropped.nets.append(path)
    return dropped
