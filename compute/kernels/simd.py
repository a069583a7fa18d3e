"""Sixty-four floats at a time, for use inside numba kernels.

LLVM vectorises a plain loop only when it is long and simple, and a net's rows are often 7 to 56 cells.
Explicit vectors with masked ends need neither. LLVM splits them to fit any processor, and the parts run
side by side. Lanes take + − × ÷ and ** with each other and with numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 64
RUN = 16  # the values in a cache line, and the most that `copy_run` moves

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_SUFFIX = f"v{WIDTH}f32"
_MANTISSA_BITS = 23
_ROOT_HALF_BITS = 0x3F3504F3


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _converted(context: Any, builder: Any, kinds: Any, values: Any, wanted: Any) -> list[Any]:
    """Arguments as an instruction takes them: an array as its address, a number spread over lanes."""
    converted = []
    for kind, value, target in zip(kinds, values, wanted, strict=True):
        if isinstance(kind, types.Array):
            converted.append(context.make_array(kind)(context, builder, value).data)
        elif target is _LANES and kind != _LANES:
            converted.append(_spread(builder, context.cast(builder, value, kind, types.float32)))
        else:
            converted.append(context.cast(builder, value, kind, target))
    return converted


def _instruction(result: Any, *wanted: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits LLVM code callable from a kernel."""

    def declare(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = cgutils.unpack_tuple(builder, values[0])
            emitted = emit(builder, *_converted(context, builder, signature.args[0], unpacked, wanted))
            return context.get_dummy_value() if result is types.void else emitted

        def typed(typing_context: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(typed)

    return declare


def _operator(function: Any, emit: Callable[..., Any]) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_converted(context, builder, signature.args, values, (_LANES, _LANES)))

    type_callable(function)(lambda context: lambda left, right: _LANES if _LANES in (left, right) else None)
    for kinds in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        lower_builtin(function, *kinds)(generate)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _ints(*values: int) -> Any:
    return ir.Constant(_INTS, list(values) * (WIDTH // len(values)))


def _spread(builder: Any, value: Any, width: int = WIDTH) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    zeros = ir.Constant(ir.VectorType(_INT, width), None)
    return builder.shuffle_vector(builder.insert_element(blank, value, _INT(0)), blank, zeros)


def _first(builder: Any, count: Any, width: int = WIDTH) -> Any:
    places = ir.Constant(ir.VectorType(_INT, width), list(range(width)))
    return builder.icmp_signed("<", places, _spread(builder, count, width))


def _address(builder: Any, array: Any, offset: Any, kind: Any = _FLOATS) -> Any:
    # LLVM unrolls no loop that holds assembly, even none at all. Ours are too short to repay unrolling.
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    return builder.bitcast(builder.gep(array, [offset]), kind.as_pointer())


def _masked_load(builder: Any, array: Any, offset: Any, mask: Any, rest: Any) -> Any:
    address = _address(builder, array, offset)
    return _call(builder, f"masked.load.{_SUFFIX}.p0", _FLOATS, address, _INT(4), mask, rest)


def _masked_store(builder: Any, array: Any, offset: Any, count: Any, values: Any) -> None:
    width, address = values.type.count, _address(builder, array, offset, values.type)
    mask = _first(builder, count, width)
    _call(builder, f"masked.store.v{width}f32.p0", ir.VoidType(), values, address, _INT(4), mask)


def _greater(builder: Any, best: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", value, best), value, best)


def _folded(builder: Any, values: Any, join: Callable[[Any, Any], Any]) -> Any:
    half = WIDTH
    while half := half // 2:
        values = join(values, builder.shuffle_vector(values, values, _ints(*range(half, 2 * half))))
    return builder.extract_element(values, _INT(0))


_FUSABLE = ("contract",)
_operator(operator.add, lambda builder, left, right: builder.fadd(left, right, flags=_FUSABLE))
_operator(operator.sub, lambda builder, left, right: builder.fsub(left, right, flags=_FUSABLE))
_operator(operator.mul, lambda builder, left, right: builder.fmul(left, right, flags=_FUSABLE))
_operator(operator.truediv, lambda builder, left, right: builder.fdiv(left, right))
_operator(operator.pow, lambda builder, left, right: _call(builder, f"pow.{_SUFFIX}", _FLOATS, left, right))


@_instruction(_LANES, _LANES)
def spread(builder: Any, number: Any) -> Any:
    return number


@_instruction(_LANES, _LANES, types.int32)
def first(builder: Any, values: Any, count: Any) -> Any:
    """With 0 in all but the first `count` lanes."""
    return builder.select(_first(builder, count), values, ir.Constant(_FLOATS, None))


@_instruction(_LANES, None, types.intp)
def load(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(_address(builder, array, offset), align=4)


@_instruction(_LANES, None, types.intp, types.int32, _LANES)
def load_first(builder: Any, array: Any, offset: Any, count: Any, rest: Any) -> Any:
    """Read no more than `count` values; the other lanes take `rest`."""
    return _masked_load(builder, array, offset, _first(builder, count), rest)


@_instruction(_LANES, None, types.intp, _LANES, _LANES, _LANES)
def load_where(builder: Any, array: Any, offset: Any, keys: Any, limit: Any, rest: Any) -> Any:
    """Read only the lanes whose key reaches the limit; the others take `rest`."""
    return _masked_load(builder, array, offset, builder.fcmp_ordered(">=", keys, limit), rest)


@_instruction(types.void, None, types.intp)
def prefetch(builder: Any, array: Any, offset: Any) -> None:
    """Ask for values ahead of their use. Any offset is safe. Processors do not foresee masked accesses."""
    start = _address(builder, array, offset, ir.FloatType())
    for line in range(0, WIDTH, RUN):
        address = builder.gep(start, [_INT(line)])
        _call(builder, "prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))


@_instruction(types.void, None, types.intp, None, types.intp, types.int32, types.boolean)
def copy_run(builder: Any, target: Any, to: Any, array: Any, offset: Any, count: Any, alternate: Any) -> None:
    """Copy up to RUN values, adjacent or every other one. Twice that many must be readable."""
    run = ir.VectorType(ir.FloatType(), RUN)
    start = _address(builder, array, offset, run)
    low, high = builder.load(start, align=4), builder.load(builder.gep(start, [_INT(1)]), align=4)
    evens = ir.Constant(ir.VectorType(_INT, RUN), list(range(0, 2 * RUN, 2)))
    values = builder.select(alternate, builder.shuffle_vector(low, high, evens), low)
    _masked_store(builder, target, to, count, values)


@_instruction(types.void, None, types.intp, _LANES)
def store(builder: Any, array: Any, offset: Any, values: Any) -> None:
    builder.store(values, _address(builder, array, offset), align=4)


@_instruction(types.void, None, types.intp, types.int32, _LANES)
def store_first(builder: Any, array: Any, offset: Any, count: Any, values: Any) -> None:
    _masked_store(builder, array, offset, count, values)


@_instruction(_LANES, _LANES, _LANES)
def greater(builder: Any, best: Any, value: Any) -> Any:
    """The larger in each lane; `best` where `value` is NaN."""
    return _greater(builder, best, value)


@_instruction(_LANES, _LANES, _LANES)
def wrapped(builder: Any, values: Any, period: Any) -> Any:
    """The remainders of values that are below twice the period."""
    return builder.select(builder.fcmp_ordered("<", values, period), values, builder.fsub(values, period))


@_instruction(types.float32, _LANES)
def greatest(builder: Any, values: Any) -> Any:
    return _folded(builder, values, lambda best, value: _greater(builder, best, value))


@_instruction(types.float32, _LANES)
def total(builder: Any, values: Any) -> Any:
    return _folded(builder, values, builder.fadd)


@_instruction(types.boolean, _LANES, _LANES, _LANES)
def all_between(builder: Any, values: Any, low: Any, high: Any) -> Any:
    """False if any lane is NaN."""
    inside = builder.and_(builder.fcmp_ordered(">=", values, low), builder.fcmp_ordered("<=", values, high))
    return _call(builder, f"vector.reduce.and.v{WIDTH}i1", _FLAGS.element, inside)


@_instruction(_LANES, _LANES)
def rounded(builder: Any, values: Any) -> Any:
    return _call(builder, f"rint.{_SUFFIX}", _FLOATS, values)


@_instruction(_LANES, _LANES)
def nearest_exponent(builder: Any, values: Any) -> Any:
    """The whole number nearest to log₂ of positive, normal values."""
    bits = builder.sub(builder.bitcast(values, _INTS), _ints(_ROOT_HALF_BITS))
    return builder.sitofp(builder.ashr(bits, _ints(_MANTISSA_BITS)), _FLOATS)


@_instruction(_LANES, _LANES, _LANES)
def times_power_of_two(builder: Any, values: Any, exponents: Any) -> Any:
    """For whole exponents, and results that are normal numbers."""
    shifted = builder.shl(builder.fptosi(exponents, _INTS), _ints(_MANTISSA_BITS))
    return builder.bitcast(builder.add(builder.bitcast(values, _INTS), shifted), _FLOATS)
