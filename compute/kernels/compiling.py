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
from numba.extending import intrinsic, register_jitable

from params.net import geometry

_VERSION = hashlib.sha256(
    b"".join(map(Path.read_bytes, [Path(geometry.__file__), *sorted(Path(__file__).parent.glob("*.py"))]))
).hexdigest()[:12]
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


def compiled(function: Callable[..., None], compiler: Any, signature: Any, **options: Any) -> Any:
    """A function compiled by `numba.njit` or `numba.cfunc`, and kept on disk if numba can do that."""
    # numba's cache watches only the file that a function is in, and would miss an edit to a helper.
    function.__qualname__ = f"{function.__name__}_{_VERSION}"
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
        self.tried = False
        self.address = 0  # of its machine code, once there is some

    def compile(self) -> bool:
        """Whether it can be used. LLVM may be unable to fit a kernel to an unusual processor."""
        with self._lock:
            if not self.tried:
                try:
                    self._compiled = compiled(self._function, numba.cfunc, _KERNEL_SIGNATURE)
                    self.address = self._compiled.address
                except Exception:
                    _log.info("%s did not compile.", self.name, exc_info=True)
                self.tried = True
        return bool(self.address)


@intrinsic
def read_record(typing_context: Any, sizes: Any, record: Any) -> Any:
    """In a kernel, the first of its `sizes` as an instance of a NamedTuple class."""
    count = len(record.instance_class._fields)
    result = types.NamedUniTuple(types.int64, count, record.instance_class)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = (builder.gep(arguments[0], [context.get_constant(types.intp, n)]) for n in range(count))
        return context.make_tuple(builder, result, [builder.load(place) for place in places])

    return result(sizes, record), generate
