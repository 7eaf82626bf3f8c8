"""The likelihood of a piecewise constant hazard, with no row split into its intervals.

A row adds d(η + g) − exp(η)H, where g is the log hazard of the interval in which it ends, and H
the cumulative hazard to its own time. Rows lie in runs by cell and by that interval.
"""

from math import exp
from typing import Any, NamedTuple

import numpy as np

from ....arrays import Codes, Floats
from ....families.time_to_event import TimeToEvent
from ....study.response import EVENT, Response
from ..compiled import kernel
from .shared import in_runs, quick_exp


class Outcomes(NamedTuple):
    events: Floats
    weight: Floats
    last_stay: Floats
    """The time spent in the interval where the row ends."""
    starts: Codes
    widths: Floats


def lay_out(family: TimeToEvent, response: Response, cell: Codes) -> tuple[Outcomes, Codes]:
    assert response.time is not None
    interval, begins = family.interval_of(response.time), np.array([0, *family.cuts])
    order, starts = in_runs(cell * family.slots + interval, (int(cell.max()) + 1) * family.slots)
    events = response.weight * (response.value == EVENT)
    last_stay = family.rate * (response.time - begins[interval])
    widths = family.rate * np.diff(begins, append=begins[-1])
    return Outcomes(events[order], response.weight[order], last_stay[order], starts, widths), order


@kernel
def log_likelihood(
    outcomes: Outcomes, eta: Floats, auxiliary: Floats, by_eta: Floats, by_auxiliary: Floats
) -> float:
    cells, intervals = auxiliary.shape
    total, hazards, passed = 0.0, np.empty(intervals), np.empty(intervals)
    for cell in range(cells):
        earlier = 0.0
        for interval in range(intervals):
            place = cell * intervals + interval
            run = slice(outcomes.starts[place], outcomes.starts[place + 1])
            own, events, gradient = eta[run], outcomes.events[run], by_eta[run]
            weight, last_stay = outcomes.weight[run], outcomes.last_stay[run]
            hazard = exp(auxiliary[cell, interval])
            ratios, stayed, count = 0.0, 0.0, 0.0
            for row in range(len(own)):
                ratio = weight[row] * quick_exp(own[row])
                ratios += ratio
                stayed += ratio * last_stay[row]
                count += events[row]
                total += events[row] * min(own[row], 40.0)
                gradient[row] = events[row] - ratio * (earlier + hazard * last_stay[row])
            total += count * auxiliary[cell, interval] - ratios * earlier - hazard * stayed
            by_auxiliary[cell, interval] = count - hazard * stayed
            hazards[interval], passed[interval] = hazard * outcomes.widths[interval], ratios
            earlier += hazards[interval]
        later = 0.0
        for interval in range(intervals - 1, -1, -1):
            by_auxiliary[cell, interval] -= hazards[interval] * later
            later += passed[interval]
    return total


def observe(family: TimeToEvent, response: Response, eta: Any, auxiliary: Any, cell: Codes) -> None:
    import pymc as pm

    assert response.time is not None
    interval, exposure = family.interval_of(response.time), family.exposure(response.time)
    hazards, widths = pm.math.exp(auxiliary), family.rate * np.diff([0, *family.cuts])
    earlier = hazards[:, :-1] @ (widths[:, None] * np.tri(family.slots, len(widths), -1).T)
    met = (
        earlier[cell, interval] + hazards[cell, interval] * exposure[np.arange(len(cell)), interval]
    )
    at_event = (response.value == EVENT) * (eta + auxiliary[cell, interval] + np.log(family.rate))
    pm.Potential("events", at_event - pm.math.exp(eta) * met)
