"""Compiling every kernel in the background, so that a window's first use of one does not wait for that.

The compiler is mostly Python, and would slow the window down from another thread. So a second process fills
numba's cache on disk, and this one only loads from it.
"""

import atexit
import os
import sys
from importlib import import_module
from pathlib import Path
from threading import Event, Thread

from compute.kernels.background import in_background

_DELAY_SECONDS = 0.5  # importing numba can wait until the window is painted
_PACKAGES = Path(__file__).parents[2]


def warm_up(delay: float = _DELAY_SECONDS) -> Thread:
    """Start to compile the kernels, and return at once. The thread ends when all are ready."""
    closing = Event()
    thread = Thread(target=_warm_up, args=(delay, closing), name="netwright-warming", daemon=True)

    def stop() -> None:
        closing.set()
        thread.join()  # LLVM must not be at work while Python shuts down

    in_background.set()
    thread.start()
    atexit.register(stop)
    return thread


def _warm_up(delay: float, closing: Event) -> None:
    try:
        if not closing.wait(delay):
            _load_all(closing)
    finally:
        in_background.clear()


def _load_all(closing: Event) -> None:
    # Two threads that enter NumPy by different submodules at once can leave it half initialised.
    import_module("numpy")
    import subprocess

    from compute.kernels.cpu import KERNELS
    from compute.kernels.threads import compile_launcher

    if not KERNELS[-1].is_usable(waits=False):
        command = [sys.executable, "-m", __name__]
        with subprocess.Popen(
            command, cwd=_PACKAGES, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child:

            def stop_child() -> None:
                closing.set()
                child.kill()

            atexit.register(stop_child)
            assert child.stdout
            for _, kernel in zip(child.stdout, KERNELS, strict=False):
                if not closing.is_set():
                    kernel.compile()
    # What the other process could not leave on disk is compiled here after all.
    for step in (compile_launcher, *(kernel.compile for kernel in KERNELS)):
        if not closing.is_set():
            step()


def _fill_cache() -> None:
    """Print a line as each kernel is ready. Stop at one that is not on disk afterwards."""
    if hasattr(os, "nice"):
        os.nice(10)
    from compute.kernels.cpu import KERNELS
    from compute.kernels.threads import compile_launcher

    compile_launcher()
    for kernel in KERNELS:
        if kernel.compile() and not kernel.is_on_disk():
            return
        print(kernel.name, flush=True)


if __name__ == "__main__":
    _fill_cache()
