"""Vectors of floats, for use inside numba kernels.

LLVM vectorises a plain loop only when it is long and simple, and a net's rows are often 7 to 56 cells.
Explicit vectors with masked ends need neither. One that is wider than a register is split by LLVM, and the
parts run side by side. Lanes take + − × ÷ and ** with each other and with numbers. A `width` or a `stride`
that makes a vector must be a constant.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


def _registers() -> tuple[int, int]:
    """The floats in a vector register, and the number of those, on the processor that numba compiles for."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    if "+avx512f" in features.split(","):
        return 16, 32
    if "+avx" in features.split(","):
        return 8, 16
    return 4, 32 if triple.startswith(("aarch64", "arm64")) else 16


LANES, REGISTERS = _registers()
WIDE = 4 * LANES  # enough independent work to hide an instruction's latency
CACHE_LINE = 16  # in values

INT = ir.IntType(32)
FUSABLE = ("contract",)
_MANTISSA_BITS = 23
_ROOT_HALF_BITS = 0x3F3504F3


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")


def floats(width: int) -> Any:
    return ir.VectorType(ir.FloatType(), width)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, floats(kind.width)))

# What an instruction takes and gives, apart from numba's own types.
VECTOR = "a vector, or a number to spread over one"
POINTER = "the address of floats"
CONSTANT = "a number that is known when compiling"
WIDTH = "a constant that is the width of the result"


def _vector_type(kinds: Any, wanted: Any) -> _Lanes:
    for kind, target in zip(kinds, wanted, strict=True):
        if target is WIDTH:
            return _Lanes(kind.literal_value)
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), _Lanes(LANES))


def _converted(context: Any, builder: Any, kinds: Any, values: Any, wanted: Any) -> list[Any]:
    converted = []
    for kind, value, target in zip(kinds, values, wanted, strict=True):
        if target is CONSTANT or target is WIDTH:
            converted.append(kind.literal_value)
        elif target is POINTER or isinstance(kind, _Lanes):
            converted.append(value)
        elif target is VECTOR:
            number = context.cast(builder, value, kind, types.float32)
            converted.append(broadcast(builder, number, _vector_type(kinds, wanted).width))
        else:
            converted.append(context.cast(builder, value, kind, target))
    return converted


def instruction(result: Any, *wanted: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits LLVM code callable from a kernel."""

    def declare(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = cgutils.unpack_tuple(builder, values[0])
            emitted = emit(builder, *_converted(context, builder, signature.args[0], unpacked, wanted))
            return context.get_dummy_value() if result is types.void else emitted

        def typed(typing_context: Any, *kinds: Any) -> Any:
            returned = _vector_type(kinds, wanted) if result is VECTOR else result
            return returned(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(prefer_literal=CONSTANT in wanted or WIDTH in wanted)(typed)

    return declare


def _operator(function: Any, emit: Callable[..., Any]) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_converted(context, builder, signature.args, values, (VECTOR, VECTOR)))

    def result(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, _Lanes)), None)

    type_callable(function)(lambda context: result)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(function, *kinds)(generate)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _of_lanes(builder: Any, name: str, *vectors: Any) -> Any:
    return _call(builder, f"{name}.v{vectors[0].type.count}f32", vectors[0].type, *vectors)


def _ints(values: Any) -> Any:
    return ir.Constant(ir.VectorType(INT, len(values)), list(values))


def broadcast(builder: Any, value: Any, width: int) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    return builder.shuffle_vector(builder.insert_element(blank, value, INT(0)), blank, _ints([0] * width))


def first_lanes(builder: Any, count: Any, width: int) -> Any:
    return builder.icmp_signed("<", _ints(range(width)), broadcast(builder, count, width))


def vector_address(builder: Any, array: Any, offset: Any, width: int) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), floats(width).as_pointer())


def keep_rolled(builder: Any) -> None:
    """Stop LLVM from unrolling the current loop. It unrolls none that holds assembly, even none at all."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)


def _address(builder: Any, array: Any, offset: Any, width: int) -> Any:
    keep_rolled(builder)  # rows are too short to repay unrolling
    return vector_address(builder, array, offset, width)


def masked_load(builder: Any, array: Any, offset: Any, mask: Any, rest: Any) -> Any:
    width = rest.type.count
    address = _address(builder, array, offset, width)
    return _call(builder, f"masked.load.v{width}f32.p0", rest.type, address, INT(4), mask, rest)


def prefetch_line(builder: Any, address: Any) -> None:
    _call(builder, "prefetch.p0", ir.VoidType(), address, INT(0), INT(3), INT(1))


def _greater(builder: Any, best: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", value, best), value, best)


def folded(builder: Any, values: Any, join: Callable[[Any, Any], Any]) -> Any:
    """All the lanes joined into one number."""
    while half := values.type.count // 2:
        low, high = (_ints(range(start, start + half)) for start in (0, half))
        values = join(
            builder.shuffle_vector(values, values, low), builder.shuffle_vector(values, values, high)
        )
    return builder.extract_element(values, INT(0))


_operator(operator.add, lambda builder, left, right: builder.fadd(left, right, flags=FUSABLE))
_operator(operator.sub, lambda builder, left, right: builder.fsub(left, right, flags=FUSABLE))
_operator(operator.mul, lambda builder, left, right: builder.fmul(left, right, flags=FUSABLE))
_operator(operator.truediv, lambda builder, left, right: builder.fdiv(left, right))
_operator(operator.pow, lambda builder, left, right: _of_lanes(builder, "pow", left, right))


@instruction(VECTOR, VECTOR, WIDTH)
def spread(builder: Any, number: Any, width: int) -> Any:
    return number


@instruction(VECTOR, VECTOR, types.int32, VECTOR)
def first(builder: Any, values: Any, count: Any, rest: Any) -> Any:
    """With `rest` in all but the first `count` lanes."""
    return builder.select(first_lanes(builder, count, values.type.count), values, rest)


@instruction(VECTOR, POINTER, types.intp, WIDTH)
def load(builder: Any, array: Any, offset: Any, width: int) -> Any:
    return builder.load(_address(builder, array, offset, width), align=4)


@instruction(VECTOR, POINTER, types.intp, types.int32, VECTOR)
def load_first(builder: Any, array: Any, offset: Any, count: Any, rest: Any) -> Any:
    """Read no more than `count` values; the other lanes take `rest`, which sets the width."""
    return masked_load(builder, array, offset, first_lanes(builder, count, rest.type.count), rest)


@instruction(VECTOR, POINTER, types.intp, types.int32, types.int32, WIDTH)
def load_between(builder: Any, array: Any, offset: Any, start: Any, stop: Any, width: int) -> Any:
    """Read only the lanes from `start` up to `stop`; the others are 0."""
    zeros = ir.Constant(floats(width), None)
    values = cgutils.alloca_once_value(builder, zeros)
    is_whole = builder.and_(
        builder.icmp_signed("<=", start, INT(0)), builder.icmp_signed(">=", stop, INT(width))
    )
    with builder.if_else(is_whole) as (whole, part):
        with whole:  # making a mask takes longer than the load
            builder.store(builder.load(_address(builder, array, offset, width), align=4), values)
        with part:
            mask = builder.and_(
                first_lanes(builder, stop, width), builder.not_(first_lanes(builder, start, width))
            )
            builder.store(masked_load(builder, array, offset, mask, zeros), values)
    return builder.load(values)


@instruction(VECTOR, POINTER, types.intp, VECTOR, VECTOR, VECTOR)
def load_where(builder: Any, array: Any, offset: Any, keys: Any, limit: Any, rest: Any) -> Any:
    """Read only the lanes whose key reaches the limit; the others take `rest`."""
    return masked_load(builder, array, offset, builder.fcmp_ordered(">=", keys, limit), rest)


@instruction(VECTOR, POINTER, types.intp, CONSTANT)
def load_every(builder: Any, array: Any, offset: Any, stride: int) -> Any:
    """A register of values that lie `stride` apart. `stride` registers must be readable."""
    values = builder.load(_address(builder, array, offset, stride * LANES), align=4)
    return builder.shuffle_vector(values, values, _ints(range(0, stride * LANES, stride)))


@instruction(VECTOR, VECTOR, CONSTANT, WIDTH)
def every_other(builder: Any, values: Any, start: int, width: int) -> Any:
    return builder.shuffle_vector(values, values, _ints(range(start, 2 * width, 2)))


@instruction(VECTOR, POINTER, types.intp, types.intp, types.intp)
def gather(builder: Any, array: Any, offset: Any, stride: Any, count: Any) -> Any:
    """A register of `count` values that lie `stride` apart. The last of them fills the other lanes."""
    values = ir.Constant(floats(LANES), ir.Undefined)
    last = builder.sub(count, count.type(1))
    for lane in map(count.type, range(LANES)):
        place = builder.select(builder.icmp_signed("<", lane, last), lane, last)
        value = builder.load(builder.gep(array, [builder.add(offset, builder.mul(place, stride))]))
        values = builder.insert_element(values, value, lane)
    return values


@instruction(types.void, POINTER, types.intp, CONSTANT)
def prefetch(builder: Any, array: Any, offset: Any, count: int) -> None:
    """Ask for values ahead of their use. Any offset is safe. Processors do not foresee masked accesses."""
    start = builder.gep(array, [offset])
    for line in range(0, count, CACHE_LINE):
        prefetch_line(builder, builder.gep(start, [INT(line)]))


@instruction(types.void, POINTER, types.intp, VECTOR)
def store(builder: Any, array: Any, offset: Any, values: Any) -> None:
    builder.store(values, _address(builder, array, offset, values.type.count), align=4)


@instruction(types.void, POINTER, types.intp, types.intp, VECTOR)
def store_first(builder: Any, array: Any, offset: Any, count: Any, values: Any) -> None:
    """Write no more than `count` values. A masked store is slow on many processors, so it is avoided."""
    width = values.type.count
    address = _address(builder, array, offset, width)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(width)), likely=True) as (whole, part):
        with whole:
            builder.store(values, address, align=4)
        with part:
            mask = first_lanes(builder, builder.trunc(count, INT), width)
            _call(builder, f"masked.store.v{width}f32.p0", ir.VoidType(), values, address, INT(4), mask)


@instruction(types.void, POINTER, types.intp, VECTOR, VECTOR, VECTOR, VECTOR)
def store_interleaved(builder: Any, array: Any, offset: Any, *vectors: Any) -> None:
    """Write the first lane of each of four registers, then the second of each, and so on."""
    halves = [builder.shuffle_vector(*pair, _ints(range(2 * LANES))) for pair in (vectors[:2], vectors[2:])]
    order = _ints([vector * LANES + lane for lane in range(LANES) for vector in range(4)])
    builder.store(builder.shuffle_vector(*halves, order), _address(builder, array, offset, WIDE), align=4)


@instruction(VECTOR, VECTOR, VECTOR)
def greater(builder: Any, best: Any, value: Any) -> Any:
    """The larger in each lane; `best` where either is NaN."""
    return _greater(builder, best, value)


@instruction(VECTOR, VECTOR, VECTOR)
def lesser(builder: Any, best: Any, value: Any) -> Any:
    """The smaller in each lane; `best` where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", value, best), value, best)


@instruction(VECTOR, VECTOR, VECTOR, VECTOR, VECTOR)
def where_below(builder: Any, keys: Any, limit: Any, below: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", keys, limit), below, otherwise)


@instruction(types.float32, VECTOR)
def greatest(builder: Any, values: Any) -> Any:
    return folded(builder, values, lambda best, value: _greater(builder, best, value))


@instruction(types.float32, VECTOR)
def total(builder: Any, values: Any) -> Any:
    return folded(builder, values, builder.fadd)


@instruction(types.boolean, VECTOR, VECTOR, VECTOR)
def all_between(builder: Any, values: Any, low: Any, high: Any) -> Any:
    """For limits that are not negative. False if any lane is NaN or −0.

    Such floats are ordered as their bits are, so one unsigned maximum tests both limits.
    """
    width = values.type.count
    bits, low, high = (builder.bitcast(each, ir.VectorType(INT, width)) for each in (values, low, high))
    farthest = _call(builder, f"vector.reduce.umax.v{width}i32", INT, builder.sub(bits, low))
    return builder.icmp_unsigned("<=", farthest, builder.extract_element(builder.sub(high, low), INT(0)))


@instruction(VECTOR, VECTOR)
def rounded(builder: Any, values: Any) -> Any:
    return _of_lanes(builder, "rint", values)


@instruction(VECTOR, VECTOR)
def square_root(builder: Any, values: Any) -> Any:
    return _of_lanes(builder, "sqrt", values)


def _nearest_exponents(builder: Any, values: Any) -> Any:
    root_half, shift = (_ints([each] * values.type.count) for each in (_ROOT_HALF_BITS, _MANTISSA_BITS))
    return builder.ashr(builder.sub(builder.bitcast(values, shift.type), root_half), shift)


def _shifted(builder: Any, values: Any, exponents: Any) -> Any:
    bits = builder.shl(exponents, _ints([_MANTISSA_BITS] * values.type.count))
    return builder.bitcast(builder.add(builder.bitcast(values, bits.type), bits), values.type)


@instruction(VECTOR, VECTOR)
def nearest_exponent(builder: Any, values: Any) -> Any:
    """The whole number nearest to log₂ of positive, normal values."""
    return builder.sitofp(_nearest_exponents(builder, values), values.type)


@instruction(VECTOR, VECTOR)
def mantissa(builder: Any, values: Any) -> Any:
    """Positive, normal values divided by 2 to their `nearest_exponent`."""
    return _shifted(builder, values, builder.neg(_nearest_exponents(builder, values)))


@instruction(VECTOR, VECTOR, VECTOR)
def times_power_of_two(builder: Any, values: Any, exponents: Any) -> Any:
    """For whole exponents, and results that are normal numbers."""
    return _shifted(builder, values, builder.fptosi(exponents, ir.VectorType(INT, values.type.count)))
