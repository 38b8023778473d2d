"""The innermost loop of a search among rows that are rounded to bytes.

A row is a line of 32-bit words: a header, then four signed bytes to a word, and zeros up to a multiple of 16 words.
Each processor has its own instruction for the sum of four products of bytes. The sums are whole, so all give the same.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from .numba_internals import cgutils
from .tiles import (
    FLOAT,
    INT,
    LONG,
    PANEL,
    STRIP,
    TILE,
    broadcast,
    floats_like,
    instruction,
    integers,
    load_from,
    pointer_to,
    register_shape,
)

# The header: as floats, what a byte of 1 stands for and the row's squared length; and the sum of its bytes.
SCALE, LENGTH, SUM, HEADER = range(4)

Products = Callable[[Any, Any, Any, Any], Any]


def _as_bytes(builder: Any, words: Any) -> Any:
    return builder.bitcast(words, integers(4 * words.type.count, 8))


def _by_vnni(builder: Any, sums: Any, lanes: Any, query: Any) -> Any:
    """This instruction takes the lanes as unsigned, so they come with 128 added."""
    return instruction(builder, f"x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, lanes, query)


def _by_avx2(builder: Any, sums: Any, lanes: Any, query: Any) -> Any:
    """The query's signs move to the lanes. With bytes of at most 127, two products then fit 16 bits."""
    lanes, query, halves = _as_bytes(builder, lanes), _as_bytes(builder, query), integers(16, 16)
    sizes, signed = (instruction(builder, "x86.avx2.psign.b", query.type, each, query) for each in (query, lanes))
    pairs = instruction(builder, "x86.avx2.pmadd.ub.sw", halves, sizes, signed)
    return builder.add(sums, instruction(builder, "x86.avx2.pmadd.wd", sums.type, pairs, halves(1)))


def _by_sdot(builder: Any, sums: Any, lanes: Any, query: Any) -> Any:
    operands = _as_bytes(builder, lanes), _as_bytes(builder, query)
    return instruction(builder, "aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *operands)


def _portably(builder: Any, sums: Any, lanes: Any, query: Any) -> Any:
    count = sums.type.count
    products = builder.mul(*(builder.sext(_as_bytes(builder, each), integers(4 * count)) for each in (lanes, query)))
    for length in (2 * count, count):
        picks = (integers(length)(list(range(start, 2 * length, 2))) for start in (0, 1))
        products = builder.add(*(builder.shuffle_vector(products, products, each) for each in picks))
    return builder.add(sums, products)


def _products_for(context: Any) -> tuple[Products, int]:
    """Return how this processor adds four products to each sum, and how many sums it takes at once."""
    _, processor, listed = context.codegen().magic_tuple()
    features, (lanes, _) = listed.split(","), register_shape(context)
    if "+avx512vnni" in features or ("+avxvnni" in features and lanes == 8):
        return _by_vnni, lanes
    if "+avx2" in features:
        return _by_avx2, 8
    # On ARM, LLVM may know the processor's name alone.
    if "+dotprod" in features or processor.startswith(("apple-m", "neoverse")):
        return _by_sdot, 4
    return _portably, 4


def _squared_distance(builder: Any, dot: Any, ours: Any, theirs: Any) -> Any:
    """`ours` and `theirs` are each a scale and a squared length."""
    real = ours[0].type
    twice = builder.fmul(builder.sitofp(dot, real), builder.fmul(ours[0], builder.fadd(theirs[0], theirs[0])))
    squared = builder.fsub(builder.fadd(ours[1], theirs[1]), twice)
    return builder.select(builder.fcmp_ordered(">", squared, real(None)), squared, real(None))


@intrinsic  # type: ignore[untyped-decorator]
def stage_row(_: Any, row: Any, words: Any, target: Any) -> Any:
    """Copy a row in the form that `byte_tile` wants of a panel's lanes."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        (row, words, target), four = arguments, integers(4)
        flip = 0x80808080 if _products_for(context)[0] is _by_vnni else 0

        def copy(word: Any, flips: list[int]) -> None:
            flipped = builder.xor(load_from(builder, row, INT, word, four), four(flips))
            builder.store(flipped, pointer_to(builder, target, INT, word, four), align=4)

        copy(LONG(0), [flip * (word >= HEADER) for word in range(4)])
        with cgutils.for_range_slice(builder, LONG(4), words, LONG(4)) as (word, _):
            copy(word, [flip] * 4)

    return types.void(*[types.int64] * 3), emit


@intrinsic  # type: ignore[untyped-decorator]
def byte_tile(_: Any, panel: Any, used: Any, shape: Any, rows: Any, sums: Any) -> Any:
    """sums[TILE, PANEL] = the squared distances between TILE rows and the first `used` lanes of a panel.

    `shape` is a row's words, without and with its padding. `rows` holds the rows' addresses.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        panel, used, shape, rows, sums = arguments
        filled, words = cgutils.unpack_tuple(builder, shape)
        (add_products, count), registers, strip = _products_for(context), register_shape(context)[1], LONG(STRIP)
        whole = integers(count)
        real = floats_like(whole)
        queries = [load_from(builder, rows, LONG, LONG(slot)) for slot in range(TILE)]

        def of_query(query: Any, word: Any, vector: Any) -> Any:
            return broadcast(builder, load_from(builder, query, vector.element, word), vector)

        def of_lanes(top: Any, word: Any, vector: Any) -> Any:
            return load_from(builder, panel, INT, builder.add(top, builder.mul(word, strip)), vector)

        with cgutils.for_range_slice(builder, LONG(0), used, LONG(count * registers)) as (first, _):
            lanes = [builder.add(first, LONG(count * register)) for register in range(registers)]
            within = [builder.urem(lane, strip) for lane in lanes]
            tops = [builder.add(builder.mul(builder.sub(a, b), words), b) for a, b in zip(lanes, within, strict=True)]
            offset = whole(-128 if add_products is _by_vnni else 0)
            starts = [builder.mul(of_query(query, LONG(SUM), whole), offset) for query in queries]
            totals = [[cgutils.alloca_once_value(builder, start) for _ in lanes] for start in starts]
            with cgutils.for_range_slice(builder, LONG(HEADER), filled, LONG(1)) as (word, _):
                others = [of_lanes(top, word, whole) for top in tops]
                for query, row_totals in zip(queries, totals, strict=True):
                    value = of_query(query, word, whole)
                    for other, total in zip(others, row_totals, strict=True):
                        builder.store(add_products(builder, builder.load(total), other, value), total)
            for register, (lane, top) in enumerate(zip(lanes, tops, strict=True)):
                theirs = [of_lanes(top, LONG(word), real) for word in (SCALE, LENGTH)]
                for slot, query in enumerate(queries):
                    ours = [of_query(query, LONG(word), real) for word in (SCALE, LENGTH)]
                    squared = _squared_distance(builder, builder.load(totals[slot][register]), ours, theirs)
                    index = builder.add(lane, LONG(slot * PANEL))
                    builder.store(squared, pointer_to(builder, sums, FLOAT, index, real), align=4)

    return types.void(types.int64, types.int64, types.UniTuple(types.int64, 2), types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def byte_distance(_: Any, staged: Any, row: Any, other: Any, words: Any) -> Any:
    """Return the squared distance between two rows. `staged` is the first from `stage_row`, with a header of zeros."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (staged, row, other, words), (add_products, count) = arguments, _products_for(context)
        total = cgutils.alloca_once_value(builder, integers(count)(None))
        with cgutils.for_range_slice(builder, LONG(0), words, LONG(count)) as (word, _):
            pieces = (load_from(builder, each, INT, word, integers(count)) for each in (staged, other))
            builder.store(add_products(builder, builder.load(total), *pieces), total)
        dot = instruction(builder, f"vector.reduce.add.v{count}i32", INT, builder.load(total))
        offset = builder.mul(load_from(builder, other, INT, LONG(SUM)), INT(-128 if add_products is _by_vnni else 0))
        headers = ([load_from(builder, each, FLOAT, LONG(word)) for word in (SCALE, LENGTH)] for each in (row, other))
        return _squared_distance(builder, builder.add(dot, offset), *headers)

    return types.float32(*[types.int64] * 4), emit
