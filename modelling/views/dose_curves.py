"""Panels of a typical patient's curves, by drug and by subgroup."""

import numpy as np

from ..effects.contrasts import risk_of
from ..effects.estimates import estimate
from ..figures.distributions import Series
from ..figures.intervals import banded, single_draws
from ..figures.theme import (
    CONTRAST,
    INK,
    MUTED,
    Trace,
    axis,
    figure,
    held_range,
    markers,
    round_range,
    rule,
    tint,
)
from ..model.fitted import Fitted
from ..study.trial import Floats
from . import words
from .controls import Settings
from .dose_choice import DoseChoice
from .panels import Panel, Panels

_MOST_DRUG_PANELS = 4
_CURVE_DOSES = 25
_TYPICAL_KEY = (
    "From the mean coefficients; thin lines are single draws. Circles are crude rates, sized by "
    "patients. Ticks mark each twentieth of the doses taken."
)


def drug_panels(drugs: list[str]) -> int:
    """A panel for each of a few drugs; with more, one for the chosen drug."""
    return len(drugs) if len(drugs) <= _MOST_DRUG_PANELS else 1


def _log_odds_ratio(choice: DoseChoice, drug: str, doses: Floats, subgroup: int) -> Floats:
    response = choice.response
    return response.draws.plotted_log_odds_ratio(
        drug, doses[-1], len(doses), response.summary.subgroups[subgroup]
    )


def _risk(choice: DoseChoice, drug: str, doses: Floats, subgroup: int) -> Floats:
    return 100 * risk_of(choice.baseline(subgroup) + _log_odds_ratio(choice, drug, doses, subgroup))


def _observed(choice: DoseChoice, drug: str) -> list[Trace]:
    """Crude rates sized by patients, and a tick for each twentieth of the drug's takers."""
    summary = choice.response.summary
    bins = [*filter(None, [summary.untreated]), *summary.exposures[drug].bins]
    most = max(each.patients for each in bins) if bins else 1
    sizes = [round(5 + 15 * (each.patients / most) ** 0.5) for each in bins]
    rates = markers(
        [b.mean for b in bins], [100 * b.rate for b in bins], tint(INK, 0.35), size=sizes
    )
    ticks = summary.exposures[drug].percentiles
    rug = markers(ticks, np.zeros(len(ticks)), MUTED, symbol="line-ns-open", size=14)
    return [rates, rug | {"hoverinfo": "skip"}]


def typical_curves(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    drugs = choice.response.drugs
    drugs = drugs if drug_panels(drugs) == len(drugs) else [choice.drug]
    plots, top = [], 0.0
    for drug in drugs:
        doses = choice.grid(drug, count=_CURVE_DOSES)
        series = choice.series(drug, _risk(choice, drug, doses, choice.subgroup), named=False)
        shaded, median = banded(doses, series, choice.interval)
        rates, rug = _observed(choice, drug)
        plots.append(
            (drug, doses, series, [shaded, single_draws(doses, series), median, rates, rug])
        )
        # A band that flares where the data thins out must not flatten every curve.
        top = max([top, min(max(shaded["y"]), 2.5 * max(median["y"])), *rates["y"]])
    y = axis(
        f"{'Risk' if fit.study.outcome.harmful else 'Chance'} (%)",
        range=[0, min(round_range(0, top)[1], 100)],
    )

    def panel(drug: str, doses: Floats, series: Series, traces: list[Trace]) -> Panel:
        none, last = (estimate(series.draws[end] / 100, choice.interval) for end in (0, -1))
        return Panel(
            f"A typical patient on {choice.label(drug)}",
            warnings=choice.beyond(drug, doses[-1]),
            text=[
                f"{fit.study.outcome.name}: {words.with_interval(none, words.percent)} with none, and "
                f"{words.with_interval(last, words.percent)} at dose {words.significant(doses[-1])}."
            ],
            figure=figure(traces, choice.dose_axis(), y, 270),
            notes=[_TYPICAL_KEY],
            draws=lambda: {
                f"risk at {x:g}": row / 100 for x, row in zip(doses, series.draws, strict=True)
            },
        )

    return {f"curve_{n}": panel(*plot) for n, plot in enumerate(plots)}


def _effect(choice: DoseChoice, drug: str, doses: Floats, subgroup: int) -> Floats:
    """A typical patient's effect against dose 0, on the chosen scale."""
    if choice.settings["scale"] == "log_odds":
        return _log_odds_ratio(choice, drug, doses, subgroup)
    risks = _risk(choice, drug, doses, subgroup)
    return np.asarray(risks - risks[0])


def _difference(choice: DoseChoice, title: str, doses: Floats, draws: Floats, note: str) -> Panel:
    is_risk = choice.settings["scale"] == "risk"
    unit, series = "points" if is_risk else "log-odds", Series(draws)
    last = words.with_interval(
        estimate(draws[-1], choice.interval), lambda x: words.fixed(x, 2 - is_risk)
    )
    traces = [single_draws(doses, series), *banded(doses, series, choice.interval)]
    return Panel(
        title,
        text=[f"For a typical patient at dose {words.significant(doses[-1])}: {last} {unit}."],
        figure=figure(
            traces,
            choice.dose_axis(),
            axis(f"Difference ({unit})", range=held_range(traces)),
            270,
            shapes=[rule(y=0)],
        ),
        notes=[note],
        draws=lambda: {
            f"difference at {x:g}": row / (100 if is_risk else 1)
            for x, row in zip(doses, draws, strict=True)
        },
    )


def between_drugs(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    if len(choice.response.drugs) < 2:
        return {}
    pair = choice.drug, settings["other_drug"]
    if pair[0] == pair[1]:
        return {
            "between_drugs": Panel("Between drugs", text=["Choose another drug to compare with."])
        }
    doses = choice.grid(*pair, count=_CURVE_DOSES)
    first, second = (_effect(choice, drug, doses, choice.subgroup) for drug in pair)
    names = [choice.label(drug) for drug in pair]
    note = f"Above 0 favours {names[fit.study.outcome.harmful]}."
    title = f"Effect of {names[0]} minus that of {names[1]}"
    return {"between_drugs": _difference(choice, title, doses, first - second, note)}


def between_subgroups(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    if len(choice.response.summary.subgroups) < 2:
        return {}
    drug, names = choice.drug, [settings["first_subgroup"], settings["second_subgroup"]]
    doses, pair = (
        choice.grid(drug, count=_CURVE_DOSES),
        [choice.response.subgroup(name) for name in names],
    )
    traces, ends = [], []
    for n, (subgroup, colour) in enumerate(zip(pair, (CONTRAST, INK), strict=True)):
        risks = _risk(choice, drug, doses, subgroup)
        traces += banded(
            doses, Series(risks, colour, names[n], ("solid", "dash")[n]), choice.interval
        )
        ends.append(
            f"{names[n]} {words.with_interval(estimate(risks[-1] / 100, choice.interval), words.percent)}"
        )
    first, second = (_effect(choice, drug, doses, subgroup) for subgroup in pair)
    warnings = list(dict.fromkeys(x for n in pair for x in choice.beyond(drug, doses[-1], n)))
    note = (
        f"Above 0, the drug adds more in “{names[0]}”. On the risk scale the curve also leaves 0 "
        "when subgroups merely differ in baseline risk; on the log-odds scale it does not."
    )
    return {
        "subgroups": Panel(
            f"Subgroups on {choice.label(drug)}",
            warnings=warnings,
            text=[
                f"For a typical patient at dose {words.significant(doses[-1])}: {'; '.join(ends)}."
            ],
            figure=figure(
                traces, choice.dose_axis(), axis("Risk (%)", range=held_range(traces)), 270
            ),
        ),
        "between_subgroups": _difference(
            choice,
            f"Effect in “{names[0]}” minus that in “{names[1]}”",
            doses,
            first - second,
            note,
        ),
    }
