"""A measurement on the pages: how widely patients spread about each arm's mean."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ...families.base import ObservedCurve
from ...families.endpoint import Predictors
from ...figures.theme import (
    axis,
    figure,
    line,
    round_range,
    rule,
    tint,
)
from .. import words
from ..comparison import Comparison
from ..panels import Panel, Panels
from .base import FamilyViews

_MOST = NormalDist().inv_cdf(0.9)
"""Eight patients in ten lie within this many standard deviations."""


class ContinuousViews(FamilyViews):
    def picture(
        self,
        comparison: Comparison,
        predictors: Predictors,
        interval: float,
        observed: Sequence[ObservedCurve] = (),
    ) -> Panels:
        endpoint, measure = comparison.endpoint, comparison.measures.control
        expected = [endpoint.expected(each) for each in predictors[::-1]]
        if expected[0].sd is None:
            return {}
        # A new patient's spread takes in the doubt about the mean.
        arms = [
            NormalDist(x.level.mean(), np.sqrt(np.mean(x.sd**2) + x.level.var())) for x in expected
        ]
        ends = round_range(
            min(x.mean - 3 * x.stdev for x in arms), max(x.mean + 3 * x.stdev for x in arms)
        )
        values, show = np.linspace(ends[0], ends[1], 81), words.shown(measure)
        traces, text, rules = [], [], []
        for (_, name, colour), arm in zip(comparison.arms, arms, strict=True):
            heights = [arm.pdf(value) * arms[0].stdev for value in values]
            traces.append(
                line(values, heights, colour, name)
                | {"fill": "tozeroy", "fillcolor": tint(colour, 0.12)}
            )
            rules.append(
                rule(x=arm.mean) | {"line": {"color": colour, "width": 1.5, "dash": "dash"}}
            )
            low, high = (show(arm.mean + side * _MOST * arm.stdev) for side in (-1, 1))
            text.append(
                f"With {name}, 8 in 10 such patients end from {low} to {high}{words.suffix(measure)}."
            )
        x = axis(words.titled(measure, endpoint.outcome.name), range=ends, showgrid=False)
        panel = Panel(
            "An average is not a promise",
            "How single patients spread about the means",
            text=[" ".join(text)],
            figure=figure(
                traces,
                x,
                axis(visible=False, rangemode="tozero"),
                240,
                shapes=rules,
                hovermode=False,
            ),
            notes=[
                "Dashed lines are the means. The spread is modelled as normal, with each arm's own width."
            ],
        )
        return {"picture": panel}
