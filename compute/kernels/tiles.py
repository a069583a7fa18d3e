"""The innermost loops of matrix products: a small tile of the result, summed in registers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from compute.kernels import simd
from compute.kernels.simd import FUSABLE, LANES, POINTER, floats, instruction, vector_address

# A tile's sums take three quarters of the registers, and its operands the rest.
TILE_ROWS = simd.REGISTERS // 4
TILE_VECTORS = 3
TILE_COLUMNS = TILE_VECTORS * LANES
_UNROLLED = 4
_INDEX = ir.IntType(64)
_Sums = list[list[Any]]  # a variable for each row and each column of a tile


def _least(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.icmp_signed("<", one, other), one, other)


def _row_starts(builder: Any, matrix: Any, at: Any, stride: Any, rows: Any, count: int) -> list[Any]:
    """The addresses of `count` rows. Where fewer than that remain, the last is repeated."""
    last = builder.sub(rows, _INDEX(1))
    numbers = [_least(builder, _INDEX(row), last) for row in range(count)]
    return [builder.gep(matrix, [builder.add(at, builder.mul(row, stride))]) for row in numbers]


def _zero_sums(builder: Any, rows: int, columns: int) -> _Sums:
    zero = ir.Constant(floats(LANES), None)
    return [[cgutils.alloca_once_value(builder, zero) for _ in range(columns)] for _ in range(rows)]


def _add_products(builder: Any, sums: _Sums, row_value: Callable[[int], Any], columns: list[Any]) -> None:
    for row, variables in enumerate(sums):
        value = row_value(row)
        for variable, column in zip(variables, columns, strict=True):
            product = builder.fmul(value, column, flags=FUSABLE)
            builder.store(builder.fadd(builder.load(variable), product, flags=FUSABLE), variable)


def _for_each_count(builder: Any, count: Any, emit: Callable[[int], None]) -> None:
    """Emit a variant for each number of columns in a tile. The widest takes any greater `count`."""
    for variant in range(1, TILE_VECTORS + 1):
        with builder.if_then(
            builder.icmp_signed("==" if variant < TILE_VECTORS else ">=", count, _INDEX(variant))
        ):
            emit(variant)


_MATRIX = (POINTER, types.intp, types.intp, types.intp)  # its values, its start, its row stride and its rows


@instruction(types.void, *_MATRIX, types.intp, POINTER, *[types.intp] * 5, types.boolean, types.intp)
def multiply_tile(
    builder: Any, matrix: Any, at: Any, stride: Any, rows: Any, depth: Any,
    scratch: Any, panel_at: Any, vectors: Any, out_at: Any, out_stride: Any, ahead_step: Any, adds: Any,
    ahead: Any,
) -> None:  # fmt: skip
    """Multiply TILE_ROWS rows of a matrix by a panel of `depth` × TILE_COLUMNS values, both ends in scratch.

    Only the first `vectors` registers of each row are computed. They replace what is at `out_at`, unless the
    call `adds` to it. Meanwhile the matrix is prefetched from `ahead` on, by `ahead_step` each four steps.
    """
    starts = _row_starts(builder, matrix, at, stride, rows, TILE_ROWS)
    panel, upcoming = builder.gep(scratch, [panel_at]), builder.gep(matrix, [ahead])

    def emit(count: int) -> None:
        sums = _zero_sums(builder, TILE_ROWS, count)
        places = []
        for row, variables in enumerate(sums):
            line = builder.gep(scratch, [builder.add(out_at, builder.mul(_INDEX(row), out_stride))])
            for vector, variable in enumerate(variables):
                places.append((variable, vector_address(builder, line, _INDEX(vector * LANES), LANES)))

        def step(k: Any) -> None:
            line = builder.gep(panel, [builder.mul(k, _INDEX(TILE_COLUMNS))])
            addresses = (vector_address(builder, line, _INDEX(n * LANES), LANES) for n in range(count))
            _add_products(
                builder,
                sums,
                lambda row: simd.broadcast(builder, builder.load(builder.gep(starts[row], [k])), LANES),
                [builder.load(address, align=4) for address in addresses],
            )

        with builder.if_then(adds):
            for variable, address in places:
                builder.store(builder.load(address, align=4), variable)
        rounds = builder.udiv(depth, _INDEX(_UNROLLED))
        with cgutils.for_range(builder, rounds) as loop:
            simd.prefetch_line(builder, builder.gep(upcoming, [builder.mul(loop.index, ahead_step)]))
            for k in range(_UNROLLED):
                step(builder.add(builder.mul(loop.index, _INDEX(_UNROLLED)), _INDEX(k)))
        with cgutils.for_range(builder, depth, builder.mul(rounds, _INDEX(_UNROLLED))) as loop:
            simd.keep_rolled(builder)
            step(loop.index)
        for variable, address in places:
            builder.store(builder.load(variable), address, align=4)

    _for_each_count(builder, vectors, emit)


@instruction(
    types.void, *_MATRIX, POINTER, types.intp, POINTER, *[types.intp] * 2, POINTER, *[types.intp] * 2
)
def gather_tile(
    builder: Any, matrix: Any, at: Any, depth: Any, rows: Any, source: Any, source_at: Any,
    offsets: Any, offsets_at: Any, columns: Any, out: Any, out_at: Any, out_stride: Any,
) -> None:  # fmt: skip
    """As `multiply_tile`, but the right side's rows lie at `offsets` in a source, and need no panel.

    No more than `columns` values of a row are read: the last register moves back to end with them, even to
    before `source_at` and `out_at`.
    """
    starts = _row_starts(builder, matrix, at, depth, rows, TILE_ROWS)
    first, table = builder.gep(source, [source_at]), builder.gep(offsets, [offsets_at])
    last = builder.sub(_least(builder, columns, _INDEX(TILE_COLUMNS)), _INDEX(LANES))

    def emit(height: int, count: int) -> None:
        sums = _zero_sums(builder, height, count)
        places = [*(_INDEX(vector * LANES) for vector in range(count - 1)), last]
        with cgutils.for_range(builder, depth) as loop:
            simd.keep_rolled(builder)
            line = builder.gep(first, [builder.load(builder.gep(table, [loop.index]))])
            _add_products(
                builder,
                sums,
                lambda row: simd.broadcast(
                    builder, builder.load(builder.gep(starts[row], [loop.index])), LANES
                ),
                [builder.load(vector_address(builder, line, place, LANES), align=4) for place in places],
            )
        for row, variables in enumerate(sums):
            line = builder.gep(out, [builder.add(out_at, builder.mul(_INDEX(row), out_stride))])
            for variable, place in zip(variables, places, strict=True):
                builder.store(builder.load(variable), vector_address(builder, line, place, LANES), align=4)

    vectors = builder.udiv(builder.add(columns, _INDEX(LANES - 1)), _INDEX(LANES))
    with builder.if_else(builder.icmp_signed(">", rows, _INDEX(TILE_ROWS // 2))) as (whole, half):
        with whole:
            _for_each_count(builder, vectors, partial(emit, TILE_ROWS))
        with half:
            _for_each_count(builder, vectors, partial(emit, TILE_ROWS // 2))


@instruction(types.void, *_MATRIX, *_MATRIX, types.intp, POINTER, types.intp)
def dot_tile(
    builder: Any, matrix: Any, at: Any, stride: Any, rows: Any,
    other: Any, other_at: Any, other_stride: Any, other_rows: Any, depth: Any, out: Any, out_at: Any,
) -> None:  # fmt: skip
    """The dot products of TILE_ROWS rows of a matrix with up to TILE_VECTORS rows of another.

    They are written from `out_at` on, TILE_ROWS for each row of the other.
    """
    starts = _row_starts(builder, matrix, at, stride, rows, TILE_ROWS)
    others = _row_starts(builder, other, other_at, other_stride, other_rows, TILE_VECTORS)
    whole, zero = builder.and_(depth, _INDEX(-LANES)), ir.Constant(floats(LANES), None)
    mask = simd.first_lanes(builder, builder.trunc(builder.sub(depth, whole), simd.INT), LANES)

    def emit(count: int) -> None:
        sums = _zero_sums(builder, TILE_ROWS, count)

        def step(read: Callable[[Any], Any]) -> None:
            _add_products(builder, sums, lambda row: read(starts[row]), [*map(read, others[:count])])

        with cgutils.for_range_slice(builder, _INDEX(0), whole, _INDEX(LANES)) as (k, _):
            simd.keep_rolled(builder)
            step(lambda start: builder.load(vector_address(builder, start, k, LANES), align=4))
        with builder.if_then(builder.icmp_signed("<", whole, depth)):
            step(lambda start: simd.masked_load(builder, start, whole, mask, zero))
        for row, variables in enumerate(sums):
            for column, variable in enumerate(variables):
                place = builder.gep(out, [builder.add(out_at, _INDEX(column * TILE_ROWS + row))])
                builder.store(simd.folded(builder, builder.load(variable), builder.fadd), place)

    _for_each_count(builder, other_rows, emit)
