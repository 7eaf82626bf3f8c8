"""How Numba compiles the kernels: once for any study, cached on disk, free of the GIL."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_DIGEST = hashlib.sha256(b"".join(_SOURCES)).hexdigest()[:8]


def _versioned[F: Callable[..., object]](function: F) -> F:
    """Numba names a cache after its function, and would miss a change in a kernel that it calls."""
    function.__qualname__ += f"_{_DIGEST}"
    return function


def kernel[F: Callable[..., object]](function: F) -> F:
    # These flags let loops vectorise while NaN and infinity keep their meaning.
    relaxed = {"reassoc", "contract", "nsz", "arcp"}
    options = {"error_model": "numpy", "fastmath": relaxed, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(cache=True, nogil=True, **options)(_versioned(function)))


def callback(signature: Any, function: Callable[..., int]) -> Any:
    """A C function, whose `address` other libraries can call."""
    return numba.cfunc(signature, cache=True, error_model="numpy")(_versioned(function))
