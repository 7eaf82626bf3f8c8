"""R-hat and effective sample sizes for every parameter."""

from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from ..model.posterior import Diagnostics
from ..study.trial import Floats


def diagnose(draws: dict[str, Floats], stats: dict[str, Any]) -> tuple[Floats, Diagnostics]:
    """R-hat, bulk ESS and tail ESS by parameters, and the worst of each."""
    parameters = np.ascontiguousarray(
        np.concatenate(list(draws.values()), axis=2).transpose(2, 0, 1)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        rhat = array_stats.rhat(parameters)
        bulk = array_stats.ess(parameters, method="bulk")
        tail = array_stats.ess(parameters, method="tail", prob=(0.05, 0.95))
    worst = [
        float(value) if np.isfinite(value) else None
        for value in (rhat.max(), bulk.min(), tail.min())
    ]
    return np.array([rhat, bulk, tail]), Diagnostics(
        rhat=worst[0],
        ess_bulk=worst[1],
        ess_tail=worst[2],
        divergences=int(stats["diverging"].sum()),
        draws=stats["diverging"].size,
    )
