"""Counts the instructions that the GPU kernels run for each output, in their sm_90 assembly. It needs no GPU.

    python -m benchmarks.gpu_assembly

It needs the extra kernel-check, and the package nvidia-cuda-nvdisasm. The kernels for small windows have no
loops, so a warp runs each instruction at most once, whatever its threads do. The count is all of them, times
all the threads that are launched, idle ones too, divided by the outputs. It leaves out only the subroutine
that division calls for extreme values.
"""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from math import ceil, prod
from pathlib import Path
from typing import Any, NamedTuple

import cupy
import numpy as np
from cuda.pathfinder import find_nvidia_binary_utility, find_nvidia_header_directory
from cupy_backends.cuda.libs import nvrtc
from cupyx.jit import _compile, _cuda_types

from benchmarks.kernel_cases import Work, forward_pass, lrn, pool
from compute.device import Device
from compute.kernels.gpu import RAW_KERNELS, WARP_THREADS, Dimensions, GpuKernels, Variant

WORK = (
    pool("MAX", (2, 192, 28, 28), 3, 1, 1),
    pool("MAX", (2, 64, 112, 112), 3, 2),
    pool("AVE", (2, 256, 56, 56), 3, 1, 1),
    pool("AVE", (2, 64, 112, 112), 3, 2),
    pool("MAX", (2, 64, 224, 224), 2, 2),
    lrn("across", (2, 96, 55, 55), 5, 0.75),
    lrn("across", (2, 192, 56, 56), 5, 0.6),
    lrn("within", (2, 32, 128, 128), 3, 0.75),
    lrn("within", (2, 32, 128, 128), 3, 0.6),
)
TARGET = 80
# What CuPy puts before a kernel, and the options that it compiles with.
_HEADERS = "".join(f"#include <cupy/{name}.cuh>\n" for name in ("complex", "carray", "atomics", "float16"))
_OPTIONS = ("-arch=sm_90", "-ftz=true", "--device-as-default-execution-space")


class Launch(NamedTuple):
    variant: Variant
    threads: int  # in whole warps
    arguments: tuple[Any, ...]


class RecordingKernels(GpuKernels):
    """Takes host arrays, and notes each launch without running it."""

    def __init__(self) -> None:
        super().__init__(np)
        self.launches: list[Launch] = []

    def launch(self, variant: Variant, grid: Dimensions, block: Dimensions, *arguments: Any) -> None:
        threads = prod(grid) * ceil(prod(block) / WARP_THREADS) * WARP_THREADS
        self.launches.append(Launch(variant, threads, arguments))


def compile_for_sm_90(launches: Sequence[Launch]) -> tuple[bytes, bytes]:
    """The PTX and the cubin of a kernel for each launch, named kernel_0, kernel_1 and so on.

    They are one program, since reading CuPy's headers takes most of the time.
    """
    text = _HEADERS
    for number, launch in enumerate(launches):
        kernel, kinds = RAW_KERNELS[launch.variant], map(_cuda_type, launch.arguments)
        source = _compile.transpile(
            kernel._func, ['extern "C"', "__global__"], kernel._mode, kinds, _cuda_types.void
        )
        code = source.code.replace(source.func_name, f"kernel_{number}")
        text += f"namespace variant_{number} {{\n{code}\n}}\n"
    own = f"{cupy.__path__[0]}/_core/include"
    cccl = (f"{own}/cupy/_cccl/{part}" for part in ("cub", "thrust", "libcudacxx"))
    folders = [f"-I{folder}" for folder in (own, *cccl, find_nvidia_header_directory("cudart"))]
    program = nvrtc.createProgram(text, "kernels.cu", (), ())
    try:
        nvrtc.compileProgram(program, [*_OPTIONS, *source.options, *folders])
    except nvrtc.NVRTCError as error:
        raise RuntimeError(nvrtc.getProgramLog(program)) from error
    return nvrtc.getPTX(program), nvrtc.getCUBIN(program) + b"\0"  # CuPy drops the last byte


def _cuda_type(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return _cuda_types.CArray(argument.dtype, argument.ndim, True, True)
    return _cuda_types.Scalar(argument.dtype)


def disassemble(cubin: bytes) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernels.cubin")).write_bytes(cubin)
        return subprocess.check_output([find_nvidia_binary_utility("nvdisasm"), "-c", path], text=True)


def count_instructions(assembly: str, kernel: str) -> int:
    """The kernel's instructions up to its last exit. Raises ValueError if it has a loop."""
    code = assembly.split(f"\n.text.{kernel}:\n")[1].split("\n//-----")[0]
    labels, count = set(), 0
    for line in code[: code.rindex("EXIT")].splitlines():
        if line.endswith(":"):
            labels.add(line[:-1])
        elif re.match(r"\s*/\*[0-9a-f]+\*/", line):
            count += 1
            if (jump := re.search(r"BRA .*`\((.+)\)", line)) and jump[1] in labels:
                raise ValueError(f"{kernel} has a loop, so its length does not tell what it runs.")
    return count


def instructions_per_output(works: Sequence[Work]) -> list[float]:
    launches, threads_per_output = [], []
    for work in works:
        device = Device()
        device.kernels = recorder = RecordingKernels()
        top = forward_pass(work.case(), device)()
        launches.append(recorder.launches[0])
        threads_per_output.append(sum(launch.threads for launch in recorder.launches) / top.size)
    assembly = disassemble(compile_for_sm_90(launches)[1])
    return [count_instructions(assembly, f"kernel_{n}") * share for n, share in enumerate(threads_per_output)]


def main() -> None:
    if not find_nvidia_binary_utility("nvdisasm"):
        raise SystemExit("Nothing was counted. Install nvidia-cuda-nvdisasm.")
    print(f"Instructions for each output on sm_90; the target is at most {TARGET}")
    for work, count in zip(WORK, instructions_per_output(WORK), strict=True):
        print(f"{work.title:45} {count:5.1f}  {'met' if count <= TARGET else 'MISSED'}")


if __name__ == "__main__":
    main()
