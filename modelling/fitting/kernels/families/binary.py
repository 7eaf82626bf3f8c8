"""The binomial likelihood."""

from typing import Any, NamedTuple

import numpy as np

from ....arrays import Codes, Floats
from ....families.binary import Binary
from ....study.response import Response
from ..compiled import kernel
from .shared import logistic


class Outcomes(NamedTuple):
    events: Floats
    totals: Floats
    repeated: Codes
    """The rows that stand for more than one patient."""


def lay_out(_: Binary, response: Response, cell: Codes) -> tuple[Outcomes, Codes]:
    events, totals = response.value * response.weight, response.patients
    return Outcomes(events, totals, np.flatnonzero(totals != 1)), np.arange(len(cell))


@kernel
def log_likelihood(
    outcomes: Outcomes, eta: Floats, auxiliary: Floats, by_eta: Floats, by_auxiliary: Floats
) -> float:
    return logistic(eta, 0.0, outcomes.events, outcomes.totals, outcomes.repeated, by_eta)[0]


def observe(_: Binary, response: Response, eta: Any, auxiliary: Any, cell: Codes) -> None:
    import pymc as pm

    if np.all(response.total == 1):
        pm.Bernoulli("events", logit_p=eta, observed=response.value)
    else:
        pm.Binomial("events", n=response.total, logit_p=eta, observed=response.value)
