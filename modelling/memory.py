"""Steering the allocator. Both calls are harmless where it is not glibc's."""

import ctypes
import gc
import sys

import numpy as np


def reuse_freed_arrays() -> None:
    """Once glibc has freed a large block it keeps smaller ones, which halves chunked NumPy work."""
    np.empty(30 * 2**20, np.uint8)


def release_freed_memory() -> None:
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
