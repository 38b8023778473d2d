"""The innermost loops of the neighbour search, as portable LLVM vector code.

numba's vectoriser cannot keep a tile of sums in registers, so it is written out. Arrays are passed by address. Each
lane is summed in column order, whatever the vector width, and no sum depends on the other rows of its tile.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .numba_internals import cgutils

# Candidates are laid side by side in a panel of up to this many, one to each vector lane and to each bit of a mask.
PANEL = 64
# A dense panel is stored in strips of this many lanes, each strip column by column, so that it is read in order.
STRIP = 16
# Queries that meet a panel at once. With AVX2 their sums take 10 of the 16 registers; one more query spills them.
TILE = 5
# Dense rows are padded with zeros to a multiple of this many columns.
STEP = 8
# A squared distance from a dot product is unsure below this share of the two rows' squared lengths.
_SURE = 1 / 8
# What is summed over the columns: the gap squared, its size, or whether there is one.
SQUARED, ABSOLUTE, UNEQUAL = range(3)

FLOAT, _DOUBLE, INT, LONG = ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(64)


def register_shape(context: Any) -> tuple[int, int]:
    """Return floats in a vector register, and how many registers of sums each query of a tile may have."""
    triple, _, features = context.codegen().magic_tuple()
    if "+avx512f" in features:
        return 16, 2
    if "+avx" in features:
        return 8, 2
    return (4, 4) if triple.startswith(("aarch64", "arm64")) else (4, 2)


def pointer_to(builder: Any, address: Any, element: Any, index: Any, kind: Any = None) -> Any:
    pointer = builder.gep(builder.inttoptr(address, element.as_pointer()), [index])
    return builder.bitcast(pointer, (kind or element).as_pointer())


def load_from(builder: Any, address: Any, element: Any, index: Any, kind: Any = None) -> Any:
    return builder.load(pointer_to(builder, address, element, index, kind), align=4)


def broadcast(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, vector.count)(None))


def integers(count: int, bits: int = 32) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def floats_like(vector: Any) -> Any:
    return ir.VectorType(FLOAT, vector.count)


def instruction(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Call one of LLVM's intrinsic functions."""
    kind = ir.FunctionType(result, [each.type for each in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), operands)


def _math(builder: Any, name: str, *operands: Any) -> Any:
    vector = operands[0].type
    return instruction(builder, f"{name}.v{vector.count}f{32 if vector.element == FLOAT else 64}", vector, *operands)


def _each_term(builder: Any, term: Any) -> Any:
    """Emit the caller's loop once for each kind of term, so that the kind is tested outside it."""
    for kind in (SQUARED, ABSOLUTE, UNEQUAL):
        with builder.if_then(builder.icmp_signed("==", term, LONG(kind))):
            yield kind


def _size(builder: Any, kind: int, gap: Any) -> Any:
    if kind == ABSOLUTE:
        return _math(builder, "fabs", gap)
    return builder.select(builder.fcmp_unordered("!=", gap, gap.type(None)), gap.type(1.0), gap.type(None))


@intrinsic  # type: ignore[untyped-decorator]
def transpose_strip(_: Any, rows: Any, width: Any, strip: Any) -> Any:
    """strip[width, STRIP] = rows[STRIP, width], for a padded width, turned over in squares of four by four."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        rows, width, strip = arguments
        four = ir.VectorType(FLOAT, 4)

        def interleave(a: Any, b: Any) -> list[Any]:
            return [builder.shuffle_vector(a, b, ir.VectorType(INT, 4)([i, i + 4, i + 1, i + 5])) for i in (0, 2)]

        def place(lane: Any, column: Any) -> tuple[Any, Any]:
            return builder.add(builder.mul(lane, width), column), builder.add(builder.mul(column, LONG(STRIP)), lane)

        with cgutils.for_range_slice(builder, LONG(0), width, LONG(4)) as (column, _):
            for lane in range(0, STRIP, 4):
                a, b, c, d = (load_from(builder, rows, FLOAT, place(LONG(lane + i), column)[0], four) for i in range(4))
                turned = [
                    line for pair in zip(interleave(a, c), interleave(b, d), strict=True) for line in interleave(*pair)
                ]
                for step, line in enumerate(turned):
                    target = place(LONG(lane), builder.add(column, LONG(step)))[1]
                    builder.store(line, pointer_to(builder, strip, FLOAT, target, four), align=4)

    return types.void(*[types.int64] * 3), emit


@intrinsic  # type: ignore[untyped-decorator]
def subtract(_: Any, row: Any, other: Any, width: Any, gaps: Any) -> Any:
    """gaps[width] = row - other, for a padded width. Gives the sum of their squares."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        row, other, width, gaps = arguments
        vector = ir.VectorType(FLOAT, STEP)
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range_slice(builder, LONG(0), width, LONG(STEP)) as (column, _):
            gap = builder.fsub(*(load_from(builder, each, FLOAT, column, vector) for each in (row, other)))
            builder.store(gap, pointer_to(builder, gaps, FLOAT, column, vector), align=4)
            builder.store(builder.fadd(builder.load(total), builder.fmul(gap, gap)), total)
        sums = builder.load(total)
        for half in (4, 2, 1):
            picks = ir.VectorType(INT, STEP)([lane ^ half for lane in range(STEP)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, picks))
        return builder.extract_element(sums, INT(0))

    return types.float32(*[types.int64] * 4), emit


def _from_dot_product(builder: Any, dot: Any, lengths: Any, slack: Any) -> tuple[Any, Any]:
    """Return the squared distance and infinity. Where too much cancels, return a lower bound in place of both."""
    squared = _math(builder, "fmuladd", dot, dot.type(-2.0), lengths)
    sure = builder.fcmp_ordered(">", squared, builder.fmul(lengths, dot.type(_SURE)))
    bound = _math(builder, "fmuladd", lengths, slack, squared)
    return builder.select(sure, squared, bound), builder.select(sure, dot.type(float("inf")), bound)


@intrinsic  # type: ignore[untyped-decorator]
def dense_tile(_: Any, panel: Any, used: Any, shape: Any, rows: Any, lengths: Any, sums: Any, term: Any) -> Any:
    """sums[TILE, PANEL] = the summed terms between TILE rows and the first `used` lanes of a panel.

    `shape` is the width, plain and padded. Squares come from dot products, which are twice as fast, and from `lengths`,
    the squared lengths of the lanes and then of the rows. A second tile of sums marks those that are only bounds.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        panel, used, shape, rows, lengths, sums, term = arguments
        (width, padded), (floats, registers) = cgutils.unpack_tuple(builder, shape), register_shape(context)
        vector, strip = ir.VectorType(FLOAT, floats), LONG(STRIP)
        starts = [builder.mul(padded, LONG(slot)) for slot in range(TILE)]
        steps = builder.sitofp(builder.add(width, LONG(16)), FLOAT)
        slack = broadcast(builder, builder.fmul(steps, FLOAT(-(2.0**-23))), vector)

        def value_of(address: Any, index: Any) -> Any:
            return broadcast(builder, load_from(builder, address, FLOAT, index), vector)

        for kind in _each_term(builder, term):
            with cgutils.for_range_slice(builder, LONG(0), used, LONG(floats * registers)) as (first, _):
                lanes = [builder.add(first, LONG(floats * register)) for register in range(registers)]
                within = [builder.urem(lane, strip) for lane in lanes]
                tops = [
                    builder.add(builder.mul(builder.sub(a, b), padded), b) for a, b in zip(lanes, within, strict=True)
                ]
                totals = [[cgutils.alloca_once_value(builder, vector(None)) for _ in lanes] for _ in starts]
                with cgutils.for_range(builder, width) as column:
                    line = builder.mul(column.index, strip)
                    others = [load_from(builder, panel, FLOAT, builder.add(top, line), vector) for top in tops]
                    for start, row_totals in zip(starts, totals, strict=True):
                        value = value_of(rows, builder.add(start, column.index))
                        for other, total in zip(others, row_totals, strict=True):
                            if kind == SQUARED:
                                builder.store(_math(builder, "fmuladd", other, value, builder.load(total)), total)
                            else:
                                size = _size(builder, kind, builder.fsub(other, value))
                                builder.store(builder.fadd(builder.load(total), size), total)
                for slot, row_totals in enumerate(totals):
                    for lane, total in zip(lanes, row_totals, strict=True):
                        results: tuple[Any, ...] = (builder.load(total),)
                        if kind == SQUARED:
                            ours, theirs = (
                                value_of(lengths, LONG(PANEL + slot)),
                                load_from(builder, lengths, FLOAT, lane, vector),
                            )
                            results = _from_dot_product(builder, results[0], builder.fadd(ours, theirs), slack)
                        for tile, result in enumerate(results):
                            index = builder.add(lane, LONG((tile * TILE + slot) * PANEL))
                            builder.store(result, pointer_to(builder, sums, FLOAT, index, vector), align=4)

    return types.void(types.int64, types.int64, types.UniTuple(types.int64, 2), *[types.int64] * 4), emit


@intrinsic  # type: ignore[untyped-decorator]
def sparse_row(_: Any, panel: Any, used: Any, lines: Any, values: Any, count: Any, sums: Any, term: Any) -> Any:
    """sums[:used] = a sum over `count` values v and their lines p of a float64 panel[:, PANEL].

    It is of p·v for squares. Otherwise it is of the size of p - v, less that of p.
    """

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        panel, used, lines, values, count, sums, term = arguments
        vector = ir.VectorType(_DOUBLE, PANEL // 2)
        for kind in _each_term(builder, term):
            with cgutils.for_range_slice(builder, LONG(0), used, LONG(vector.count)) as (first, _):
                total = cgutils.alloca_once_value(builder, vector(None))
                with cgutils.for_range(builder, count) as entry:
                    line = builder.mul(load_from(builder, lines, LONG, entry.index), LONG(PANEL))
                    other = load_from(builder, panel, _DOUBLE, builder.add(line, first), vector)
                    value = broadcast(builder, load_from(builder, values, _DOUBLE, entry.index), vector)
                    if kind == SQUARED:
                        builder.store(_math(builder, "fmuladd", other, value, builder.load(total)), total)
                    else:
                        sizes = _size(builder, kind, builder.fsub(other, value)), _size(builder, kind, other)
                        builder.store(builder.fadd(builder.load(total), builder.fsub(*sizes)), total)
                builder.store(builder.load(total), pointer_to(builder, sums, _DOUBLE, first, vector), align=4)

    return types.void(*[types.int64] * 7), emit


@intrinsic  # type: ignore[untyped-decorator]
def lanes_below(_: Any, sums: Any, limit: Any) -> Any:
    """Return a bit for each lane in which sums[PANEL] is below a limit. Distances order like their bits, as signed."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(INT, PANEL)
        sums, limit = load_from(builder, arguments[0], INT, LONG(0), vector), broadcast(builder, arguments[1], vector)
        return builder.bitcast(builder.icmp_signed("<", sums, limit), LONG)

    return types.int64(types.int64, types.int32), emit


@intrinsic  # type: ignore[untyped-decorator]
def count_up_to(_: Any, keys: Any, count: Any, highest: Any) -> Any:
    """Count the 64-bit keys[:count] that are at most `highest`. It reads on to a multiple of eight."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (keys, count, highest), eight = arguments, integers(8, 64)
        total = cgutils.alloca_once_value(builder, eight(None))
        with cgutils.for_range_slice(builder, LONG(0), count, LONG(8)) as (at, _):
            low = builder.icmp_signed(
                "<=", load_from(builder, keys, LONG, at, eight), broadcast(builder, highest, eight)
            )
            inside = builder.icmp_signed("<", eight(list(range(8))), broadcast(builder, builder.sub(count, at), eight))
            builder.store(builder.sub(builder.load(total), builder.sext(builder.and_(low, inside), eight)), total)
        return instruction(builder, "vector.reduce.add.v8i64", LONG, builder.load(total))

    return types.int64(*[types.int64] * 3), emit


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, mask: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.uint64(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, address: Any, size: Any) -> Any:
    """Ask for `size` bytes to be brought into the second-level cache, and go on without waiting for them."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        (address, size), byte = arguments, ir.IntType(8)
        with cgutils.for_range_slice(builder, LONG(0), builder.add(size, LONG(63)), LONG(64)) as (offset, _):
            line = pointer_to(builder, address, byte, offset)
            instruction(builder, "prefetch.p0", ir.VoidType(), line, INT(0), INT(2), INT(1))

    return types.void(types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def address_of(_: Any, array: Any) -> Any:
    """Return `array.ctypes.data`, without the reference counting."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(context.make_array(signature.args[0])(context, builder, arguments[0]).data, LONG)

    return types.int64(array), emit
