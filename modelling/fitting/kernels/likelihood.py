"""The log-likelihood of any family and its gradient, as a C function.

The rest of the density calls it by its address, and so is compiled once for all the families.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import overload

from ...arrays import Floats
from .compiled import callback
from .families.registry import KERNELS
from .linear import predict, predict_gradient
from .lookup import Lookup
from .pointers import Pinned, caller, unpin

_SIGNATURE = types.float64(types.int64, types.voidptr, types.voidptr, types.voidptr)
call_likelihood = caller(_SIGNATURE)
"""Takes the number of coefficients, the coefficients, their gradient and the pinned data."""


def of_rows(
    outcomes: Any, eta: Floats, auxiliary: Floats, by_eta: Floats, by_auxiliary: Floats
) -> float:
    """The kernel of whichever family laid these outcomes out."""
    return float(_kernel_for(type(outcomes))(outcomes, eta, auxiliary, by_eta, by_auxiliary))


def _kernel_for(layout: type) -> Any:
    return next(each.log_likelihood for each in KERNELS.values() if each.Outcomes is layout)


@overload(of_rows, strict=False)  # type: ignore[untyped-decorator]
def _chosen_while_compiling(outcomes: Any, *_: Any) -> Any:
    """So only the family in use is compiled."""
    own = _kernel_for(outcomes.instance_class)
    return lambda outcomes, *others: own(outcomes, *others)


class Likelihood:
    """Of one trial under one model."""

    def __init__(self, lookup: Lookup, outcomes: Any) -> None:
        self.data = Pinned((lookup, outcomes))
        self.function = _compiled(self.data.layout)

    def __call__(self, coefficients: Floats, gradient: Floats) -> float:
        """Up to a constant. Its gradient by the coefficients is added to `gradient`."""
        arrays = np.ascontiguousarray(coefficients, float), gradient, self.data.words
        return float(self.function.ctypes(len(gradient), *(each.ctypes.data for each in arrays)))


@cache
def _compiled(layout: str) -> Any:
    def log_likelihood(size: int, coefficients: Any, gradient: Any, data: Any) -> float:
        lookup, outcomes = unpin(data, layout)
        try:
            eta, auxiliary = predict(lookup, carray(coefficients, size, np.float64))
            by_eta, by_auxiliary = np.zeros(len(eta)), np.zeros(auxiliary.shape)
            total = of_rows(outcomes, eta, auxiliary, by_eta, by_auxiliary)
            predict_gradient(lookup, by_eta, by_auxiliary, carray(gradient, size, np.float64))
        except Exception:
            return np.nan
        return total

    return callback(_SIGNATURE, log_likelihood)
