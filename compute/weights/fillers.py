"""The values that a filler draws."""

from collections.abc import Callable
from math import ceil, prod, sqrt

import numpy as np
from numpy.random import Generator

from compute.arrays import HostArray
from compute.cancellation import FORMULA_STEPS, draw_in_pieces, pieces
from compute.errors import ComputeError
from params.schema.declarations.filler import FillerParameter, VarianceNorm
from params.schema.dialect import Dialect

_Shape = tuple[int, ...]
_SEQUENCE_STEP = 0.01


def fill(
    filler: FillerParameter, shape: _Shape, random: Generator, dialect: Dialect = Dialect.CAFFE
) -> HostArray:
    """Raises ComputeError for a filler that does not exist or cannot fill this shape."""
    is_foreign = filler.type == "sequence" and dialect is not Dialect.MYCAFFE
    if filler.type not in _FILLERS or is_foreign:
        raise ComputeError(f"there is no filler called {filler.type}")
    if not prod(shape):
        return np.empty(shape, np.float32)
    if dialect is Dialect.MYCAFFE and (filler.min, filler.max, filler.std) == (0, 1, 1):
        filler = filler.clone(min=-1.0)  # MyCaffe takes these defaults to mean -1 to 1
    return np.asarray(_FILLERS[filler.type](filler, shape, random), np.float32).reshape(shape)


def _constant(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    return np.full(shape, filler.value, np.float32)


def _spread_evenly(low: float, high: float, shape: _Shape, random: Generator) -> HostArray:
    values = draw_in_pieces(random.random, shape)
    return _rescaled(values, high - low, low)


def _normal(mean: float, std: float, shape: _Shape, random: Generator) -> HostArray:
    values = draw_in_pieces(random.standard_normal, shape)
    return _rescaled(values, std, mean)


def _rescaled(values: HostArray, factor: float, offset: float) -> HostArray:
    """Flat, and in place."""
    values = values.reshape(-1)
    for part in pieces(values.size, FORMULA_STEPS):
        values[part] *= factor
        values[part] += offset
    return values


def _uniform(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    return _spread_evenly(filler.min, filler.max, shape, random)


def _gaussian(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    values = _normal(filler.mean, filler.std, shape, random)
    if filler.sparse >= 0:
        for part in pieces(values.size, FORMULA_STEPS):
            some = values[part]
            some[draw_in_pieces(random.random, some.shape) >= filler.sparse / prod(shape[:1])] = 0
    return values


def _connections(filler: FillerParameter, shape: _Shape) -> float:
    fan_in, fan_out = prod(shape[1:]), prod(shape[:1] + shape[2:])
    fans = {VarianceNorm.FAN_IN: fan_in, VarianceNorm.FAN_OUT: fan_out}
    return fans.get(filler.variance_norm, (fan_in + fan_out) / 2)


def _xavier(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    bound = sqrt(3 / _connections(filler, shape))
    return _spread_evenly(-bound, bound, shape, random)


def _msra(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    return _normal(0, sqrt(2 / _connections(filler, shape)), shape, random)


def _positive_unitball(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    rows = _spread_evenly(1, 0, shape, random).reshape(prod(shape[:1]), -1)  # never 0, so no sum is
    rows /= rows.sum(1, keepdims=True)
    return rows


def _bilinear(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    if len(shape) != 4 or shape[2] != shape[3]:
        raise ComputeError("a bilinear filler needs a square blob of 4 axes")
    width = shape[3]
    factor = ceil(width / 2)
    ramp = 1 - abs(np.arange(width, dtype=np.float32) - (width - 1) / 2) / factor
    return np.tile(np.outer(ramp, ramp), (*shape[:2], 1, 1))


def _sequence(filler: FillerParameter, shape: _Shape, random: Generator) -> HostArray:
    values = np.empty(prod(shape), np.float32)
    for part in pieces(values.size, FORMULA_STEPS):
        values[part] = filler.value + _SEQUENCE_STEP * np.arange(part.start, part.stop)
    return values


_FILLERS: dict[str, Callable[[FillerParameter, _Shape, Generator], HostArray]] = {
    "constant": _constant,
    "uniform": _uniform,
    "gaussian": _gaussian,
    "xavier": _xavier,
    "msra": _msra,
    "positive_unitball": _positive_unitball,
    "bilinear": _bilinear,
    "sequence": _sequence,
}
