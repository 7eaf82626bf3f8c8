"""An ordinal outcome on the pages: a level to choose, stacked bars, and the odds ratio by cut point."""

from collections.abc import Sequence

import numpy as np

from ...effects.estimates import estimate
from ...families.base import ObservedCurve
from ...families.endpoint import Predictors
from ...figures.distributions import Series
from ...figures.intervals import Estimates, forest
from ...figures.shares import stacked_bars
from ...model.stored_fit import StoredFit
from .. import words
from ..comparison import Comparison
from ..controls import Choice, Controls
from ..panels import Panel, Panels
from .base import FamilyViews, is_clearly_apart


def _labels(fit: StoredFit) -> list[str]:
    return [fit.study.outcome.labels.get(level, level) for level in fit.study.outcome.levels]


class OrdinalViews(FamilyViews):
    def controls(self, fit: StoredFit) -> Controls:
        outcome = fit.study.outcome
        options = {level: fit.endpoint(level).phrase for level in outcome.levels[1:]}
        return {"at": Choice("Count those who are", outcome.levels[int(fit.family.at)], options)}

    def picture(
        self,
        comparison: Comparison,
        predictors: Predictors,
        interval: float,
        observed: Sequence[ObservedCurve] = (),
    ) -> Panels:
        fit, labels = comparison.fit, _labels(comparison.fit)
        names = [comparison.control, comparison.treated]
        shares = [fit.family.moments(each)[:, 0] for each in predictors[::-1]]
        rows = [
            (
                label,
                *(words.with_interval(estimate(arm[n], interval), words.points) for arm in shares),
            )
            for n, label in enumerate(labels)
        ]
        better = comparison.endpoint.compare(predictors, ["superiority"])["superiority"][0]
        panel = Panel(
            f"{fit.study.outcome.name}: every level",
            text=[
                f"Of two such patients, one on each arm, the one on {comparison.treated} does better in "
                f"{words.percent(float(np.median(better)))} of pairs, with ties counting half."
            ],
            figure=stacked_bars(
                names, labels, [100 * x.mean(axis=1) for x in shares], fit.study.outcome.harmful
            ),
            table=[("Level", *(f"With {name} (%)" for name in names)), *rows],
            notes=[
                f"The bars show means, which add up to 100. The table has medians and {words.interval_name(interval)}s."
            ],
            draws=lambda: {
                f"{name}: {label}": row
                for name, arm in zip(names, shares, strict=True)
                for label, row in zip(labels, arm, strict=True)
            },
        )
        return {"picture": panel}

    def departure(self, comparison: Comparison, predictors: Predictors, interval: float) -> Panels:
        fit, measure = comparison.fit, comparison.measures["OR"]
        if not fit.family.slots:
            return {}
        endpoints = [fit.endpoint(level) for level in fit.study.outcome.levels[1:]]
        ratios = np.concatenate([each.compare(predictors, ["OR"])["OR"] for each in endpoints])
        names, logs = [each.phrase for each in endpoints], np.log(ratios)
        apart = [
            f"{'higher' if np.median(own) > 0 else 'lower'} for {name}"
            for name, own in zip(names, logs - logs.mean(axis=0), strict=True)
            if is_clearly_apart(own, len(names) - 1)
        ]
        verdict = (
            f"Against its average over the cut points, the odds ratio is {words.listed(apart)}."
            if apart
            else ("The odds ratio does not clearly differ between cut points.")
        )
        sets = [Estimates.of(Series(ratios), interval)]
        panel = Panel(
            "Is the effect the same all along the scale?",
            text=[verdict],
            figure=forest(names, sets, "Odds ratio", comparison.sides(measure), 1, log=True),
            notes=[
                f"With {words.interval_name(interval)}s. Every model lets it differ as far as the data ask."
            ],
            draws=lambda: dict(zip(names, ratios, strict=True)),
        )
        return {"departure": panel}
