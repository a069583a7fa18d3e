"""Tries each of a device's kernels against the cell definitions, run as plain Python."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from compute.arrays import Array, HostArray
from compute.kernels import cells
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes
from compute.kernels.operations import Cell, Kernels
from params.net.geometry import Axis, PoolGeometry


class Probe(NamedTuple):
    run: Callable[[Kernels, Array], Array]
    shape: tuple[int, ...] = (1, 6, 9, 3)  # taller than one GPU thread's strip

    def values(self) -> HostArray:
        """All positive, as STOCHASTIC pooling needs."""
        return (1.5 + np.sin(np.arange(prod(self.shape)))).astype(np.float32).reshape(self.shape)


_SMALL = PoolGeometry(Axis(3, 2, 1), Axis(3, 1, 1))
_LARGE = PoolGeometry(Axis(4, 2, 1), Axis(2))
_UNIT_STRIDE = PoolGeometry(Axis(3, 1, 1), Axis(3, 1, 1))
# Planes large enough that several warps share each.
_GLOBAL, _GLOBAL_SHAPE = PoolGeometry(Axis(33), Axis(35)), (1, 2, 33, 35)
# Between them they launch every kernel of a GPU.
PROBES = (
    Probe(lambda kernels, x: kernels.max_pool(x, _SMALL)),
    Probe(lambda kernels, x: kernels.max_pool(x, _LARGE)),
    Probe(lambda kernels, x: kernels.max_pool(x, _GLOBAL), _GLOBAL_SHAPE),
    Probe(lambda kernels, x: kernels.average_pool(x, _SMALL)),
    Probe(lambda kernels, x: kernels.average_pool(x, _LARGE)),
    Probe(lambda kernels, x: kernels.average_pool(x, _GLOBAL), _GLOBAL_SHAPE),
    Probe(lambda kernels, x: kernels.xp.concatenate(kernels.masked_max_pool(x, _SMALL))),
    Probe(lambda kernels, x: kernels.stochastic_pool(x, _SMALL)),
    Probe(lambda kernels, x: kernels.stochastic_pool(x, _UNIT_STRIDE, draws=x / 3)),
    Probe(lambda kernels, x: kernels.lrn_across(x, 5, 2, 0.75, 1)),
    Probe(lambda kernels, x: kernels.lrn_across(x, 7, 2, 0.6, 2)),
    Probe(lambda kernels, x: kernels.lrn_within(x, 3, 2, 0.6)),
    Probe(lambda kernels, x: x[0, 0].T @ x[0, 1]),
)


class InterpretedKernels(Kernels):
    """Far too slow for real tensors, but it needs no compiler."""

    def __init__(self) -> None:
        super().__init__(np)

    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        for index in range(top.size):
            cell(index, source, top, side, *cells.pool_window(index, *sizes))

    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        for index in range(top.size):
            cell(index, source, top, *sizes, *factors)


def gives_right_numbers(kernels: Kernels, to_host: Callable[[Array], HostArray]) -> bool:
    def passes(probe: Probe) -> bool:
        values = probe.values()
        got = to_host(probe.run(kernels, kernels.xp.asarray(values)))
        return np.allclose(got, probe.run(InterpretedKernels(), values), rtol=1e-3)

    return all(map(passes, PROBES))
