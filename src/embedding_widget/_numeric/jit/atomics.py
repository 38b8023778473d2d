"""What threads inside kernels need to work together, and numba does not offer: atomic counters and calls by address."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _slot(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic  # type: ignore[untyped-decorator]
def peek(_: Any, counters: Any, index: Any) -> Any:
    """Read counters[index]. Whatever a thread wrote before it raised that counter is visible from here on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_slot(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def increment(_: Any, counters: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.atomic_rmw("add", _slot(context, builder, signature, arguments), ir.IntType(64)(1), "acq_rel")

    return types.void(counters, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def increment_from(_: Any, counters: Any, index: Any, value: Any) -> Any:
    """Raise counters[index] by one if it still holds `value`, and tell whether it did."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        slot, value = _slot(context, builder, signature, arguments), arguments[2]
        return builder.extract_value(builder.cmpxchg(slot, value, builder.add(value, value.type(1)), "monotonic"), 1)

    return types.boolean(counters, types.intp, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def call(_: Any, address: Any, *given: Any) -> Any:
    """Call the C function at an address, and ignore what it returns."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        values = [builder.extract_value(arguments[1], index) for index in range(len(given))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), values)

    return types.void(types.int64, types.StarArgTuple.from_types(given)), emit
