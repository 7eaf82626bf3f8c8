"""The compiled density as C functions, which nutpie's threads call without taking the GIL.

They are compiled once, for any study: the target reaches them as a pointer to its arrays.
"""

from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from .compiled import callback, kernel
from .density import Target, log_density, parameters_at

_NUMBERS = types.CPointer(types.float64)
_DENSITY = types.int64(types.uint64, _NUMBERS, _NUMBERS, _NUMBERS, types.voidptr)
_EXPAND = types.int64(types.uint64, types.uint64, _NUMBERS, _NUMBERS, types.voidptr)
_DONE, _DIVERGED, _FAILED = 0, 1, -1

_LAYOUTS: dict[str, Any] = {}
"""Numba types by name: a name, unlike a type, gives the same cache key in every process."""


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """`value` with arrays that count no references: Python owns them, and threads share them."""
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = cgutils.get_null_value(array.meminfo.type)
        return array._getvalue()
    if isinstance(kind, types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrowed(context, builder, *x) for x in parts])
    return value


def _pinning(_: Any, target: Any) -> Any:
    """A target's own memory, as words."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = cgutils.alloca_once_value(builder, _borrowed(context, builder, target, *arguments))
        words = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.bitcast(place, words))

    context = numba.core.registry.cpu_target.target_context
    size = context.get_abi_sizeof(context.get_value_type(target))
    return types.UniTuple(types.int64, size // 8)(target), generate


def _unpinning(_: Any, address: Any, layout: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.bitcast(arguments[0], pointer))

    return _LAYOUTS[layout.literal_value](address, layout), generate


_pin, _unpin = intrinsic(_pinning), intrinsic(prefer_literal=True)(_unpinning)


@kernel
def _words(target: Target) -> Any:
    return _pin(target)


def pinned(target: Target) -> NDArray[np.int64]:
    """What the C functions take a pointer to. It is valid while `target` lives."""
    return np.array(_words(target), np.int64)


def c_functions(target: Target) -> tuple[Any, Any]:
    """The log density, and the parameters end to end, with the signatures that nutpie calls."""
    kind = numba.typeof(target)
    name = f"{type(target.outcomes).__module__}: {kind.name}"
    _LAYOUTS[name] = kind
    return _compiled(name)


@cache
def _compiled(layout: str) -> tuple[Any, Any]:
    def density(size: int, point: Any, gradient: Any, result: Any, target: Any) -> int:
        try:
            value, own = log_density(_unpin(target, layout), numba.carray(point, size))
        except Exception:
            return _FAILED
        result[0], finite = value, np.isfinite(value)
        for n in range(len(own)):
            gradient[n] = own[n]
            finite &= np.isfinite(own[n])
        return _DONE if finite else _DIVERGED

    def expand(size: int, _: int, point: Any, result: Any, target: Any) -> int:
        try:
            beta, sigma, root = parameters_at(
                _unpin(target, layout).geometry, numba.carray(point, size)
            )
        except Exception:
            return _FAILED
        count = 0
        for values in (beta, sigma):
            for value in values:
                result[count], count = value, count + 1
        for row in range(len(root)):
            for column in range(row):
                result[count] = 0.0
                for step in range(column + 1):
                    result[count] += root[row, step] * root[column, step]
                count += 1
        return _DONE

    return callback(_DENSITY, density), callback(_EXPAND, expand)
