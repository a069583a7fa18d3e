import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from compute.device import Device, choose_device
from compute.errors import ComputeError, OutOfMemory
from tests.shared import ROOT


def test_tensors_come_back_as_they_were_sent(device):
    tensor = device.to_device([[1, 2, 3], [4, 5, 6]])
    assert device.to_host(tensor).dtype == np.float32
    parts = device.to_host_together([tensor.T, tensor[:0], tensor.max(), tensor[1, ::2]])
    assert [part.tolist() for part in parts] == [[[1, 4], [2, 5], [3, 6]], [], 6, [4, 6]]


def test_auto_takes_the_cpu_and_says_why_but_gpu_never_does(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    device = choose_device("auto")
    assert device.name == "CPU"
    assert "CuPy is not installed" in device.reason
    with pytest.raises(ComputeError, match="No GPU can be used: CuPy is not installed"):
        choose_device("gpu")
    assert choose_device("cpu").reason == ""


def test_lack_of_memory_is_told_and_a_bug_is_not_hidden():
    with pytest.raises(ComputeError, match="out of memory"), Device().guarded():
        raise MemoryError
    with pytest.raises(KeyError), Device().guarded():
        raise KeyError


def test_cupys_faults_are_told():
    cupy = pytest.importorskip("cupy")
    with pytest.raises(ComputeError, match="The GPU failed: cudaErrorIllegalAddress"), Device().guarded():
        raise cupy.cuda.runtime.CUDARuntimeError(700)
    with pytest.raises(ComputeError, match="out of memory"), Device().guarded():
        raise cupy.cuda.memory.OutOfMemoryError(1, 1)
    with pytest.raises(OutOfMemory), Device().guarded():
        raise cupy.cuda.runtime.CUDARuntimeError(2)


def test_the_slow_libraries_load_only_when_needed():
    code = (
        "import sys, compute.runner, compute.weights; print({'cupy', 'numba', 'PySide6'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


def test_two_threads_never_launch_a_kernel_at_once(gpu, monkeypatch):
    from compute.kernels.gpu import RAW_KERNELS

    inside, most = [], []

    def kernel(*arguments):
        inside.append(1)
        time.sleep(0.01)  # lets the other thread in
        most.append(len(inside))
        inside.pop()

    monkeypatch.setitem(RAW_KERNELS, "any", kernel)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: gpu.kernels.launch("any", (1,), (1,)), range(4)))
    assert most == [1, 1, 1, 1]
