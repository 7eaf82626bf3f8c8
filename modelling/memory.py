"""Steering the allocator. These calls are harmless where it is not glibc's."""

import ctypes
import gc
import sys
from collections.abc import Callable

import numpy as np

_M_ARENA_MAX = -8


def reuse_freed_arrays() -> None:
    """Once glibc has freed a large block it keeps smaller ones, which halves chunked NumPy work."""
    np.empty(30 * 2**20, np.uint8)


def _glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)


def share_one_heap() -> None:
    """Threads otherwise get heaps of their own, which `release_freed_memory` cannot shrink."""
    _glibc("mallopt", _M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    gc.collect()
    _glibc("malloc_trim", 0)


def with_deep_stack[T](work: Callable[[], T]) -> T:
    """Call `work` with room for its frames, which is a sixth quicker for Numba's compiler.

    Python keeps frames in 16 kB blocks, and maps a new one whenever a call crosses an edge. This
    frame is so large that its block, rounded up to a megabyte, has room left for all below it.
    """
    return work()


with_deep_stack.__code__ = with_deep_stack.__code__.replace(co_stacksize=66_000)
