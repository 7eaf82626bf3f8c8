"""Steering the allocator. These calls are harmless where it is not glibc's."""

import ctypes
import gc
import sys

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
