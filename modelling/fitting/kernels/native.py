"""The compiled density as C functions, which nutpie's threads call without taking the GIL.

They are compiled once, for any study and family: a target reaches them as an address.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import carray, types

from ...arrays import Floats
from .compiled import callback, inner
from .density import Target, locate, log_prior
from .likelihood import call_likelihood
from .pointers import Pinned, caller, unpin

_ADDRESS = types.voidptr
_DENSITY = types.int64(types.uint64, _ADDRESS, _ADDRESS, _ADDRESS, _ADDRESS)
_EXPAND = types.int64(types.uint64, types.uint64, _ADDRESS, _ADDRESS, _ADDRESS)
_EVALUATE = types.int64(types.uint64, types.uint64, _ADDRESS, _ADDRESS, _ADDRESS, _ADDRESS)
_DONE, _DIVERGED, _FAILED = 0, 1, -1
_call_evaluate = caller(_EVALUATE)


class NativeTarget:
    """`density` and `expand` have the signatures that nutpie calls, and take `words` as their data."""

    def __init__(self, target: Target) -> None:
        likelihood = target.likelihood
        self._target = target
        self._pinned = Pinned((target.geometry, likelihood.function.address, likelihood.data.words))
        self.density, self.expand = _entry_points()
        self.words = np.append(
            _evaluator(self._pinned.layout).address, self._pinned.words.ctypes.data
        )

    def log_density(self, point: Floats) -> tuple[float, Floats]:
        """The log posterior at `point`, and its gradient."""
        arrays = np.array(point, float), np.empty(len(point)), np.empty(1), self.words
        self.density.ctypes(len(point), *(each.ctypes.data for each in arrays))
        return float(arrays[2][0]), arrays[1]

    def parameters(self, point: Floats, count: int) -> Floats:
        """The `count` coefficients, scales and correlations at `point`, end to end."""
        arrays = np.array(point, float), np.empty(count), self.words
        self.expand.ctypes(len(point), count, *(each.ctypes.data for each in arrays))
        return arrays[1]


@inner
def _write_parameters(beta: Floats, sigma: Floats, root: Floats, result: Floats) -> None:
    count = 0
    for values in (beta, sigma):
        for value in values:
            result[count], count = value, count + 1
    for row in range(len(root)):
        for column in range(row):
            result[count] = 0.0
            for step in range(column + 1):
                result[count] += root[row, step] * root[column, step]
            count += 1


@cache
def _evaluator(layout: str) -> Any:
    """One function for both jobs, since Numba would compile all that they share twice."""

    def evaluate(size: int, count: int, point: Any, output: Any, result: Any, data: Any) -> int:
        """Write `count` parameters; or, if that is 0, the gradient, with the log density as `result`."""
        geometry, likelihood, trial = unpin(data, layout)
        try:
            gradient = np.zeros(np.intp(size) + 1)
            spread, at = locate(geometry, carray(point, size, np.float64), gradient)
            if count:
                parameters = carray(output, count, np.float64)
                _write_parameters(
                    at.coefficients[:-1], spread.scales, spread.correlation, parameters
                )
                return _DONE
            by_coefficient = np.zeros(len(at.coefficients))
            value = call_likelihood(
                likelihood, (len(by_coefficient), at.coefficients, by_coefficient, trial)
            )
            value += log_prior(geometry, spread, at, by_coefficient, gradient)
        except Exception:
            return _FAILED
        carray(result, 1, np.float64)[0], finite = value, np.isfinite(value)
        written = carray(output, size, np.float64)
        for n in range(len(written)):
            written[n] = gradient[n]
            finite &= np.isfinite(gradient[n])
        return _DONE if finite else _DIVERGED

    return callback(_EVALUATE, evaluate)


@cache
def _entry_points() -> tuple[Any, Any]:
    def density(size: int, point: Any, gradient: Any, result: Any, words: Any) -> Any:
        evaluate, data = carray(words, 2, np.int64)
        return _call_evaluate(evaluate, (size, 0, point, gradient, result, data))

    def expand(size: int, count: int, point: Any, result: Any, words: Any) -> Any:
        evaluate, data = carray(words, 2, np.int64)
        return _call_evaluate(evaluate, (size, count, point, result, result, data))

    return callback(_DENSITY, density), callback(_EXPAND, expand)
