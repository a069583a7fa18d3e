"""A net runs whatever becomes of compiling: a kernel that fails, no place for a cache, another processor."""

import os
import subprocess
import sys
from pathlib import Path

import numba.core.caching
import numpy as np
import pytest

from compute.device import Device
from compute.job import Job
from compute.kernels import cpu, warming
from compute.kernels.background import in_background
from compute.kernels.compiling import Kernel
from compute.kernels.threads import Launch
from compute.runner import Runner
from params.net.snapshot import Snapshot
from tests.compute.nets import assert_close, input_layer, layer, noise

NET = (
    input_layer("x", 1, 16, 30, 30)
    + layer("Convolution", "c", "x", "convolution_param { num_output: 16 kernel_size: 3 }")
    + layer("ReLU", "r", "c")
    + layer("Pooling", "p", "r", "pooling_param { kernel_size: 3 stride: 2 }")
    + layer("LRN", "n", "p")
    + layer("InnerProduct", "y", "n", "inner_product_param { num_output: 5 }")
)
TUNED = [kernel for kernel in cpu.KERNELS if not kernel.name.endswith("_cell")]


def output():
    return Runner(Device()).run_to(Job(Snapshot.parse(NET), {"x": noise(1, 16, 30, 30)}), "y").tops[0]


def doubling_kernel():
    def doubled(first, stop, sizes, source, top, weights, factors, side, scratch):
        for index in range(first, stop):
            top[index] = 2 * source[index]

    return Kernel(doubled)


def doubles(kernel):
    source, top = noise(5), np.zeros(5, np.float32)
    assert kernel.compile()
    Launch(kernel, (), 5, 1, 1)(source, top)
    return np.array_equal(top, 2 * source)


def test_a_net_runs_without_any_tuned_kernel(monkeypatch):
    wanted = output()
    for kernel in TUNED:
        # Its state is replaced with that of a kernel that numba cannot type.
        monkeypatch.setattr(kernel, "__dict__", vars(Kernel(lambda *arguments: object(), "broken")))
    assert_close(output(), wanted)
    assert not any(kernel.address for kernel in TUNED)


def test_a_net_does_not_wait_for_kernels_that_are_being_compiled(monkeypatch):
    wanted = output()
    for kernel in cpu.KERNELS:
        monkeypatch.setattr(kernel, "address", 0)
        monkeypatch.setattr(kernel, "_is_missing", True)
        monkeypatch.setattr(kernel, "compile", lambda: pytest.fail("it waited"))
    monkeypatch.setattr(in_background, "is_set", lambda: True)
    assert_close(output(), wanted)


def test_a_kernel_works_where_no_folder_can_be_written(monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching.os, "makedirs", refuse)
    kernel = doubling_kernel()
    assert doubles(kernel) and not kernel.is_on_disk()


def test_a_kernel_works_when_its_cached_files_are_damaged(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not doubling_kernel().is_usable(waits=False)
    assert doubles(doubling_kernel()) and doubling_kernel().is_usable(waits=False)
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert doubles(doubling_kernel())


def test_warming_leaves_every_kernel_ready():
    warming.warm_up(0).join()
    assert all(kernel.address for kernel in cpu.KERNELS) and not in_background.is_set()


def test_a_processor_with_the_narrowest_vectors_gives_the_same(tmp_path):
    script = f"from {__name__} import *; from compute.kernels.simd import LANES; assert LANES == 4; "
    script += "np.save(sys.argv[1], output()); assert cpu.winograd.winograd_kernel.address"
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "y.npy"],
        env=os.environ | {"NUMBA_CPU_NAME": "generic"},
        cwd=Path(__file__).parents[2],
        check=True,
    )
    assert_close(np.load(tmp_path / "y.npy"), output())
