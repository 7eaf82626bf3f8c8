"""Keeping the allocator from handing a loop's working arrays back to the system every round."""

import numpy as np


def reuse_freed_arrays() -> None:
    """Once glibc has freed a large block it keeps smaller ones, which halves chunked NumPy work."""
    np.empty(30 * 2**20, np.uint8)
