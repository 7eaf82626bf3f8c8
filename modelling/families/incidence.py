"""The observed chance of an event over time, allowing for censoring and competing events."""

import numpy as np

from ..arrays import Codes, Floats
from ..study.response import CENSORED, EVENT, Response


def _life_table(response: Response) -> tuple[Floats, Codes, Floats, Floats, Floats, Floats]:
    """The distinct times, and each row's position among them.

    Then, by time: the patients at risk, their events, their events of any kind, and the chance of
    being free of all just before, with one more for after the last.
    """
    assert response.time is not None
    seen, position = np.unique(response.time, return_inverse=True)
    leaving, events, ended = (
        np.bincount(position, response.patients * which).astype(float)
        for which in (True, response.value == EVENT, response.value != CENSORED)
    )
    at_risk = np.cumsum(leaving[::-1])[::-1]
    return seen, position, at_risk, events, ended, np.cumprod(np.append(1, 1 - ended / at_risk))


def cumulative_incidence(response: Response, times: Floats) -> tuple[Floats, Floats]:
    """Aalen and Johansen's estimate at each time, and its variance.

    With no competing event it is 1 minus Kaplan and Meier's, with Greenwood's variance. It is NaN
    beyond the last patient's follow-up, unless nobody was left.
    """
    seen, _, at_risk, events, ended, free = _life_table(response)
    steps = free[:-1] * events / at_risk
    risks = np.cumsum(steps)
    taken = np.searchsorted(seen, times, "right")

    def by_then(values: Floats) -> Floats:
        return np.asarray(np.append(0, np.cumsum(values))[taken])

    risk, weights = by_then(steps), ended / (at_risk * np.maximum(at_risk - ended, 1))
    variance = risk**2 * by_then(weights) - 2 * risk * by_then(weights * risks)
    variance += by_then(weights * risks**2 + steps * free[:-1] * (at_risk - events) / at_risk**2)
    variance -= 2 * (risk * by_then(steps / at_risk) - by_then(steps * risks / at_risk))
    is_known = (times <= seen[-1]) | (free[-1] == 0)
    return np.where(is_known, risk, np.nan), np.where(is_known, np.maximum(variance, 0), np.nan)


def pseudo_values(response: Response, at: float) -> Floats:
    """Each patient's part in Aalen and Johansen's estimate, by the infinitesimal jackknife.

    Their mean is that estimate. With no censoring they are 1 for an event by `at` and otherwise 0.
    """
    seen, position, at_risk, events, ended, free = _life_table(response)
    by_event = free[:-1] / at_risk * (seen <= at)
    risks = np.cumsum(by_event * events)
    # Any ending takes away from the risk that would have come later.
    by_ending = (risks[-1] - risks) / np.maximum(at_risk - ended, 1)
    own = (response.value == EVENT) * by_event[position]
    own -= (response.value != CENSORED) * by_ending[position]
    expected = np.cumsum((by_event * events - by_ending * ended) / at_risk)[position]
    return np.asarray(risks[-1] + at_risk[0] * (own - expected))
