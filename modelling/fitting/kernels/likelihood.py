"""The log-likelihood of any family, and its gradient."""

from typing import Any

import numpy as np
from numba.extending import overload

from ...arrays import Floats
from .compiled import kernel
from .families.registry import KERNELS
from .linear import predict, predict_gradient
from .lookup import Lookup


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


@kernel
def log_likelihood(lookup: Lookup, outcomes: Any, coefficients: Floats, gradient: Floats) -> float:
    """Up to a constant. Its gradient by the coefficients is added to `gradient`."""
    eta, auxiliary = predict(lookup, coefficients)
    by_eta, by_auxiliary = np.zeros(len(eta)), np.zeros(auxiliary.shape)
    total = of_rows(outcomes, eta, auxiliary, by_eta, by_auxiliary)
    predict_gradient(lookup, by_eta, by_auxiliary, gradient)
    return total
