"""Where tensors live and layers run: the CPU through NumPy and numba, or a GPU through CuPy."""

from __future__ import annotations

import ctypes
import platform
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, get_args

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from compute import gpu_memory
from compute.arrays import FLOAT, Array, HostArray
from compute.cancellation import Pace
from compute.errors import ComputeError, OutOfMemory
from compute.kernels.operations import Kernels

Preference = Literal["auto", "cpu", "gpu"]
_GPU_SPEED = 32  # against one CPU core, and low enough for a small GPU
# How the runtime, the driver and cuBLAS say it. CuPy's own pool raises a MemoryError.
_OUT_OF_MEMORY_CODES = ("cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY", "CUBLAS_STATUS_ALLOC_FAILED")


class Device:
    """The CPU, and the base class of `Gpu`. If a GPU was preferred, `reason` says why none is used."""

    def __init__(self, reason: str = "") -> None:
        self.xp: Any = np
        self.name = "CPU"
        self.reason = reason
        self.pace = Pace()

    def __repr__(self) -> str:
        return f"<Device: {self.name}>"

    @cached_property
    def kernels(self) -> Kernels:
        from compute.kernels.cpu import CpuKernels  # numba is slow to import

        return CpuKernels()

    def to_device(self, values: ArrayLike) -> Array:
        """As contiguous float32. The result may share memory with `values`."""
        return self.xp.asarray(np.asarray(values, FLOAT, "C"))

    def to_host(self, tensor: Array) -> HostArray:
        """The result may share memory with `tensor`, so treat it as read-only."""
        return np.asarray(tensor)

    def to_host_together(self, tensors: Sequence[Array]) -> list[HostArray]:
        """`to_host` of several float32 tensors, with only one wait for the device."""
        return [self.to_host(tensor) for tensor in tensors]

    def register_cache(self, cache: gpu_memory.Evictable) -> None:
        """Let the device evict from a cache of its tensors when it is short of memory."""

    def finish(self) -> None:
        """Wait for the work that has been queued, so that its faults show now."""

    def release(self) -> None:
        """Return the memory of freed tensors to the system."""
        # glibc keeps freed blocks of up to 32 MB for reuse, which is most of a net's blobs.
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)

    def reporting_faults(self) -> AbstractContextManager[None]:
        """Turn the device's faults into a ComputeError."""
        return _FaultReporter(self)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """For any work on tensors. Faults are reported, but overflow and NaN are results, as in Caffe."""
        with self.reporting_faults(), np.errstate(all="ignore"):
            yield


class _FaultReporter(Struct, frozen=True, gc=False):
    """A class, since every run enters one, and `contextmanager` takes as long as a small layer."""

    device: Device

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return
        is_from_cuda = _is_from_cuda(error)
        is_full = is_from_cuda and any(code in str(error) for code in _OUT_OF_MEMORY_CODES)
        if is_full or isinstance(error, MemoryError):
            raise OutOfMemory(f"The {self.device.name} has run out of memory.") from error
        if is_from_cuda:
            raise ComputeError(f"The GPU failed: {_first_line(error)}") from error


class Gpu(Device):
    def __init__(self) -> None:
        import cupy

        super().__init__()
        self.xp = cupy
        self.pace = Pace(_GPU_SPEED, self.finish)
        model = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.get_device_id())["name"].decode()
        self.name = f"GPU ({model})"

    @cached_property
    def kernels(self) -> Kernels:
        from compute.kernels.gpu import GpuKernels

        return GpuKernels(self.xp)

    def to_host(self, tensor: Array) -> HostArray:
        return np.asarray(self.xp.asnumpy(tensor))

    def to_host_together(self, tensors: Sequence[Array]) -> list[HostArray]:
        if len(tensors) < 2:
            return super().to_host_together(tensors)
        packed = self.xp.empty(sum(tensor.size for tensor in tensors), np.float32)
        ends = accumulate(tensor.size for tensor in tensors)
        places = [slice(end - tensor.size, end) for tensor, end in zip(tensors, ends, strict=True)]
        for tensor, place in zip(tensors, places, strict=True):
            packed[place].reshape(tensor.shape)[...] = tensor
        values = self.to_host(packed)
        return [values[place].reshape(tensor.shape) for tensor, place in zip(tensors, places, strict=True)]

    def register_cache(self, cache: gpu_memory.Evictable) -> None:
        gpu_memory.register(cache)

    def finish(self) -> None:
        self.xp.cuda.get_current_stream().synchronize()

    def release(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()
        super().release()

    @contextmanager
    def reporting_faults(self) -> Iterator[None]:
        try:
            with super().reporting_faults(), gpu_memory.evicting(self.xp):
                yield
        except OutOfMemory:
            # cuBLAS and the driver allocate outside the pool, so the next try needs it handed back.
            gpu_memory.shrink_caches(0)
            self.release()
            raise


def choose_device(preference: Preference = "auto") -> Device:
    """`auto` takes a GPU that passes a self-check, or else the CPU; `gpu` raises ComputeError instead.

    Looking for a GPU imports CuPy, which is slow: call this on a worker thread.
    """
    if preference not in get_args(Preference):
        raise ValueError(f"The device must be 'auto', 'cpu' or 'gpu', not {preference!r}.")
    if preference == "cpu":
        return Device()
    try:
        gpu = Gpu()
        self_check(gpu)
    except Exception as error:  # a broken driver or toolkit can raise anything
        reason = _why_no_gpu(error)
        if preference == "gpu":
            raise ComputeError(f"No GPU can be used: {reason}.") from error
        return Device(reason)
    return gpu


def self_check(device: Device) -> None:
    """Try every kernel, and a matrix product. Raises ComputeError if one gives wrong numbers."""
    from compute.kernels.self_check import gives_right_numbers

    if not gives_right_numbers(device.kernels, device.to_host):
        raise ComputeError("the GPU gave wrong numbers in a self-check")


def _why_no_gpu(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
        return "CuPy is not installed; install netwright[cuda12] or netwright[cuda13]"
    if "cudaErrorInsufficientDriver" in str(error):
        return "there is no NVIDIA driver, or it is too old for this CuPy"
    if "cudaErrorNoDevice" in str(error):
        return "there is no NVIDIA GPU"
    return _first_line(error).rstrip(".")


def _is_from_cuda(error: BaseException) -> bool:
    # CuPy's driver, runtime, compiler and cuBLAS errors have no base class in common.
    return type(error).__module__.startswith("cupy")


def _first_line(error: BaseException) -> str:
    return next((line for line in map(str.strip, str(error).splitlines()) if line.strip("=")), repr(error))
