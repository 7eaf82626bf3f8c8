"""What a caller passes from NumPy or pandas, as Python's own values."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np


def as_python(value: object) -> Any:
    """With NumPy's scalars as numbers or text, arrays as lists and paths as text, at any depth."""
    if isinstance(value, np.floating):
        return float(str(value))  # So that float32's 0.1 stays 0.1.
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return list(map(as_python, value)) if value.ndim else as_python(value[()])
    if isinstance(value, Mapping):
        return {as_python(key): as_python(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(as_python, value))
    return str(value) if isinstance(value, PurePath) else value
