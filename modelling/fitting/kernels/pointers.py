"""Reaching arrays and compiled functions through addresses, as C functions must."""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

_LAYOUTS: dict[str, Any] = {}
"""Numba types by name: a name, unlike a type, gives the same cache key in every process."""


class Pinned:
    """A nest of tuples, arrays and numbers, laid out in memory as Numba would hold it.

    `unpin(words.ctypes.data, layout)` gives it back in a kernel, for as long as this object lives.
    """

    def __init__(self, value: tuple[Any, ...]) -> None:
        self._value = _contiguous(value)
        self.words = np.array(list(_words(self._value)), np.int64)
        kind = numba.typeof(self._value)
        self.layout = f"{[type(part).__module__ for part in value]}: {kind.name}"
        _LAYOUTS[self.layout] = kind


def _contiguous(value: Any) -> Any:
    """Any other order, or a read-only array, would be another type and be compiled for again."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_contiguous, value))
    return np.require(value, requirements=["C", "W"]) if isinstance(value, np.ndarray) else value


def _words(value: Any) -> Iterator[int]:
    if isinstance(value, tuple):
        for part in value:
            yield from _words(part)
    elif isinstance(value, np.ndarray):
        # With no owner, it counts no references: Python keeps it alive, and threads share it.
        yield from (0, 0, value.size, value.itemsize, value.ctypes.data)
        yield from (*value.shape, *value.strides)
    else:
        yield int(np.asarray(value).view(np.int64))


def _unpinning(_: Any, address: Any, layout: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.bitcast(arguments[0], pointer))

    return _LAYOUTS[layout.literal_value](address, layout), generate


unpin = intrinsic(prefer_literal=True)(_unpinning)


def caller(c_signature: Any) -> Any:
    """For kernels: `call(address, arguments)` runs the C function there. An array stands for its address."""
    pointer = types.ExternalFunctionPointer(c_signature, get_pointer=None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = []
        for n, (given, wanted) in enumerate(zip(signature.args[1], c_signature.args, strict=True)):
            value = builder.extract_value(values[1], n)
            if isinstance(given, types.Array):
                data = context.make_array(given)(context, builder, value).data
                arguments.append(builder.bitcast(data, context.get_value_type(wanted)))
            else:
                arguments.append(context.cast(builder, value, given, wanted))
        function = builder.inttoptr(values[0], context.get_function_pointer_type(pointer))
        return builder.call(function, arguments)

    return intrinsic(
        lambda _, address, arguments: (c_signature.return_type(address, arguments), generate)
    )
