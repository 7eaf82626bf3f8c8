"""The density's way back, from the likelihood's gradient to the sampler's, as a C function.

Being apart from the way there, the two can be compiled side by side.
"""

from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types

from .compiled import callback
from .density import CoefficientPriors, Geometry, Position, Spread, log_prior
from .groups import Integrated
from .hyperpriors import Hyperpriors
from .pointers import Pinned, caller, unpin
from .whitening import Factored, Settled, Stage

# Compiling needs only the types, which these empty arrays share with every model's.
_row, _matrix, _stack = (np.zeros((0,) * axes) for axes in (1, 2, 3))
_codes, _table = _row.astype(np.intp), _matrix.astype(np.intp)
_stage = Stage(_table, _table, _stack, _stack, _matrix, _stack, 0)
_factored = Factored(_stack, _stack, _stack)
_settled = Settled(_factored, _matrix, _matrix, 0.0)
_integrated = Integrated(_stack, _stack, _matrix, _stack, _stack, _factored, _matrix)
_priors = Hyperpriors(_row, _row, _codes, 0, 0.0), CoefficientPriors(_row, _row, _codes, _row)
_spread = Spread(_row, _row, _matrix, _row, _row, 0.0)
_position = Position(_row, _row, _row, _settled, _integrated, _settled, _settled)

_geometry = Geometry(*_priors, _stage, _stage, _stage, _factored, _stack)

LAYOUT = Pinned((_geometry, 0, np.zeros(0, np.int64))).layout
"""Of every target: its geometry, and the addresses of its likelihood and that one's data."""

_SIGNATURE = types.float64(types.voidptr, numba.typeof((_spread, _position, _row, _row)))
call_reverse = caller(_SIGNATURE)


@cache
def compiled_reverse() -> Any:
    def reverse(data: Any, state: Any) -> float:
        geometry, (spread, at, by_coefficient, gradient) = unpin(data, LAYOUT)[0], state
        try:
            return log_prior(geometry, spread, at, by_coefficient, gradient)
        except Exception:
            return np.nan

    return callback(_SIGNATURE, reverse)
