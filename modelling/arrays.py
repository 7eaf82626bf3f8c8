"""Names for the kinds of array that are passed about."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Codes = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Selection = Codes | Mask | slice
