"""The compiled density as C functions, which nutpie's threads call without taking the GIL.

They are compiled once, for any study and family: a target reaches them as an address.
"""

import atexit
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numba import carray, types

from ...arrays import Floats
from .compiled import callback, inner
from .density import Target, position_at, spread_at
from .likelihood import call_likelihood
from .pointers import Pinned, caller, unpin
from .reverse import LAYOUT, call_reverse, compiled_reverse

_ADDRESS = types.voidptr
_DENSITY = types.int64(types.uint64, _ADDRESS, _ADDRESS, _ADDRESS, _ADDRESS)
_EXPAND = types.int64(types.uint64, types.uint64, _ADDRESS, _ADDRESS, _ADDRESS)
_EVALUATE = types.int64(
    types.uint64, types.uint64, _ADDRESS, _ADDRESS, _ADDRESS, _ADDRESS, types.int64
)
_DONE, _DIVERGED, _FAILED = 0, 1, -1
_call_evaluate = caller(_EVALUATE)
_compiling: list[subprocess.Popen[bytes]] = []


class NativeTarget:
    """`density` and `expand` have the signatures that nutpie calls, and take `words` as their data."""

    def __init__(self, target: Target) -> None:
        likelihood = target.likelihood
        self._target = target
        self._pinned = Pinned((target.geometry, likelihood.function.address, likelihood.data.words))
        assert self._pinned.layout == LAYOUT
        self.density, self.expand = _entry_points()
        reverse = compiled_reverse()
        for process in _compiling:
            process.wait()
        evaluate, data = compiled_evaluator(), self._pinned.words.ctypes.data
        self.words = np.array([evaluate.address, data, reverse.address], np.int64)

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


def is_compiled() -> bool:
    """By this process, or by an earlier one into Numba's cache."""
    return bool(_entry_points()[0].cache_hits or compiled_reverse.cache_info().currsize)


@cache
def compile_side_by_side() -> None:
    """On a new machine, have a second process put half of the density in Numba's cache.

    Should it fail, this one finds nothing there, and compiles that half too.
    """
    program = f"import gc; gc.disable(); import {__name__} as native; native.compiled_evaluator(); gc.freeze()"
    quiet = subprocess.DEVNULL
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", program], stdin=quiet, stdout=quiet, stderr=quiet
        )
        atexit.register(process.kill)
        _compiling.append(process)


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
def compiled_evaluator() -> Any:
    """One function for both jobs, since Numba would compile all that they share twice."""

    def evaluate(
        size: int, count: int, point: Any, output: Any, result: Any, data: Any, reverse: int
    ) -> int:
        """Write `count` parameters; or, if that is 0, the gradient, with the log density as `result`."""
        geometry, likelihood, trial = unpin(data, LAYOUT)
        try:
            gradient = np.zeros(np.intp(size) + 1)
            free = carray(point, size, np.float64)
            spread = spread_at(geometry.hyperpriors, geometry.priors, free, gradient)
            at = position_at(geometry, free, spread)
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
            value += call_reverse(reverse, (data, (spread, at, by_coefficient, gradient)))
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
        evaluate, data, reverse = carray(words, 3, np.int64)
        return _call_evaluate(evaluate, (size, 0, point, gradient, result, data, reverse))

    def expand(size: int, count: int, point: Any, result: Any, words: Any) -> Any:
        evaluate, data, reverse = carray(words, 3, np.int64)
        return _call_evaluate(evaluate, (size, count, point, result, result, data, reverse))

    return callback(_DENSITY, density), callback(_EXPAND, expand)
