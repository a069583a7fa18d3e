"""Puts the emulated card under CuPy, and gives tests its memory and its counters."""

import ctypes
import os
import platform
import runpy
import shutil
import sys
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

from tests.emulated_card import compiler


class CardState(ctypes.Structure):
    """The `state` of driver.cpp. A wait is a download, or a call that waits for the queued work."""

    _fields_ = (
        ("total_bytes", ctypes.c_size_t),
        ("used_bytes", ctypes.c_size_t),
        ("launches", ctypes.c_size_t),
        ("waits", ctypes.c_size_t),
        ("downloaded_bytes", ctypes.c_size_t),
        ("is_visible", ctypes.c_bool),
    )


@cache
def has_real_card():
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0


@cache
def obstacle():
    """Why the emulated card is not used on this machine, or nothing if it is."""
    if not find_spec("cupy"):
        return "CuPy is not installed; it comes with the extra kernel-check"
    if has_real_card():
        return "the tests run on the real card, which has no counters and a fixed size"
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "the emulated card needs Linux on x86-64"
    if not shutil.which("g++"):
        return "the emulated card needs g++"
    if _cupy_version() < (14, 3):
        return "the emulated card needs CuPy 14.3 or newer, which calls CUDA through cuda-bindings"
    return ""


def _cupy_version():
    version = runpy.run_path(compiler.cupy_folder() / "_version.py")["__version__"]
    return tuple(map(int, version.split(".")[:2]))


@cache
def install():
    """Point CUDA's entry points at the emulated driver. CuPy reads them on import, so this must come first.

    The card stays hidden outside `visible`, so that other tests choose the CPU, whatever ran before them.
    """
    from cuda.bindings import cydriver, cyruntime

    assert "cupy" not in sys.modules
    os.environ["CUPY_ACCELERATORS"] = ""  # CUB comes compiled for real cards
    driver = ctypes.CDLL(str(compiler.build_driver()), ctypes.RTLD_GLOBAL)
    set_pointer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
        ("PyCapsule_SetPointer", ctypes.pythonapi)
    )
    for module in (cyruntime, cydriver):
        for name, capsule in module.__pyx_capi__.items():
            set_pointer(capsule, getattr(driver, f"emulated_{name}", driver.do_nothing))
    return CardState.in_dll(driver, "state")


@contextmanager
def visible():
    """Within this, `choose_device` finds the card. Gives the card's state."""
    state = install()
    _replace_compiler_and_libraries()
    state.is_visible = True
    try:
        yield state
    finally:
        state.is_visible = False


@cache
def _replace_compiler_and_libraries():
    import cupy.cuda
    from cupy.cuda import thrust
    from cupy_backends.cuda import libs

    from tests.emulated_card import libraries

    def compile_module(source, *options, **named_options):
        module = cupy.cuda.function.Module()
        module.load(os.fsencode(compiler.build_kernels(source)) + b"\0")
        return module

    cupy.cuda.compiler._compile_module_with_cache = compile_module
    libs.cublas = sys.modules[f"{libs.__name__}.cublas"] = libraries.Cublas("cublas")
    thrust.sort, thrust.argsort = libraries.sort, libraries.argsort
