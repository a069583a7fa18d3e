"""The fast CPU kernels give what the per-cell definitions do."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from compute.arrays import FLT_MAX
from compute.errors import ComputeError
from compute.kernels import stand_ins
from compute.kernels.cpu import CellKernels, CpuKernels
from compute.layers.functions import softmax
from params.net.geometry import Axis, PoolGeometry
from tests.compute.nets import assert_close, noise


class StandIns(CellKernels):
    @np.errstate(all="ignore")
    def run_pool(self, cell, source, top, side, sizes):
        top[:] = stand_ins.pooled(cell, source, sizes)

    @np.errstate(all="ignore")
    def run_lrn(self, cell, source, top, sizes, factors):
        top[:] = stand_ins.normalised(cell, source, sizes, factors)


FAST, STAND_INS, DEFINITION = CpuKernels(), StandIns(), CellKernels()
seeded = settings(max_examples=400, derandomize=True, deadline=None, database=None)


@st.composite
def tensors(draw, odd_values):
    # Sizes lie on both sides of a vector, of a band of rows, and of a tile.
    sides = st.integers(1, 20) | st.sampled_from([31, 33, 63, 64, 65, 130])
    shape = draw(st.integers(1, 2)), draw(st.integers(1, 7)), draw(sides), draw(sides)
    random = np.random.default_rng(draw(st.integers(0, 999)))
    tensor = random.standard_normal(shape, np.float32) * draw(st.sampled_from([1e-3, 1, 200]))
    for value in draw(st.lists(st.sampled_from(odd_values), max_size=3)):
        tensor[random.random(shape) < draw(st.sampled_from([0.01, 0.9]))] = value
    return tensor


@st.composite
def axes(draw):
    kernel = draw(st.integers(1, 9))
    return Axis(kernel, draw(st.integers(1, 5)), draw(st.integers(0, kernel - 1)))


@st.composite
def geometries(draw, height, width):
    centred = st.integers(0, 5).map(lambda reach: Axis(2 * reach + 1, 1, reach))
    whole = st.just(PoolGeometry(Axis(height), Axis(width)))
    general = st.builds(PoolGeometry, axes(), axes(), st.booleans(), st.booleans())
    halving = st.builds(PoolGeometry, axes(), st.sampled_from([Axis(2, 2), Axis(3, 2)]), st.booleans())
    geometry = draw(
        draw(st.sampled_from([general, halving, st.builds(PoolGeometry, centred, centred), whole]))
    )
    assume(min(geometry.output_size(height, width)) > 0)
    return geometry


@seeded
@given(tensors([np.nan, np.inf, -np.inf, -FLT_MAX, FLT_MAX, 0]), st.data())
def test_max_is_exactly_the_definition(tensor, data):
    geometry = data.draw(geometries(*tensor.shape[2:]))
    for kernels in (FAST, STAND_INS):
        np.testing.assert_array_equal(
            kernels.max_pool(tensor, geometry), DEFINITION.max_pool(tensor, geometry)
        )


@seeded
@given(tensors([np.nan, np.inf, -np.inf, 0]), st.data())
def test_average_is_the_definition(tensor, data):
    geometry = data.draw(geometries(*tensor.shape[2:]))
    slack = 1e-6 * np.abs(tensor[np.isfinite(tensor)]).max(initial=0)
    wanted = DEFINITION.average_pool(tensor, geometry)
    for kernels in (FAST, STAND_INS):
        np.testing.assert_allclose(kernels.average_pool(tensor, geometry), wanted, rtol=1e-5, atol=slack)


@seeded
@given(
    tensors([np.nan, np.inf, -FLT_MAX, 1e15, 0]),
    st.sampled_from([1, 3, 5, 7, 17, 999_999]),
    st.sampled_from([0, 1e-4, 1, 50]),
    st.sampled_from([0, 0.5, 0.75, 1, 2.3, 9, -0.6]),
    st.sampled_from([None, 0, 1e-30, 1, 2]),
)
def test_lrn_is_the_definition(tensor, size, alpha, beta, k):
    """Without a k, it is within a channel."""
    assume(k is not None or size < 20 or tensor.size < 500)
    fast, stood_in, wanted = (
        kernels.lrn_within(tensor, size, alpha, beta)
        if k is None
        else kernels.lrn_across(tensor, size, alpha, beta, k)
        for kernels in (FAST, STAND_INS, DEFINITION)
    )
    for got in (fast, stood_in):
        np.testing.assert_allclose(got, wanted, rtol=3e-5, atol=1e-36)


@pytest.mark.parametrize("size", [63, 65, 129, 701])
def test_lrn_within_a_window_that_is_wider_than_several_vectors(size):
    tensor = noise(1, 2, 3, 1000 + size)
    wanted = DEFINITION.lrn_within(tensor, size, 1e4, 0.75)
    np.testing.assert_allclose(FAST.lrn_within(tensor, size, 1e4, 0.75), wanted, rtol=3e-5)


@seeded
@given(tensors([np.nan, np.inf, -np.inf, -FLT_MAX, 0]))
def test_the_rectifier_is_exactly_the_plain_one(tensor):
    np.testing.assert_array_equal(FAST.rectified(tensor), DEFINITION.rectified(tensor))


@seeded
@given(tensors([np.nan, np.inf, -np.inf, -FLT_MAX, FLT_MAX, -95, 0]), st.booleans())
def test_softmax_is_the_plain_one(tensor, is_flat):
    scores = tensor.reshape(-1, tensor.shape[3], 1) if is_flat else tensor.reshape(*tensor.shape[:2], -1)
    with np.errstate(all="ignore"):
        wanted = softmax(np, scores)
    np.testing.assert_allclose(FAST.softmaxer(scores.shape)(scores), wanted, rtol=2e-6, atol=1e-44)


def test_a_global_average_of_many_planes():
    tensor = noise(3, 50, 7, 7)
    assert_close(
        FAST.average_pool(tensor, PoolGeometry(Axis(7), Axis(7))), tensor.mean((2, 3), keepdims=True)
    )


def test_a_negative_base_gives_nan_unless_beta_is_whole():
    tensor = np.full((1, 1, 2, 2), 2, np.float32)
    assert np.isnan(FAST.lrn_across(tensor, 1, -1, 0.75, 1)).all()
    np.testing.assert_allclose(FAST.lrn_across(tensor, 1, -1, 1, 1), -2 / 3)


def test_a_nan_spoils_only_the_channels_that_see_it():
    tensor = noise(1, 9, 1, 1)
    tensor[0, 2] = np.nan
    assert np.flatnonzero(np.isnan(FAST.lrn_across(tensor, 3, 1, 0.75, 1))).tolist() == [1, 2, 3]


def test_threads_and_callers_at_once_change_nothing():
    tensor = noise(3, 11, 201, 203)

    def everything(kernels):
        return (
            kernels.max_pool(tensor, PoolGeometry(Axis(3, 2), Axis(3, 2))),
            kernels.average_pool(tensor, PoolGeometry(Axis(3, 1, 1), Axis(3, 1, 1))),
            kernels.masked_max_pool(tensor, PoolGeometry(Axis(2, 2), Axis(2, 2)))[1],
            kernels.lrn_across(tensor, 5, 1, 0.75, 1),
            kernels.lrn_within(tensor, 3, 1, 0.75),
        )

    alone = everything(CpuKernels(1))
    with ThreadPoolExecutor(2) as callers:
        for split in callers.map(everything, [CpuKernels(4), CpuKernels(3)]):
            for got, wanted in zip(split, alone, strict=True):
                np.testing.assert_array_equal(got, wanted)


def test_a_kernel_runs_while_python_shuts_down():
    script = (
        "import atexit, numpy; from compute.kernels.cpu import CpuKernels; "
        "rectify, ones = CpuKernels(2).rectified, numpy.ones((8, 200, 200)); rectify(ones[:1, :1, :1]); "
        "atexit.register(lambda: print(rectify(ones).sum()))"
    )
    assert (
        float(subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2]))
        == 320_000
    )


def test_an_absurd_stride_needs_no_memory_and_an_impossible_one_is_refused():
    tensor = noise(1, 1, 4, 4)
    far = Axis(1, 10**8)
    assert FAST.max_pool(tensor, PoolGeometry(far, far)).ravel().tolist() == [
        tensor[0, 0, 0, 0],
        *[-FLT_MAX] * 3,
    ]
    with pytest.raises(ComputeError, match="too large"):
        FAST.max_pool(tensor, PoolGeometry(far, Axis(1, 2**32 - 1)))
