"""Sixteen float32 values as one value inside a kernel.

LLVM's own vectoriser gives up on short rows, gathers and reductions, which is all that the layouts do. This type
states the vectors outright, and LLVM splits them to fit whatever the processor has. Arithmetic operators work on it,
and a plain number stands for sixteen copies of itself. Loads do not check bounds: leave WIDTH spare values at the end.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model

from .compiler import inline
from .numba_internals import cgutils, declare_function

WIDTH = 16
Vector: TypeAlias = Any

# An edge's word leaves out its weight's sign and the top of its exponent, which are the same throughout [2⁻³¹, 2).
DROPPED_BITS, DROPPED_VALUE = 4, 0x30000000

INTEGER = ir.IntType(32)
INTEGERS = ir.VectorType(INTEGER, WIDTH)
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_QUARTER = ir.VectorType(ir.FloatType(), 4)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Vector")


VECTOR = _VectorType()
ARRAY = types.Array  # A primitive gets such an argument as the address of a contiguous array's first value.


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: Any) -> None:
        super().__init__(manager, vector_type, FLOATS)


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    picks = list(picks)
    return builder.shuffle_vector(first, second, ir.VectorType(INTEGER, len(picks))(picks))


def broadcast(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, INTEGER(0))
    return shuffle(builder, single, single, [0] * WIDTH)


def address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


def _convert(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if wanted is ARRAY:
        return context.make_array(given)(context, builder, value).data
    if wanted == VECTOR and given != VECTOR:
        return broadcast(builder, context.cast(builder, value, given, types.float32))
    return context.cast(builder, value, given, wanted)


def _register(name: Any, emit: Callable[..., Any], result: Any, parameters: Any, *patterns: Any) -> None:
    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        converted = (_convert(context, builder, *each) for each in zip(values, call.args, parameters, strict=True))
        value = emit(builder, *converted)
        return context.make_tuple(builder, result, value) if isinstance(value, tuple) else value

    declare_function(name, lambda given: result if name is emit or VECTOR in given else None)
    for pattern in patterns:
        lower_builtin(name, *pattern)(lower)


def primitive(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that emits LLVM instructions callable from kernels, which leave out its `builder` argument."""

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        _register(emit, emit, result, parameters, [types.Any] * len(parameters))
        return emit

    return decorate


for _operators, _emit in (
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul, operator.imul), ir.IRBuilder.fmul),
    ((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv),
):
    for _name in _operators:
        _register(
            _name, _emit, VECTOR, (VECTOR, VECTOR), (VECTOR, VECTOR), (VECTOR, types.Number), (types.Number, VECTOR)
        )


@primitive(VECTOR, VECTOR)
def splat(builder: Any, number: Any) -> Any:
    return number


@primitive(VECTOR, ARRAY, types.intp)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(address(builder, array, index, FLOATS), align=4)


@primitive(types.none, ARRAY, types.intp, VECTOR)
def store(builder: Any, array: Any, index: Any, values: Any) -> None:
    builder.store(values, address(builder, array, index, FLOATS), align=4)


def _patch_rows(builder: Any, grid: Any, corner: Any, stride: Any) -> list[Any]:
    starts = (builder.add(corner, builder.mul(stride, stride.type(row))) for row in range(4))
    return [address(builder, grid, start, _QUARTER) for start in starts]


@primitive(VECTOR, ARRAY, types.intp, types.intp)
def load_patch(builder: Any, grid: Any, corner: Any, stride: Any) -> Any:
    """Load a 4 × 4 square of a grid, row by row."""
    a, b, c, d = (builder.load(row, align=4) for row in _patch_rows(builder, grid, corner, stride))
    return shuffle(builder, shuffle(builder, a, b, range(8)), shuffle(builder, c, d, range(8)), range(WIDTH))


@primitive(types.none, ARRAY, types.intp, types.intp, VECTOR)
def store_patch(builder: Any, grid: Any, corner: Any, stride: Any, values: Any) -> None:
    for number, row in enumerate(_patch_rows(builder, grid, corner, stride)):
        builder.store(shuffle(builder, values, values, range(4 * number, 4 * number + 4)), row, align=4)


@primitive(VECTOR, VECTOR)
def transposed(builder: Any, patch: Any) -> Any:
    return shuffle(builder, patch, patch, (4 * row + column for column in range(4) for row in range(4)))


@primitive(VECTOR, ARRAY, types.intp, types.uint32)
def edge_weights(builder: Any, edges: Any, at: Any, index_mask: Any) -> Any:
    """Return the weights of WIDTH edges."""
    words = builder.load(address(builder, edges, at, INTEGERS), align=4)
    bits = builder.lshr(builder.and_(words, broadcast(builder, builder.not_(index_mask))), INTEGERS(DROPPED_BITS))
    return builder.bitcast(builder.or_(bits, INTEGERS(DROPPED_VALUE)), FLOATS)


@primitive(types.UniTuple(VECTOR, 2), ARRAY, types.intp, types.uint32, ARRAY)
def edge_ends(builder: Any, edges: Any, at: Any, index_mask: Any, positions: Any) -> Any:
    """Return the x and the y of the points that WIDTH edges lead to, each pair fetched by one 8-byte load."""
    points = builder.bitcast(positions, ir.DoubleType().as_pointer())
    pairs = ir.VectorType(ir.DoubleType(), WIDTH)(ir.Undefined)
    for lane in range(WIDTH):
        word = builder.load(builder.gep(edges, [builder.add(at, at.type(lane))]))
        point = builder.gep(points, [builder.zext(builder.and_(word, index_mask), at.type)])
        pairs = builder.insert_element(pairs, builder.load(point, align=4), INTEGER(lane))
    both = builder.bitcast(pairs, ir.VectorType(ir.FloatType(), 2 * WIDTH))
    return tuple(shuffle(builder, both, both, range(axis, 2 * WIDTH, 2)) for axis in (0, 1))


@primitive(types.float32, VECTOR)
def total(builder: Any, values: Any) -> Any:
    for half in (8, 4, 2, 1):
        low, high = (shuffle(builder, values, values, range(start, start + half)) for start in (0, half))
        values = builder.fadd(low, high)
    return builder.extract_element(values, INTEGER(0))


@primitive(VECTOR, VECTOR, VECTOR)
def pair_sums(builder: Any, a: Any, b: Any) -> Any:
    """Return the sum of each two adjacent values: eight from `a`, then eight from `b`."""
    return builder.fadd(*(shuffle(builder, a, b, range(start, 2 * WIDTH, 2)) for start in (0, 1)))


@primitive(VECTOR, VECTOR, types.int32)
def first(builder: Any, values: Any, count: Any) -> Any:
    """Keep the first `count` values and zero the rest, as the last piece of a row needs."""
    inside = builder.icmp_signed("<", INTEGERS(list(range(WIDTH))), broadcast(builder, count))
    return builder.select(inside, values, FLOATS(None))


@primitive(VECTOR, VECTOR, VECTOR)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@primitive(VECTOR, VECTOR, VECTOR)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _chooser(comparison: str) -> Any:
    def choose(typing: Any, a: Any, b: Any) -> Any:
        kind = typing.unify_types(types.unliteral(a), types.unliteral(b))

        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            compare = builder.fcmp_ordered if isinstance(kind, types.Float) else builder.icmp_signed
            return builder.select(compare(comparison, *values), *values)

        return kind(kind, kind), emit

    return intrinsic(choose)


# For two plain numbers. numba compiles `min` and `max` anew for each pair of types, and these cost nothing.
smaller, larger = _chooser("<"), _chooser(">")


@primitive(types.uint32, types.float32)
def bits_of(builder: Any, number: Any) -> Any:
    """Return a float's bits. numba would compile `view` as a function of its own."""
    return builder.bitcast(number, INTEGER)


@primitive(types.float32, types.uint32)
def float_of(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.FloatType())


def _lane_by_lane(builder: Any, name: str, values: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(FLOATS, [FLOATS]), f"llvm.{name}.v16f32")
    return builder.call(function, [values])


@primitive(VECTOR, VECTOR)
def sqrt(builder: Any, values: Any) -> Any:
    return _lane_by_lane(builder, "sqrt", values)


@primitive(VECTOR, VECTOR)
def rounded(builder: Any, values: Any) -> Any:
    return _lane_by_lane(builder, "rint", values)


@primitive(types.UniTuple(VECTOR, 2), VECTOR)
def _exponent_and_mantissa(builder: Any, values: Any) -> Any:
    bits = builder.bitcast(values, INTEGERS)
    exponent = builder.sub(builder.lshr(bits, INTEGERS(23)), INTEGERS(127))
    mantissa = builder.or_(builder.and_(bits, INTEGERS(0x007FFFFF)), INTEGERS(0x3F800000))
    return builder.sitofp(exponent, FLOATS), builder.bitcast(mantissa, FLOATS)


@primitive(types.UniTuple(VECTOR, 2), VECTOR)
def _whole_power_and_rest(builder: Any, values: Any) -> Any:
    whole = _lane_by_lane(builder, "floor", values)
    bits = builder.shl(builder.add(builder.fptosi(whole, INTEGERS), INTEGERS(127)), INTEGERS(23))
    return builder.bitcast(bits, FLOATS), builder.fsub(values, whole)


@inline
def log2(values: Vector) -> Vector:
    """Return the binary logarithm of positive values, to within 2e-5."""
    exponent, mantissa = _exponent_and_mantissa(values)
    t = mantissa - 1.0
    return exponent + t * (1.44187978 + t * (-0.70886388 + t * (0.41524096 + t * (-0.19351039 + t * 0.04526550))))


@inline
def rough_power(values: Vector, exponent: float, log_factor: float) -> Vector:
    """Return 2^log_factor · values^exponent, to within 0.4 % for exponents up to 2, in half the operations."""
    whole, mantissa = _exponent_and_mantissa(values)
    t = mantissa - 1.0
    logarithm = (log_factor + exponent * whole) + (exponent * t) * (1.42286 + t * (-0.58208 + t * 0.15922))
    power, t = _whole_power_and_rest(maximum(logarithm, -60.0))
    return power + (power * t) * (0.66023 + t * 0.33977)


@inline
def exp2(values: Vector) -> Vector:
    """Return 2 to the power of x, to within 4e-6 of itself, below 2¹²⁸.

    It is never under 2⁻⁶⁰, so that products stay clear of slow subnormals.
    """
    power, t = _whole_power_and_rest(maximum(values, -60.0))
    return power * (1.0 + t * (0.69304399 + t * (0.24128287 + t * (0.05224052 + t * 0.01342679))))
