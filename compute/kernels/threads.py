"""Sharing a kernel's items among the CPU's cores.

Waking a thread from Python takes as long as a small layer does, and numba's own `parallel=True` can abort
the process when two threads call it. So helper threads wait for work in compiled code, watching a few shared
numbers, the board, and go back to sleep when none has come for a moment. A caller posts its kernel there,
starts on the items at once, and waits only for the helpers that joined in.
"""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from inspect import signature
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, unbox

from compute import cancellation
from compute.arrays import Array
from compute.kernels.compiling import Kernel, compiled, helper
from compute.kernels.simd import CACHE_LINE, instruction

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
NOTHING = np.zeros(1, np.float32)  # in place of an array that a kernel does not use
_STEPS_FOR_A_THREAD = 12_000  # less work is done before a helper has fetched its operands
_RUNS_FOR_A_THREAD = 4  # so that a thread that is held up leaves its share to the others
_MOST_SHARES = 64
_IDLE_TURNS = 2_000  # about a millisecond
_PATIENT_TURNS = 50_000

# Places on the board. Those that threads contend for have a cache line each.
_LINE_WORDS = 8
# `_NEXT` is the next item of the first share, and those of the other shares follow it.
_TAKEN, _SEATS, _FINISHED, _POSTING, _YIELD, _NEXT = range(0, 6 * _LINE_WORDS, _LINE_WORDS)
_FIRST, _SHARES = _POSTING + 1, _POSTING + 2
# Places in a posting, which is one call of a kernel.
_KERNEL, _STOP, _RUN, _SCRATCH_BYTES, _SIZES, _SCRATCH = 0, 1, 2, 3, 4, 10
_POSTING_LENGTH = 11
_ROW_BYTES = 8 * (_POSTING_LENGTH + 1)  # in a `LaunchTable`, a posting and then its seats
_BYTE = np.dtype(np.uint8)
_WORD = ir.IntType(64)
_LINE_BYTES = 4 * CACHE_LINE
_ARRAY_DATA = object.__basicsize__  # in NumPy's C interface, an array's first field points to its values

if sys.platform == "win32":
    _yield_core = ctypes.windll.kernel32.SwitchToThread
else:
    _yield_core = ctypes.CDLL(None).sched_yield
_board = np.zeros(_NEXT + _MOST_SHARES * _LINE_WORDS, np.int64)
_board[_YIELD] = ctypes.cast(_yield_core, ctypes.c_void_p).value or 0
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="netwright-kernel")
_awake: set[int] = set()  # the helpers that are watching the board
# While it holds a list, this thread's launches are noted there.
noted_calls: ContextVar[list["Call"] | None] = ContextVar("noted_calls", default=None)


class _ArrayAddress(types.Integer):
    """An argument that is an array to Python, and the address of its values to compiled code."""


register_model(_ArrayAddress)(models.IntegerModel)
_ADDRESS = _ArrayAddress("ArrayAddress", 64, True)


@unbox(_ArrayAddress)  # type: ignore[untyped-decorator]
def _unbox_address(kind: Any, array: Any, unboxing: Any) -> Any:
    builder = unboxing.builder
    field = builder.add(builder.ptrtoint(array, _WORD), _WORD(_ARRAY_DATA))
    return NativeValue(builder.load(_word(builder, field, _WORD(0))))


def _word(builder: Any, board: Any, place: Any) -> Any:
    return builder.gep(builder.inttoptr(board, _WORD.as_pointer()), [place])


@instruction(types.int64, types.int64, types.intp)
def _read(builder: Any, board: Any, place: Any) -> Any:
    return builder.load_atomic(_word(builder, board, place), "acquire", 8)


@instruction(types.int64, types.int64, types.intp, types.int64)
def _exchange(builder: Any, board: Any, place: Any, value: Any) -> Any:
    return builder.atomic_rmw("xchg", _word(builder, board, place), value, "acq_rel")


@instruction(types.int64, types.int64, types.intp, types.int64)
def _fetch_and_add(builder: Any, board: Any, place: Any, value: Any) -> Any:
    return builder.atomic_rmw("add", _word(builder, board, place), value, "acq_rel")


@instruction(types.boolean, types.int64, types.intp, types.int64, types.int64)
def _replace(builder: Any, board: Any, place: Any, expected: Any, value: Any) -> Any:
    """Whether the place held what was expected, and so was changed."""
    return builder.extract_value(
        builder.cmpxchg(_word(builder, board, place), expected, value, "acq_rel", "acquire"), 1
    )


@instruction(types.void, types.int64)
def _call(builder: Any, address: Any) -> None:
    builder.call(builder.inttoptr(address, ir.FunctionType(ir.VoidType(), []).as_pointer()), [])


@instruction(types.void, *[types.int64] * 4)
def _call_kernel(builder: Any, posting: Any, first: Any, stop: Any, seat: Any) -> None:
    words = [builder.load(_word(builder, posting, _WORD(place))) for place in range(_POSTING_LENGTH)]
    scratch = builder.add(words[_SCRATCH], builder.mul(seat, words[_SCRATCH_BYTES]))
    arguments = [first, stop, *words[_SIZES:_SCRATCH], scratch]
    kind = ir.FunctionType(ir.VoidType(), [_WORD] * len(arguments))
    builder.call(builder.inttoptr(words[_KERNEL], kind.as_pointer()), arguments)


@instruction(types.int64, *[types.int64] * _POSTING_LENGTH)
def _new_posting(builder: Any, *words: Any) -> Any:
    """The address of these numbers, which last until the calling function returns."""
    line_start = builder.add(words[_SCRATCH], _WORD(_LINE_BYTES - 1))
    words = (*words[:_SCRATCH], builder.and_(line_start, _WORD(-_LINE_BYTES)))
    posting = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, words))
    return builder.ptrtoint(posting, _WORD)


@helper
def _share_start(board: int, stop: int, share: int) -> int:
    first = _read(board, _FIRST)
    return int(first + (stop - first) * share // _read(board, _SHARES))


@helper
def _take_items(board: int, posting: int, seat: int, thread: int) -> None:
    """A thread starts on its own share, whose memory is likely in its cache, and then helps with the rest."""
    shares, run = _read(board, _SHARES), _read(posting, _RUN)
    for turn in range(shares):
        share = (thread + turn) % shares
        stop, counter = _share_start(board, _read(posting, _STOP), share + 1), _NEXT + share * _LINE_WORDS
        while _read(board, counter) < stop:
            first = _fetch_and_add(board, counter, run)
            if first < stop:
                _call_kernel(posting, first, min(first + run, stop), seat)


def _serve(board: Array, thread: int) -> None:
    idle = 0
    while idle < _IDLE_TURNS:
        seat = _read(board, _SEATS)
        if seat and _replace(board, _SEATS, seat, seat - 1):
            _take_items(board, _read(board, _POSTING), seat, thread)
            _fetch_and_add(board, _FINISHED, 1)
            idle = 0
        else:
            _call(_read(board, _YIELD))
            idle += 1


@helper
def _share(board: int, posting: Any, first: int, seats: int) -> None:
    """Run a posting, with the help of as many threads as it offers seats."""
    stop = _read(posting, _STOP)
    # While another caller has the board, the cores are busy anyway.
    if not seats or not _replace(board, _TAKEN, 0, 1):
        _call_kernel(posting, first, stop, 0)
        return
    _exchange(posting, _RUN, max((stop - first) // ((seats + 1) * _RUNS_FOR_A_THREAD), 1))
    _exchange(board, _POSTING, posting)
    shares = min(seats + 1, _MOST_SHARES)
    _exchange(board, _FIRST, first)
    _exchange(board, _SHARES, shares)
    for share in range(shares):
        _exchange(board, _NEXT + share * _LINE_WORDS, _share_start(board, stop, share))
    _exchange(board, _FINISHED, 0)
    _exchange(board, _SEATS, seats)
    _take_items(board, posting, 0, 0)
    joined, turns = seats - _exchange(board, _SEATS, 0), 0
    while _read(board, _FINISHED) < joined:
        turns += 1
        if turns > _PATIENT_TURNS:  # the helper may be waiting for this very core
            _call(_read(board, _YIELD))
    _exchange(board, _TAKEN, 0)


def _launch(
    board: Array, kernel: int, first: int, stop: int, seats: int, scratch_bytes: int,
    sizes: Array, source: Array, top: Array, weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    posting = _new_posting(
        kernel, stop, 0, scratch_bytes, sizes, source, top, weights, factors, side, scratch
    )
    _share(board, posting, first, seats)


def _launch_rows(board: Array, rows: Array, count: int) -> None:
    for number in range(count):
        row = np.int64(rows) + number * _ROW_BYTES
        _share(board, row, 0, _read(row, _POSTING_LENGTH))


@cache
def _without_gil(function: Callable[..., None]) -> Any:
    """The compiled function itself, without numba's search for the version that suits the arguments."""
    kinds = tuple(
        types.int64 if p.annotation is int else _ADDRESS for p in signature(function).parameters.values()
    )
    return compiled(function, numba.njit, types.void(*kinds), nogil=True).get_overload(kinds)


def compile_launcher() -> None:
    for function in (_launch, _launch_rows, _serve):
        _without_gil(function)


def _wake(helpers: int) -> None:
    def help_out(serve: Any, number: int) -> None:
        serve(_board, number + 1)
        _awake.discard(number)

    for number in set(range(helpers)) - _awake:
        _awake.add(number)
        serve = _without_gil(_serve)
        with suppress(RuntimeError):  # once the main thread has ended, the caller must work alone
            _pool.submit(help_out, serve, number)


class Launch:
    """A kernel with its sizes. `steps_each` is the work in one item, and `scratch` a thread's, in values."""

    flag_at: int | None = None  # the value of its source that the kernel sets if it fails, if it can

    def __init__(
        self, kernel: Kernel, sizes: Any, items: int, steps_each: int, threads: int, scratch: int = 0
    ) -> None:
        self.kernel, self.items, self.steps_each = kernel, items, steps_each
        self.steps = items * steps_each
        self.sizes = np.array(sizes, np.int64)
        self.seats = max(min(threads, items, self.steps // _STEPS_FOR_A_THREAD) - 1, 0)
        self.scratch_bytes = -(-scratch // CACHE_LINE) * _LINE_BYTES
        self.all_scratch_bytes = self.scratch_bytes * (self.seats + 1) + _LINE_BYTES if scratch else 0
        self._whole = [slice(0, items)]

    def __call__(
        self,
        source: Array,
        top: Array,
        weights: Array = NOTHING,
        factors: Array = NOTHING,
        side: Array = NOTHING,
    ) -> None:
        """Run the kernel, which must have been compiled, in pieces that can be cancelled.

        Nothing checks that the arrays are contiguous float32 of the sizes that it was made for: numba's own
        checks take longer than a small layer.
        """
        seats = self.seats
        scratch = np.empty(self.all_scratch_bytes, _BYTE) if self.all_scratch_bytes else NOTHING
        if seats > len(_awake):
            _wake(seats)
        for part in self._whole if self.steps <= cancellation.PIECE_STEPS else self._pieces():
            _without_gil(_launch)(
                _board, self.kernel.address, part.start, part.stop, seats, self.scratch_bytes,
                self.sizes, source, top, weights, factors, side, scratch,
            )  # fmt: skip
        if (calls := noted_calls.get()) is not None:
            calls.append(Call(self, source, top, weights, factors, side))

    def _pieces(self) -> Iterator[slice]:
        return cancellation.pieces(self.items, -(-self.steps_each // (self.seats + 1)))


class Call(NamedTuple):
    launch: Launch
    source: Array
    top: Array
    weights: Array
    factors: Array
    side: Array


class LaunchTable:
    """Calls to make one after another, with no Python between them. It keeps their arrays alive."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._seats = max((call.launch.seats for call in calls), default=0)
        self.scratch = np.empty(max((call.launch.all_scratch_bytes for call in calls), default=0), _BYTE)
        scratch = self.scratch.ctypes.data + _LINE_BYTES - 1 & -_LINE_BYTES
        rows = []
        for launch, *arrays in calls:
            addresses = [array.ctypes.data for array in (launch.sizes, *arrays)]
            rows.append(
                [
                    launch.kernel.address,
                    launch.items,
                    0,
                    launch.scratch_bytes,
                    *addresses,
                    scratch,
                    launch.seats,
                ]
            )
        self._rows = np.array(rows, np.int64)

    def __call__(self) -> None:
        if self._seats > len(_awake):
            _wake(self._seats)
        _without_gil(_launch_rows)(_board, self._rows, len(self._calls))
