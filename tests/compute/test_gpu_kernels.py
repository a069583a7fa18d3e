"""The GPU's kernels: their results on awkward grids, and what NVIDIA's own compiler makes of them."""

import re
from itertools import pairwise

import numpy as np
import pytest

pytest.importorskip("cupy", reason="the GPU kernels need the extra kernel-check")

from cuda.pathfinder import find_nvidia_binary_utility
from cupy_backends.cuda.libs import nvrtc

from benchmarks import gpu as gpu_benchmark
from benchmarks import gpu_assembly
from benchmarks.kernel_cases import pool
from compute.device import choose_device
from compute.kernels import gpu as gpu_kernels
from compute.kernels.self_check import PROBES, InterpretedKernels
from params.net.geometry import Axis, PoolGeometry
from tests.compute.nets import assert_close, noise

CPU = InterpretedKernels()


def assert_as_on_the_cpu(gpu, method, values, *settings):
    got = getattr(gpu.kernels, method)(gpu.to_device(values), *settings)
    with np.errstate(all="ignore"):
        wanted = getattr(CPU, method)(values, *settings)
    assert_close(gpu.to_host(got), wanted, f"{method} {settings}")


def with_odd_values(values):
    values.flat[::17], values.flat[5::41], values.flat[7::43] = np.nan, np.inf, -np.inf
    return values


# Rows longer than a block, strips that are cut short, and more planes than a block takes.
SHAPES = [(1, 1, 5, 261), (2, 3, 37, 5), (1, 67, 3, 3)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", ["max_pool", "average_pool"])
def test_pooling_covers_its_grid(gpu, method, shape):
    axes = [Axis(1, 2), Axis(2, 2), Axis(3, 1, 1), Axis(3, 2), Axis(2, 3, 1), Axis(5, 2, 2)]
    values = with_odd_values(noise(*shape))
    for rows, columns in (*zip(axes, axes, strict=True), *pairwise(axes)):
        assert_as_on_the_cpu(gpu, method, values, PoolGeometry(rows, columns))


@pytest.mark.parametrize("shape", [(2, 35, 1, 1), (1, 70, 7, 7), (1, 5, 40, 41), (1, 2, 129, 131)])
@pytest.mark.parametrize("method", ["max_pool", "average_pool"])
def test_global_pooling_of_any_plane(gpu, method, shape):
    values = noise(*shape)
    values[0, 0] = np.nan
    assert_as_on_the_cpu(gpu, method, values, PoolGeometry(*map(Axis, shape[2:])))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 3, 5, 7])
def test_lrn_covers_its_grid(gpu, shape, size):
    values = noise(*shape) * 100
    for beta in (0.75, 0.6):
        assert_as_on_the_cpu(gpu, "lrn_across", values, size, 0.5, beta, 2)
        assert_as_on_the_cpu(gpu, "lrn_within", values, size, 0.5, beta)


@pytest.mark.parametrize(("alpha", "beta", "k", "wanted"), [(0, 2, -2, 0.25), (-9, 1, 1, -0.5), (0, 0, 0, 1)])
def test_lrn_with_a_base_that_is_not_positive(gpu, alpha, beta, k, wanted):
    top = gpu.kernels.lrn_across(gpu.to_device(np.ones((1, 1, 1, 1))), 3, alpha, beta, k)
    assert gpu.to_host(top).item() == pytest.approx(wanted)


def test_a_top_too_large_for_one_grid_takes_several(gpu, monkeypatch):
    monkeypatch.setattr(gpu_kernels, "_MOST_BLOCKS", 2)
    assert_as_on_the_cpu(gpu, "max_pool", noise(1, 3, 13, 130), PoolGeometry(Axis(3, 1, 1), Axis(3, 1, 1)))


def test_a_net_with_more_planes_than_a_grid_has_blocks_is_launched_within_cudas_limits():
    kernels, grids = gpu_kernels.GpuKernels(np), []
    kernels.launch = lambda variant, grid, *rest: grids.append(grid)
    kernels.max_pool(np.empty((1, 70_000, 1, 256), np.float32), PoolGeometry(Axis(1), Axis(1)))
    assert [grid[2] for grid in grids if grid[2] > 65_535] == []
    assert sum(grid[2] for grid in grids) == 70_000


@pytest.fixture(scope="module")
def probe_launches():
    kernels = gpu_assembly.RecordingKernels()
    for probe in PROBES:
        probe.run(kernels, probe.values())
    return kernels.launches


def test_the_self_check_tries_every_kernel(probe_launches):
    assert {launch.variant for launch in probe_launches} == set(gpu_kernels.RAW_KERNELS)


@pytest.mark.parametrize("number", range(len(gpu_kernels.RAW_KERNELS)))
def test_a_kernel_that_is_a_little_wrong_keeps_the_gpu_from_being_used(card, monkeypatch, number):
    variant, right = list(gpu_kernels.RAW_KERNELS.items())[number]

    def wrong(grid, block, arguments):
        right(grid, block, arguments)
        arguments[1][-1:] *= 1.01

    monkeypatch.setitem(gpu_kernels.RAW_KERNELS, variant, wrong)
    device = choose_device("auto")
    assert (device.name, device.reason) == ("CPU", "the GPU gave wrong numbers in a self-check")


@pytest.fixture
def nvidia_compiler():
    try:
        nvrtc.getVersion()
    except RuntimeError as error:
        pytest.skip(f"NVRTC is not installed: {error}")


def test_every_kernel_compiles_for_sm_90_in_32_bits(nvidia_compiler, probe_launches):
    ptx, cubin = gpu_assembly.compile_for_sm_90(probe_launches)
    assert f"kernel_{len(probe_launches) - 1}".encode() in cubin
    # Most cards are many times slower in these.
    assert not [slow for slow in (b".f64", b"div.s64", b"rem.s64") if slow in ptx]


def test_small_windows_take_few_instructions(nvidia_compiler):
    if not find_nvidia_binary_utility("nvdisasm"):
        pytest.skip("nvdisasm is not installed")
    counts = gpu_assembly.instructions_per_output(gpu_assembly.WORK)
    assert 10 < min(counts) <= max(counts) <= gpu_assembly.TARGET


ASSEMBLY = """
.text.kernel_0:
        /*0000*/  S2R R0, SR_TID.X ;
.L_x_0:
        /*0010*/  @P0 BRA `(%s) ;
.L_x_1:
        /*0020*/  EXIT ;
.L_x_2:
        /*0030*/  BRA `(.L_x_2);
"""


def test_instructions_are_counted_only_where_there_is_no_loop():
    assert gpu_assembly.count_instructions(ASSEMBLY % ".L_x_1", "kernel_0") == 3
    with pytest.raises(ValueError, match="has a loop"):
        gpu_assembly.count_instructions(ASSEMBLY % ".L_x_0", "kernel_0")


def test_the_benchmark_runs(card, monkeypatch, capsys):
    monkeypatch.setattr(gpu_benchmark, "WORK", [pool("MAX", (1, 2, 9, 9), 3, 2)])
    monkeypatch.setattr(
        gpu_benchmark, "race", lambda timers: {name: timer() for name, timer in timers.items()}
    )
    gpu_benchmark.main()
    assert re.search(r"MAX 3×3/2, 1×2×9×9 .*\n.* GB/s", capsys.readouterr().out)
