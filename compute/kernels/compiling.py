"""Compiling the CPU's kernels with numba, and keeping them on disk where that is possible.

Every kernel takes the same arguments, so that any thread can be handed any of them without Python:

    first, stop  the items of work to do; what an item is, the kernel says
    sizes        whole numbers: a record that `read_record` gives, and then any table
    source, top  what it reads and what it fills
    weights, factors, side
                 further arrays, as the kernel needs them
    scratch      room of this thread's own, which starts a cache line

All arrays are bare addresses, so nothing checks an index. A zero divisor gives NaN, as in C.
"""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

import numba
from numba import types
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable

from params.net import geometry

# The modules whose code or constants go into the kernels of other modules.
_SHARED = ("cells", "compiling", "epilogue", "grids", "powers", "rows", "simd", "tiles")
_SOURCES = [Path(geometry.__file__), *(Path(__file__).with_stem(name) for name in _SHARED)]
_VERSION = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:12]
_KERNEL_SIGNATURE = types.void(
    types.int64, types.int64, types.CPointer(types.int64), *[types.CPointer(types.float32)] * 6
)
_log = logging.getLogger(__name__)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let kernels call a plain function."""
    register_jitable(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(
        function
    )
    return function


def _name_for_cache(function: Callable[..., None]) -> None:
    # numba's cache watches only the file that a function is in, and would miss an edit to a helper.
    function.__qualname__ = f"{function.__name__}_{_VERSION}"


def compiled(function: Callable[..., None], compiler: Any, signature: Any, **options: Any) -> Any:
    """A function compiled by `numba.njit` or `numba.cfunc`, and kept on disk if numba can do that."""
    _name_for_cache(function)
    try:
        return compiler(signature, cache=True, error_model="numpy", **options)(function)
    except Exception:  # no folder can be written, or a file is damaged; any other fault is raised again
        return compiler(signature, error_model="numpy", **options)(function)


class Kernel:
    """A function that is compiled when it is first needed. A closure needs a `name` of its own."""

    def __init__(self, function: Callable[..., None], name: str = "") -> None:
        # Closures of one name would share a cache file, and processes could overwrite each other's.
        self.name = function.__name__ = name or function.__name__
        self._function = function
        self._lock = Lock()
        self._compiled: Any = None
        self._is_missing = False
        self._tried = False
        self.address = 0  # of its machine code, once there is some

    def is_on_disk(self) -> bool:
        """Whether `compile` would only have to load it."""
        _name_for_cache(self._function)
        try:
            with global_compiler_lock:
                cache = FunctionCache(self._function)
                return cache.load_overload(_KERNEL_SIGNATURE, cpu_target.target_context) is not None
        except Exception:  # as in `compiled`
            return False

    def is_usable(self, waits: bool) -> bool:
        """Whether it can be launched. Unless the caller `waits`, it is at most loaded, and not compiled."""
        if not waits and not self.address:
            self._is_missing = self._is_missing or not self.is_on_disk()
            if self._is_missing:
                return False
        return bool(self.address) or self.compile()

    def compile(self) -> bool:
        """Whether it can be used. LLVM may be unable to fit a kernel to an unusual processor."""
        with self._lock:
            if not self._tried:
                try:
                    self._compiled = compiled(self._function, numba.cfunc, _KERNEL_SIGNATURE)
                    self.address = self._compiled.address
                except Exception:
                    _log.info("%s did not compile.", self.name, exc_info=True)
                self._tried = True
        return bool(self.address)


def _read_record(typing_context: Any, sizes: Any, record: Any) -> Any:
    """In a kernel, the first of its `sizes` as an instance of a NamedTuple class."""
    count = len(record.instance_class._fields)
    result = types.NamedUniTuple(types.int64, count, record.instance_class)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = (builder.gep(arguments[0], [context.get_constant(types.intp, n)]) for n in range(count))
        return context.make_tuple(builder, result, [builder.load(place) for place in places])

    return result(sizes, record), generate


read_record: Any = intrinsic(_read_record)
