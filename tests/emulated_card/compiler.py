"""Builds the card's driver and kernels with g++, into a cache that all test processes share."""

import hashlib
import re
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_SOURCES = Path(__file__).parent
_CACHE = _SOURCES.parent.parent / ".pytest_cache" / "emulated_card"
# Without optimisation it compiles more slowly, since it then emits every inline function.
_COMPILER = ("g++", "-std=c++17", "-O1", "-fPIC", "-pipe", "-w", "-fpermissive", "-fwrapv")
# CuPy's headers that need NVIDIA's compiler. cuda.h has what the kernels use of them.
_REPLACED_HEADERS = ("cuda_workaround.h", "float16.cuh", "complex.cuh", "atomics.cuh")


def build_driver():
    return _build("driver.so", "-shared", _SOURCES / "driver.cpp", "-Wl,--no-as-needed", "-lm")


def build_kernels(source):
    """The path of a shared library with a `Kernel` record for each kernel in this CUDA C source."""
    names = re.findall(r"__global__\s+void\s+(\w+)", source)
    has_barriers = "true" if re.search("__sync|__shfl", source) else "false"
    for name in names:
        source += f"""
            static void run_{name}(void** arguments, const Thread* thread) {{
              this_thread = thread;
              call_kernel({name}, arguments);
            }}
            extern "C" const Kernel emulated_{name} = {{run_{name}, {has_barriers}}};
        """
    # Linking libraries takes a fifth of the time, and the driver brings all that a kernel needs.
    options = ("-shared", "-nostdlib", *_header_options(), "-x", "c++", "-")
    return _build(f"{names[0][:40]}-{_digest(source)}.so", *options, source=source)


@cache
def _header_options():
    """Precompile cuda.h, and give the options that put it before a kernel."""
    (_folder() / "cupy").mkdir(exist_ok=True)
    for name in _REPLACED_HEADERS:
        (_folder() / "cupy" / name).open("a").close()
    folders = [f"-I{folder}" for folder in (_folder(), _SOURCES, _cupy_headers())]
    _build("cuda.h.gch", *folders, "-x", "c++-header", _SOURCES / "cuda.h")
    return *folders, "-include", "cuda.h"


def _build(name, *options, source=""):
    import fcntl  # Windows has none

    target, partial = _folder() / name, _folder() / f"{name}.partial"
    with (_folder() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a process that needs the same file waits for it
        if not target.exists():
            command = [*_COMPILER, *options, "-o", partial]
            done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=False)
            if done.returncode:
                raise RuntimeError(f"The emulated card cannot compile {name}:\n{done.stderr[:2000]}")
            partial.rename(target)
    return target


@cache
def _folder():
    """It is a new one whenever something that the compiler reads has changed."""
    own = [path for path in sorted(_SOURCES.iterdir()) if path.suffix in (".h", ".cpp")]
    files = [Path(__file__), *own, _cupy_headers() / "cupy" / "carray.cuh"]
    compiler = subprocess.check_output(["g++", "--version"], encoding="utf-8")
    folder = _CACHE / _digest(compiler + "".join(path.read_text("utf-8") for path in files))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cupy_folder():
    return Path(find_spec("cupy").origin).parent  # without importing it, which must wait for the driver


def _cupy_headers():
    return cupy_folder() / "_core" / "include"


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]
