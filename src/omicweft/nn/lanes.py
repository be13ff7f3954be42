"""A numba type for eight float32 values that travel together in a vector register.

Numba's loop vectoriser keeps running sums in memory when the outer loop gathers, as a loop over
edges does. Spelling the vectors out keeps them in registers; LLVM maps them to any CPU.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types  # noqa: TID251  (nothing here is cached)
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 8
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)

Lanes = Any
"""In annotations: a value of the numba type, which exists only in compiled code."""


# Numba's own annotations do not describe how compiled code calls these.
intrinsic: Any = extending.intrinsic
_INLINE: dict[str, Any] = {
    "forceinline": True,
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
inlined: Any = njit(**_INLINE)
"""For the small functions that only kernels call."""


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _vectors(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments as vectors: a scalar is repeated in every lane."""
    vectors = []
    for value, kind in zip(args, signature.args, strict=True):
        if kind != _lanes:
            scalar = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, _INTEGERS([0] * WIDTH))
        vectors.append(value)
    return vectors


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = _vectors(context, builder, signature, args)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    for operands in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
        lower_builtin(operation, *operands)(emit)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
_define_operator(operator.iadd, "fadd")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    ]
    first = cgutils.get_item_pointer(
        context, builder, array_type, array, [*index, context.get_constant(types.intp, 0)]
    )
    return builder.bitcast(first, _FLOATS.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """``array[index]`` of a C-contiguous float32 array whose last axis is the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _lanes(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """``array[index] = value``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.none(array, index, value), emit


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    return _lanes(scalar), lambda *call: _vectors(*call)[0]


@intrinsic
def where_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``then if a > b else otherwise``, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right, yes, no = _vectors(context, builder, signature, args)
        return builder.select(builder.fcmp_ordered(">", left, right), yes, no)

    return _lanes(a, b, then, otherwise), emit


@intrinsic
def any_greater(typing: Any, a: Any, b: Any) -> Any:
    """Whether ``a > b`` in any lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.fcmp_ordered(">", *_vectors(context, builder, signature, args))
        bits = ir.IntType(WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))

    return types.boolean(a, b), emit


@intrinsic
def _shift_to_exponent(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.shl(builder.bitcast(args[0], _INTEGERS), _INTEGERS([23] * WIDTH))
        return builder.bitcast(bits, _FLOATS)

    return _lanes(value), emit


# Adding this rounds to a whole number, and leaves that number's float32 exponent in the low bits.
_ROUNDER = 1.5 * 2**23 + 127
_LOG2_E = 1 / math.log(2)
_LN2_HIGH = 0.693359375
_LN2_LOW = math.log(2) - _LN2_HIGH


@inlined
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return where_greater(a, b, a, b)


@inlined
def exp(x: Lanes) -> Lanes:
    """``e**x`` to float32 precision for x up to 80, and 0 below −80."""
    rounded = x * _LOG2_E + _ROUNDER
    whole = rounded - _ROUNDER
    r = x - whole * _LN2_HIGH - whole * _LN2_LOW
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return where_greater(-80, x, 0, series * _shift_to_exponent(rounded))
