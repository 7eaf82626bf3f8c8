"""The normal likelihood. Rows lie in runs by cell."""

from math import exp
from typing import Any, NamedTuple

from ....arrays import Codes, Floats
from ....families.continuous import Continuous
from ....study.response import Response
from ..compiled import kernel
from .shared import in_runs


class Outcomes(NamedTuple):
    values: Floats
    weight: Floats
    precision: Floats
    """A row's weight over its known variance."""
    starts: Codes


def lay_out(family: Continuous, response: Response, cell: Codes) -> tuple[Outcomes, Codes]:
    (values, errors), (order, starts) = (
        family.standardised(response),
        in_runs(cell, int(cell.max()) + 1),
    )
    weight = response.weight[order]
    return Outcomes(values[order], weight, weight / errors[order] ** 2, starts), order


@kernel
def log_likelihood(
    outcomes: Outcomes, eta: Floats, auxiliary: Floats, by_eta: Floats, by_auxiliary: Floats
) -> float:
    total, has_sigma = 0.0, auxiliary.shape[1] > 0
    for cell in range(len(auxiliary)):
        run = slice(outcomes.starts[cell], outcomes.starts[cell + 1])
        own, values, gradient = eta[run], outcomes.values[run], by_eta[run]
        weight, precision = outcomes.weight[run], outcomes.precision[run]
        log_sigma = auxiliary[cell, 0] if has_sigma else 0.0
        scale, squares, count = exp(-2 * log_sigma), 0.0, 0.0
        for row in range(len(own)):
            residual = values[row] - own[row]
            gradient[row] = scale * precision[row] * residual
            squares += gradient[row] * residual
            count += weight[row]
        total -= 0.5 * squares + count * log_sigma
        if has_sigma:
            by_auxiliary[cell, 0] = squares - count
    return total


def observe(family: Continuous, response: Response, eta: Any, auxiliary: Any, cell: Codes) -> None:
    import pymc as pm

    sd = response.se if family.of_means else family.scale * pm.math.exp(auxiliary[cell, 0])
    pm.Normal("values", family.centre + family.scale * eta, sd, observed=response.value)
