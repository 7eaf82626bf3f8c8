"""How every Numba kernel is compiled: once for any study, cached on disk, free of the GIL."""

from collections.abc import Callable
from typing import cast

import numba


def kernel[F: Callable[..., object]](function: F) -> F:
    # These flags let loops vectorise while NaN and infinity keep their meaning.
    relaxed = {"reassoc", "contract", "nsz", "arcp"}
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=relaxed)
    return cast(F, jit(function))
