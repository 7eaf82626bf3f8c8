"""A count on the pages: how many patients have no event, one, two or more."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from ...families.base import ObservedCurve
from ...families.count import Rate
from ...families.endpoint import Predictors
from ...figures.distributions import Series
from ...figures.shares import grouped_bars
from .. import words
from ..comparison import Comparison
from ..panels import Panel, Panels
from .base import FamilyViews, thinned

_MOST_BARS = 8


def _chances(rate: Rate, most: int) -> Floats:
    """Of each count from 0 to `most`, averaged over the draws."""
    size, counts = 1 / np.maximum(rate.dispersion[0], 1e-9), np.arange(most)[:, None]
    mean = rate.level[0]
    steps = np.log((counts + size) / (counts + 1) * mean / (mean + size))
    logs = -size * np.log1p(mean / size) + np.cumsum(np.pad(steps, ((1, 0), (0, 0))), axis=0)
    return np.asarray(np.exp(logs).mean(axis=1))


class CountViews(FamilyViews):
    pictures_a_mixture = False

    def picture(
        self,
        comparison: Comparison,
        predictors: Predictors,
        interval: float,
        observed: Sequence[ObservedCurve] = (),
    ) -> Panels:
        endpoint = comparison.endpoint
        if endpoint.outcome.is_aggregate:
            return {}  # Arms' totals do not show how their patients differ.
        rates = [endpoint.expected(thinned(each)) for each in predictors[::-1]]
        reach = max(
            np.median(x.level + 2 * np.sqrt(x.level + x.dispersion * x.level**2)) for x in rates
        )
        width = int(np.clip(np.ceil(reach / _MOST_BARS), 1, 200))
        bars = int(np.clip(np.ceil(reach / width), 3, _MOST_BARS))
        by_count = [_chances(each, width * bars - 1) for each in rates]
        shares = [np.append(x.reshape(bars, width).sum(axis=1), 1 - x.sum()) for x in by_count]
        labels = [
            str(n) if width == 1 else f"{n * width} to {(n + 1) * width - 1}" for n in range(bars)
        ]
        series = [
            Series(100 * x, colour, name)
            for x, (_, name, colour) in zip(shares, comparison.arms, strict=True)
        ]
        none = (
            f"{words.percent(x[0])} with {each.name}"
            for x, each in zip(by_count, series, strict=True)
        )
        title = f"{endpoint.outcome.name} {endpoint.phrase}".strip()
        panel = Panel(
            "An average is not a promise",
            "How the events fall on single patients",
            text=[f"Patients with none: {words.listed(none)}."],
            figure=grouped_bars([*labels, f"{bars * width} or more"], series, title),
        )
        return {"picture": panel}
