"""Time to an event on the pages: a time to choose, curves over time, and the hazard ratio over time."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from ...effects.estimates import estimate
from ...families.base import ObservedCurve
from ...families.durations import days_in, duration
from ...families.endpoint import Predictors
from ...families.time_to_event import TimeToEvent
from ...figures.distributions import Series
from ...figures.intervals import banded
from ...figures.theme import (
    INK,
    MUTED,
    Trace,
    axis,
    figure,
    line,
    markers,
    ratio_axis,
    round_range,
    rule,
)
from ...model.stored_fit import StoredFit
from .. import words
from ..comparison import Comparison
from ..controls import Controls, Number, round_step
from ..panels import Panel, Panels
from .base import FamilyViews, is_clearly_apart, thinned

_PLOTTED_TIMES = 24


def _family(fit: StoredFit) -> TimeToEvent:
    assert isinstance(fit.family, TimeToEvent)
    return fit.family


def _time_axis(fit: StoredFit) -> tuple[dict[str, object], float, str]:
    """The axis, what the data's times are multiplied by on it, and its unit. Long spans are in years."""
    unit, horizon = fit.study.outcome.time_unit, _family(fit).horizon
    years = (days_in(unit) or 0) / (days_in("years") or 1)
    unit, factor = ("years", years) if horizon * years > 2 else (unit or "", 1.0)
    title = f"{words.opening(unit) or 'Time'} since randomisation"
    return axis(title, range=[0, horizon * factor]), factor, unit


class TimeViews(FamilyViews):
    def controls(self, fit: StoredFit) -> Controls:
        family = _family(fit)
        step = min(round_step(family.horizon, 400), 1.0 if family.at % 1 == 0 else np.inf)
        low, unit = min(step, family.at), fit.study.outcome.time_unit or ""
        return {"at": Number("By this time", family.at, low, family.horizon, step, unit)}

    def picture(
        self,
        comparison: Comparison,
        predictors: Predictors,
        interval: float,
        observed: Sequence[ObservedCurve] = (),
    ) -> Panels:
        fit, endpoint, family = comparison.fit, comparison.endpoint, _family(comparison.fit)
        times = np.union1d(np.linspace(0, family.horizon, _PLOTTED_TIMES + 1)[1:], family.cuts)
        (x, factor, unit), traces = _time_axis(fit), list[Trace]()
        across, drawn = factor * np.append(0, times), dict[str, Floats]()
        for (_, name, colour), predictor in zip(comparison.arms, predictors[::-1], strict=True):
            risks = family.levels(thinned(predictor).in_single_precision(), times)[:, 0]
            series = Series(100 * np.pad(risks, ((1, 0), (0, 0))), colour, name)
            traces += banded(across, series, interval)
            drawn |= {f"{name} by {time:g}": row for time, row in zip(times, risks, strict=True)}
        table = []
        for (_, name, colour), curve in zip(comparison.arms, observed[::-1], strict=False):
            steps = factor * np.array([0, *curve.ats]), 100 * np.array([0, *curve.risks])
            traces.append(markers(*steps, colour, size=5, line={"color": INK, "width": 0.5}))
            table.append((name, *(f"{count:,}" for _, count in curve.at_risk)))
        if table:
            table.insert(
                0,
                (
                    f"Still at risk after {unit or 'time'}:",
                    *(f"{factor * t:.3g}" for t in family.round_times),
                ),
            )
        top = round_range(0, max(max(trace["y"]) for trace in traces))[1]
        y = axis(words.titled(endpoint.measures.control), range=[0, min(top, 100)])
        # As a trace, it follows the slider without the axes being redrawn.
        traces.append(line([factor * endpoint.at] * 2, y["range"], MUTED, width=1, dash="dash"))
        method = "Aalen–Johansen" if predictors[0].rival else "Kaplan–Meier"
        notes = [
            f"Bands are {words.interval_name(interval)}s. The curves stop at "
            f"{duration(family.horizon, fit.study.outcome.time_unit)}, beyond which few patients were followed.",
            f"Dots are the trial's own {method} estimates; numbers at risk are to the nearest 5."
            if observed
            else "",
            f"Those who first had {fit.study.outcome.competing_name} count as never having this outcome."
            if predictors[0].rival
            else "",
        ]
        panel = Panel(
            f"{fit.study.outcome.name} over time",
            text=[
                f"The upright line marks {endpoint.phrase.removeprefix('by ')}, the time of the figures above."
            ],
            figure=figure(traces, x, y, 320),
            table=table,
            notes=[" ".join(filter(None, notes))],
            draws=lambda: drawn,
        )
        return {"picture": panel}

    def departure(self, comparison: Comparison, predictors: Predictors, interval: float) -> Panels:
        family, (x, factor, _) = _family(comparison.fit), _time_axis(comparison.fit)
        if not family.cuts:
            return {}
        treated, control = (each.eta + each.auxiliary[:, 0] for each in map(thinned, predictors))
        logs, edges, half = (
            treated - control,
            factor * np.array([0, *family.cuts, family.horizon]),
            family.slots // 2,
        )
        traces = banded(
            np.repeat(edges, 2)[1:-1], Series(np.repeat(np.exp(logs), 2, axis=0)), interval
        )
        early, late = logs[:half].mean(axis=0), logs[half:].mean(axis=0)
        before, after = (
            words.with_interval(estimate(np.exp(each), interval), words.ratio)
            for each in (early, late)
        )
        verdict = (
            "The effect changes with time"
            if is_clearly_apart(late - early)
            else "There is no clear change with time"
        )
        split = duration(family.cuts[half - 1], comparison.fit.study.outcome.time_unit)
        panel = Panel(
            "Does the effect change with time?",
            text=[
                f"{verdict}. The hazard ratio is {before} up to {split}, and {after} afterwards."
            ],
            figure=figure(traces, x, ratio_axis("Hazard ratio", traces), shapes=[rule(y=1)]),
            notes=[
                f"{comparison.treated} against {comparison.control}, among those still at risk, with "
                f"{words.interval_name(interval)}s. Every model lets it change as far as the data ask."
            ],
            draws=lambda: {
                f"HR from {t:g}": np.exp(row)
                for t, row in zip((0, *family.cuts), logs, strict=True)
            },
        )
        return {"departure": panel}
