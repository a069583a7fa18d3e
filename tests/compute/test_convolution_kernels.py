"""The CPU's own convolutions give what a product of unrolled windows does."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from compute.device import Device
from compute.kernels.cpu import CellKernels, CpuKernels
from compute.kernels.epilogue import Epilogue
from compute.kernels.operations import Windows, spans
from params.net.geometry import Axis
from tests.compute.nets import noise, top_of

pytestmark = pytest.mark.usefixtures("eager_winograd")
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)
# Sizes lie on both sides of a register, a tile, a band of places and a block of a filter.
sides = st.integers(1, 18) | st.sampled_from([23, 24, 25, 49, 70])
axes = st.builds(Axis, st.integers(1, 5), st.integers(1, 5), st.integers(0, 4), st.integers(0, 3))
GUARD = 64


def windows_of(shape, y, x, outputs, groups=1):
    return Windows(shape, y, x, outputs, groups, y.convolved(shape[2]), x.convolved(shape[3]))


def beside_a_fence(values, at_end):
    """A copy that has unreadable memory just after it, or just before, so that a stray read crashes."""
    if sys.platform == "win32":
        return values
    size = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    fence, start = (size, size - values.nbytes) if at_end else (0, mmap.PAGESIZE)
    assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + fence), mmap.PAGESIZE, 0)
    fenced = memory[start : start + values.nbytes].view(np.float32).reshape(values.shape)
    fenced[...] = values
    return fenced


def check_every_way(windows, threads, adds):
    """Returns the number of ways."""
    shape, y, x, outputs, groups, rows, columns = windows
    images, weights = noise(*shape), noise(outputs, shape[1] // groups, y.kernel, x.kernel, seed=1)
    addend, (scale, shift, slope) = noise(shape[0], outputs, rows, columns, seed=2), noise(3, outputs, seed=3)
    unrolled = CellKernels().unrolled(images, (y, x), (rows, columns))
    sums = weights.reshape(groups, outputs // groups, -1) @ unrolled.reshape(
        shape[0], groups, -1, rows * columns
    )
    wanted = (
        sums.reshape(addend.shape) * scale[:, None, None] + shift[:, None, None] + (addend if adds else 0)
    )
    slack = 5e-5 * np.abs(wanted).max()
    wanted = np.where(wanted < 0, wanted * slope[:, None, None], wanted).clip(-9, 11)
    ways = CpuKernels(threads).convolvers(windows, adds, approximate=True)
    images = beside_a_fence(images, at_end=adds)
    for convolve in ways:
        memory = np.full(addend.size + 2 * GUARD, 77, np.float32)
        top = memory[GUARD:-GUARD].reshape(addend.shape)
        filters = convolve.transform(weights) if convolve.transform else weights
        assert convolve(images, top, filters, Epilogue(scale, shift, slope, -9, 11).table(outputs), addend)
        np.testing.assert_allclose(top, wanted, atol=slack)
        assert set(memory[:GUARD]) == set(memory[-GUARD:]) == {77}
    return len(ways)


@seeded
@given(st.data(), st.integers(1, 3), st.booleans())
def test_any_windows(data, threads, adds):
    groups, inputs, outputs = (
        data.draw(st.sampled_from(n)) for n in ([1, 2, 5], [1, 3, 70], [1, 2, 4, 9, 30, 100])
    )
    shape = data.draw(st.tuples(st.integers(1, 2), st.just(groups * inputs), sides, sides))
    windows = windows_of(shape, data.draw(axes), data.draw(axes), groups * outputs, groups)
    assume(min(windows.rows, windows.columns) > 0)
    assume(check_every_way(windows, threads, adds))


@seeded
@given(
    st.integers(11, 40),
    st.integers(11, 110),
    st.integers(0, 3),
    st.integers(1, 21),
    st.integers(8, 45),
    st.data(),
)
def test_winograd(height, width, pad, inputs, outputs, data):
    shape, axis = (data.draw(st.integers(1, 2)), inputs, height, width), Axis(3, 1, pad)
    assert check_every_way(windows_of(shape, axis, axis, outputs), 2, data.draw(st.booleans())) == 2


@pytest.mark.parametrize(
    ("shape", "kernel", "outputs"),
    [((1, 1500, 9, 11), 1, 700), ((2, 7, 40, 41), 1, 5), ((5, 37, 1, 1), 1, 13), ((4, 6, 3, 3), 3, 9)],
)
def test_single_cells_and_whole_images(shape, kernel, outputs):
    assert check_every_way(windows_of(shape, Axis(kernel), Axis(kernel), outputs), 2, True)


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("width", range(3, 54))
def test_a_source_that_is_its_own_grid_is_not_read_beyond_its_ends(width, at_end):
    assert check_every_way(windows_of((1, 2, 3, width), Axis(3), Axis(2), 9), 1, at_end)


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_winograd_refuses_a_value_that_it_would_spread(odd):
    windows = windows_of((1, 8, 12, 12), Axis(3, 1, 1), Axis(3, 1, 1), 8)
    convolve = CpuKernels().convolvers(windows, False, approximate=True)[0]
    filters, epilogue = convolve.transform(noise(8, 8, 3, 3)), Epilogue().table(8)
    for cell in np.ndindex(12, 12):
        images = noise(*windows.shape)
        images[0, 3, *cell] = odd
        assert not convolve(images, np.empty_like(images), filters, epilogue, images)


@seeded
@given(st.data(), axes, axes, st.integers(1, 3), st.booleans())
def test_a_deconvolution_is_the_plain_one(data, y, x, threads, has_bias):
    groups, inputs, outputs = (data.draw(st.sampled_from(n)) for n in ([1, 3], [1, 9], [1, 5]))
    images = noise(*data.draw(st.tuples(st.integers(1, 2), st.just(groups * inputs), sides, sides)))
    assume(min(spans((y, x), images.shape[2:]) - 2 * np.array([y.pad, x.pad])) > 0)
    weights = [noise(groups * inputs, outputs, y.kernel, x.kernel, seed=1), noise(groups * outputs, seed=2)]
    settings = (
        f"convolution_param {{ num_output: {groups * outputs} group: {groups} bias_term: {int(has_bias)} "
        f"kernel_size: [{y.kernel}, {x.kernel}] stride: [{y.stride}, {x.stride}] pad: [{y.pad}, {x.pad}] "
        f"dilation: [{y.dilation}, {x.dilation}] }}"
    )
    tops = []
    for kernels in (CpuKernels(threads), CellKernels()):
        device = Device()
        device.kernels = kernels
        tops.append(top_of(device, "Deconvolution", settings, images, weights=weights[: 1 + has_bias]))
    np.testing.assert_allclose(*tops, atol=1e-4)


@seeded
@given(st.integers(1, 9), st.integers(1, 70), st.integers(1, 20))
def test_dense(rows, depth, outputs):
    values, matrix = noise(rows, depth), noise(outputs, depth, seed=1)
    np.testing.assert_allclose(CpuKernels().dense(values, matrix), values @ matrix.T, atol=1e-4)
