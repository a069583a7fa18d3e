"""The routines of cuBLAS and Thrust that CuPy calls for us, in NumPy. Arrays arrive as addresses."""

import ctypes
from math import prod
from types import ModuleType

import numpy as np

_FLOAT32 = 0  # CUDA_R_32F
_FLOAT_BYTES = 4


def _array(address, size, dtype):
    return np.frombuffer((ctypes.c_char * (size * np.dtype(dtype).itemsize)).from_address(address), dtype)


def _matrix(address, rows, columns, pitch, is_transposed=False):
    """cuBLAS stores a matrix by columns, which are `pitch` values apart."""
    if is_transposed:
        return _matrix(address, columns, rows, pitch).T
    if pitch < rows:
        raise ValueError("cuBLAS would refuse this leading dimension")
    values = _array(address, pitch * (columns - 1) + rows, np.float32)
    return np.lib.stride_tricks.as_strided(values, (rows, columns), (_FLOAT_BYTES, _FLOAT_BYTES * pitch))


def _multiply(turn_a, turn_b, m, n, k, a, lda, b, ldb, c, ldc, kind=_FLOAT32):
    """C = A @ B. CuPy's products always pass an alpha of 1 and a beta of 0."""
    if kind != _FLOAT32:
        raise TypeError("A product left float32, which most cards are many times slower for.")
    _matrix(c, m, n, ldc)[:] = _matrix(a, m, k, lda, turn_a) @ _matrix(b, k, n, ldb, turn_b)


class Cublas(ModuleType):
    """It takes the place of CuPy's binding, whose names and argument orders these are."""

    def __getattr__(self, name):
        if name.startswith("CUBLAS_"):  # modes and algorithms, which change nothing here
            return 0
        raise AttributeError(f"The emulated cuBLAS has no {name}.")

    def create(self):
        return 1

    def destroy(self, handle):
        pass

    def setStream(self, handle, stream):
        pass

    def getVersion(self, handle):
        return 130000

    # fmt: off
    def gemmEx(
        self, handle, turn_a, turn_b, m, n, k,
        alpha, a, a_kind, lda, b, b_kind, ldb, beta, c, c_kind, ldc, *modes,
    ):
        _multiply(turn_a, turn_b, m, n, k, a, lda, b, ldb, c, ldc, a_kind)

    def gemmStridedBatchedEx(
        self, handle, turn_a, turn_b, m, n, k,
        alpha, a, a_kind, lda, a_step, b, b_kind, ldb, b_step, beta, c, c_kind, ldc, c_step, count, *modes,
    ):
        for _ in range(count):
            _multiply(turn_a, turn_b, m, n, k, a, lda, b, ldb, c, ldc, a_kind)
            a, b, c = a + _FLOAT_BYTES * a_step, b + _FLOAT_BYTES * b_step, c + _FLOAT_BYTES * c_step

    def sgemmBatched(
        self, handle, turn_a, turn_b, m, n, k, alpha, all_a, lda, all_b, ldb, beta, all_c, ldc, count
    ):
        addresses = (_array(each, count, np.uint64).tolist() for each in (all_a, all_b, all_c))
        for a, b, c in zip(*addresses, strict=True):
            _multiply(turn_a, turn_b, m, n, k, a, lda, b, ldb, c, ldc)
    # fmt: on


def argsort(dtype, indices, values, keys, shape, is_descending):
    """Thrust's stable argsort along the last axis."""
    assert not is_descending
    order = np.argsort(_array(values, prod(shape), dtype).reshape(shape), kind="stable")
    _array(indices, order.size, np.int64)[:] = order.ravel()


def sort(dtype, values, keys, shape, is_descending):
    """Thrust's sort along the last axis, in place."""
    assert not is_descending
    _array(values, prod(shape), dtype).reshape(shape).sort()
