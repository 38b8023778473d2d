"""The innermost loops of the search, as portable LLVM vector code.

numba's vectoriser cannot keep a tile of sums in registers. Written out, the tile can subtract before it squares, at
80 % of the speed of a bare dot product on Zen 5. So nothing cancels, copies are exactly 0 apart, and no distance
depends on its batch. Arrays are passed by address. Each lane is summed in column order, whatever the vector width.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .layout import AHEAD, LANES, TILE

_FLOAT, _DOUBLE, _INT, _LONG = ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(64)


def _register_shape(context: Any) -> tuple[int, int]:
    """Floats in a vector register, and how many registers of sums each candidate of a tile may have."""
    triple, _, features = context.codegen().magic_tuple()
    if "+avx512f" in features:
        return 16, 4
    if "+avx" in features:
        return 8, 2
    return (4, 4) if triple.startswith(("aarch64", "arm64")) else (4, 2)


def _pointer(builder: Any, address: Any, element: Any, index: Any, kind: Any = None) -> Any:
    pointer = builder.gep(builder.inttoptr(address, element.as_pointer()), [index])
    return builder.bitcast(pointer, (kind or element).as_pointer())


def _load(builder: Any, address: Any, element: Any, index: Any, kind: Any = None) -> Any:
    return builder.load(_pointer(builder, address, element, index, kind), align=4)


def _broadcast(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.count)(None))


def _math(builder: Any, name: str, *operands: Any) -> Any:
    vector = operands[0].type
    name = f"llvm.{name}.v{vector.count}f{32 if vector.element == _FLOAT else 64}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * len(operands)), name)
    return builder.call(function, operands)


def _prefetch(builder: Any, address: Any) -> None:
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [pointer, _INT(0), _INT(3), _INT(1)])


def _each_metric(builder: Any, manhattan: Any) -> Any:
    """Emit the caller's loop body twice, so that the metric is tested outside its inner loop."""
    with builder.if_else(manhattan) as branches:
        for absolute, branch in zip((True, False), branches, strict=True):
            with branch:
                yield absolute


@intrinsic  # type: ignore[untyped-decorator]
def dense_tile(_: Any, panel: Any, width: Any, rows: Any, sums: Any, manhattan: Any) -> Any:
    """sums[TILE, LANES] = summed squared or absolute differences between panel[width, LANES] and TILE rows.

    `rows` holds their addresses, and then those of AHEAD more, which are fetched into the cache meanwhile.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        panel, width, rows, sums, manhattan = arguments
        floats, registers = _register_shape(context)
        vector = ir.VectorType(_FLOAT, floats)
        addresses = [_load(builder, rows, _LONG, _LONG(slot)) for slot in range(TILE)]
        for absolute in _each_metric(builder, manhattan):
            with cgutils.for_range(builder, _LONG(LANES // (floats * registers))) as part:
                first = builder.mul(part.index, _LONG(floats * registers))
                lanes = [builder.add(first, _LONG(floats * register)) for register in range(registers)]
                totals = [[cgutils.alloca_once_value(builder, vector(None)) for _ in lanes] for _ in addresses]
                with cgutils.for_range(builder, width) as column:
                    turn, laps = builder.urem(column.index, _LONG(AHEAD)), builder.udiv(column.index, _LONG(AHEAD))
                    coming = _load(builder, rows, _LONG, builder.add(turn, _LONG(TILE)))
                    _prefetch(builder, builder.add(coming, builder.mul(laps, _LONG(4 * AHEAD))))
                    line = builder.mul(column.index, _LONG(LANES))
                    queries = [_load(builder, panel, _FLOAT, builder.add(line, lane), vector) for lane in lanes]
                    for address, row_totals in zip(addresses, totals, strict=True):
                        value = _broadcast(builder, _load(builder, address, _FLOAT, column.index), vector)
                        for query, total in zip(queries, row_totals, strict=True):
                            gap, so_far = builder.fsub(query, value), builder.load(total)
                            if absolute:
                                builder.store(builder.fadd(so_far, _math(builder, "fabs", gap)), total)
                            else:
                                builder.store(_math(builder, "fmuladd", gap, gap, so_far), total)
                for slot, row_totals in enumerate(totals):
                    for lane, total in zip(lanes, row_totals, strict=True):
                        target = _pointer(builder, sums, _FLOAT, builder.add(lane, _LONG(slot * LANES)), vector)
                        builder.store(builder.load(total), target, align=4)

    return types.void(types.int64, types.int64, types.int64, types.int64, types.boolean), emit


@intrinsic  # type: ignore[untyped-decorator]
def sparse_row(_: Any, panel: Any, lines: Any, values: Any, count: Any, sums: Any, manhattan: Any) -> Any:
    """sums[LANES] = the sum of q·v, or of |q - v| - |q|, over `count` values v and their lines q of a float64 panel."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        panel, lines, values, count, sums, manhattan = arguments
        vector = ir.VectorType(_DOUBLE, LANES)
        for absolute in _each_metric(builder, manhattan):
            total = cgutils.alloca_once_value(builder, vector(None))
            with cgutils.for_range(builder, count) as entry:
                line = builder.mul(_load(builder, lines, _LONG, entry.index), _LONG(LANES))
                query = _load(builder, panel, _DOUBLE, line, vector)
                value = _broadcast(builder, _load(builder, values, _DOUBLE, entry.index), vector)
                if absolute:
                    gap = _math(builder, "fabs", builder.fsub(query, value))
                    term = builder.fsub(gap, _math(builder, "fabs", query))
                    builder.store(builder.fadd(builder.load(total), term), total)
                else:
                    builder.store(_math(builder, "fmuladd", query, value, builder.load(total)), total)
            builder.store(builder.load(total), _pointer(builder, sums, _DOUBLE, _LONG(0), vector), align=4)

    return types.void(types.int64, types.int64, types.int64, types.int64, types.int64, types.boolean), emit


@intrinsic  # type: ignore[untyped-decorator]
def lanes_below(_: Any, sums: Any, limits: Any) -> Any:
    """A bit for each lane in which sums[LANES] is below limits[LANES]. Distances order like their bits."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, limits = (_load(builder, each, _INT, _LONG(0), ir.VectorType(_INT, LANES)) for each in arguments)
        return builder.bitcast(builder.icmp_unsigned("<", sums, limits), _LONG)

    return types.int64(types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, mask: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.uint64(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def address_of(_: Any, array: Any) -> Any:
    """`array.ctypes.data`, without the reference counting."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(context.make_array(signature.args[0])(context, builder, arguments[0]).data, _LONG)

    return types.int64(array), emit
