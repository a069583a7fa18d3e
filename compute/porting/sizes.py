"""Suggesting the size of a deploy net's input, where the training net leaves it to a database."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from math import prod
from pathlib import Path
from typing import NamedTuple

from compute.inputs.images import read_mean
from compute.inputs.options import ImageOptions
from compute.inputs.preprocessing import find_preprocessing
from compute.weights import Weights
from compute.weights.matching import matched_blobs, shape_mismatch
from params.files import FileError
from params.net.shapes import Shape, known
from params.net.snapshot import Snapshot
from params.rewrites.deploy import deploy
from params.schema.findings import Severity
from params.syntax.patch import EditError

_DOUBLINGS = [2**power for power in range(13)]
_USUAL_SIDES = (28, 32, 224, 227, 256, 299, 300, 12, 24, 48, 64, 96, 112, 128, 384, 512)
_CHANNELS = (3, 1, 2, *range(4, 65))
_ROOMY_SIDE = 1024  # large enough for any net's windows


class Suggestion(NamedTuple):
    shape: Shape  # None stands for a size that nothing settles
    reason: str  # such as "from mean.binaryproto"; empty if nothing more is known


def suggest_sizes(
    net: Snapshot,
    unknown: dict[str, Shape],
    weights: Weights | None = None,
    folder: Path | None = None,
    options: ImageOptions | None = None,
) -> dict[str, Suggestion]:
    """For the blobs of an `UnknownSizes`, what the mean and the weights settle.

    `folder` holds the net. A mean that the user chose, in `options`, replaces the one that the files state.
    """
    suggestions = {
        blob: _from_mean(net, blob, shape, options, weights, folder) for blob, shape in unknown.items()
    }
    if weights and len(suggestions) == 1:
        ((blob, found),) = suggestions.items()
        if known(found.shape) is None and (found.shape is None or len(found.shape) == 4):
            suggestions[blob] = _from_weights(net, blob, found, weights)
    return suggestions


def _from_mean(
    net: Snapshot,
    blob: str,
    shape: Shape,
    options: ImageOptions | None,
    weights: Weights | None,
    folder: Path | None,
) -> Suggestion:
    writers = [
        index for index, layer in enumerate(net.layers) if layer.tops[:1] == (blob,) and not layer.bottoms
    ]
    if not writers or shape is None or len(shape) != 4:
        return Suggestion(shape, "")
    writer = next((index for index in writers if net.outcomes[index]), writers[0])
    stated = find_preprocessing(net, (writer, 0), shape, options, weights, folder)
    sizes: tuple[int | None, ...] = (len(stated.mean) if len(stated.mean) > 1 else None, None, None)
    reason = "from the number of mean values"
    if stated.mean_file:
        try:
            channels, height, width = read_mean(stated.mean_file).shape
        except FileError:
            return Suggestion(shape, "")
        if height * width > 1:
            sizes = channels, height, width
        elif channels > 1:  # a value for each channel tells no height or width
            sizes = channels, None, None
        reason = f"from {stated.mean_file.name}"
    filled = (shape[0], *(own or size for own, size in zip(shape[1:], sizes, strict=False)))
    return Suggestion(filled, reason) if filled != shape else Suggestion(shape, "")


def _from_weights(net: Snapshot, blob: str, found: Suggestion, weights: Weights) -> Suggestion:
    """The first layer's weights settle the channels. A dense layer's settle a square image's side."""
    batch, channels, height, width = found.shape or (1, None, None, None)
    try:
        deployed = net.apply(deploy(net.viewed(shapes={**net.shapes, blob: (1, 1, 1, 1)})))
    except EditError:
        return found

    def misfit(channels: int, side: int) -> tuple[int, int]:
        return _first_misfit(
            deployed.viewed(shapes={blob: (1, channels, height or side, width or side)}), weights
        )

    # The right number of channels gets furthest, whatever the side.
    reach = {count: misfit(count, _ROOMY_SIDE)[0] for count in ([channels] if channels else _CHANNELS)}
    furthest = [count for count in reach if reach[count] == max(reach.values())]
    for count in [] if height and width else furthest[:2]:
        if sides := _fitting_sides(partial(misfit, count)):
            side = next((usual for usual in _USUAL_SIDES if usual in sides), sides[0])
            reason = f"from {weights.source}"
            if len(sides) > 1:
                reason += f", which fits any side from {sides[0]} to {sides[-1]}"
            return Suggestion((batch, count, height or side, width or side), reason)
    if channels or len(furthest) > 1:
        return found
    return Suggestion((batch, furthest[0], height, width), f"from {weights.source}")


def _fitting_sides(misfit: Callable[[int], tuple[int, int]]) -> range:
    """Empty if none fits, or if no side is too large, as in a fully convolutional net."""
    sides = range(1, next((side for side in _DOUBLINGS if misfit(side)[1] > 0), 0))
    first, end = (bisect_left(sides, wanted, key=lambda side: misfit(side)[1]) for wanted in (0, 1))
    return sides[first:end]


def _first_misfit(net: Snapshot, weights: Weights) -> tuple[int, int]:
    """The first layer that does not fit, and whether the input is too small (-1), right (0) or too large."""
    matched = matched_blobs(net, weights)
    for index, outcome in enumerate(net.outcomes):
        if outcome is None:
            continue
        stored, wanted = matched.get(index, ()), outcome.weights or ()
        if stored and wanted and shape_mismatch(stored, wanted, net.dialect):
            return index, 1 if prod(known(wanted[0]) or (0,)) > stored[0].values.size else -1
        if any(finding.severity is Severity.ERROR for finding in outcome.findings):
            return index, -1
    return len(net.layers), 0
