"""How Numba compiles the kernels: once for any study, cached on disk, free of the GIL."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import register_jitable

from ...memory import with_deep_stack

_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_DIGEST = hashlib.sha256(b"".join(_SOURCES)).hexdigest()[:8]
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # These flags let loops vectorise while NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def _versioned[F: Callable[..., object]](function: F) -> F:
    """Numba names a cache after its function, and would miss a change in a kernel that it calls."""
    function.__qualname__ += f"_{_DIGEST}"
    return function


def kernel[F: Callable[..., object]](function: F) -> F:
    """Compiled, whether Python calls it or another kernel does."""
    return cast(F, numba.njit(cache=True, **_OPTIONS)(_versioned(function)))


def inner[F: Callable[..., object]](function: F) -> F:
    """Compiled only where a kernel calls it, which spares the code that unpacks Python's arguments."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def spliced[F: Callable[..., object]](function: F) -> F:
    """A short kernel that only calls others. Compiled apart, it would optimise all of them once more."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def callback(signature: Any, function: Callable[..., object]) -> Any:
    """A C function, whose `address` other libraries can call."""
    compiler = numba.cfunc(signature, cache=True, error_model="numpy")
    return with_deep_stack(lambda: compiler(_versioned(function)))
