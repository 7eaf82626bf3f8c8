"""Panels of a typical patient's curves, by drug and by subgroup."""

from dataclasses import replace

import numpy as np

from ..effects.contrasts import risk_of
from ..effects.estimates import estimate
from ..figures.curves import Mask, dose_figure, partly_studied
from ..figures.distributions import Series, densities
from ..figures.intervals import single_draws
from ..figures.theme import (
    CONTRAST,
    INK,
    MUTED,
    Trace,
    axis,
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
from .dose_choice import DoseChoice, has_own_scales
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


def _risk(choice: DoseChoice, drug: str, doses: Floats, subgroup: int) -> Floats:
    log_ratios = choice.response.log_odds_ratio(drug, doses, subgroup)
    return 100 * risk_of(choice.baseline(subgroup) + log_ratios)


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
        curve = partly_studied(doses, series, choice.interval, choice.studied(drug, doses))
        rates, rug = _observed(choice, drug)
        plots.append((drug, doses, series, [single_draws(doses, series), *curve, rates, rug]))
        # A band that flares where the data thins out must not flatten every curve.
        highest = max(y for median in curve[2:] for y in median["y"] if y is not None)
        top = max([top, min(max(curve[0]["y"]), 2.5 * highest), *rates["y"]])
    y = axis(
        f"{'Risk' if fit.study.outcome.harmful else 'Chance'} (%)",
        range=[0, min(round_range(0, top)[1], 100)],
    )

    def panel(drug: str, doses: Floats, series: Series, traces: list[Trace]) -> Panel:
        x = choice.dose_axis(drug if has_own_scales(choice.response) else None)
        none, last = (estimate(series.draws[end] / 100, choice.interval) for end in (0, -1))
        return Panel(
            f"A typical patient on {choice.label(drug)}",
            warnings=choice.beyond(drug, doses[-1]),
            text=[
                f"{fit.study.outcome.name}: {words.with_interval(none, words.percent)} with none, and "
                f"{words.with_interval(last, words.percent)} at dose {words.significant(doses[-1])}."
            ],
            figure=dose_figure(traces, x, y, 290),
            notes=[_TYPICAL_KEY],
            draws=lambda: {
                f"risk at {dose:g}{choice.mark(drug, dose)}": row / 100
                for dose, row in zip(doses, series.draws, strict=True)
            },
        )

    return {f"curve_{n}": panel(*plot) for n, plot in enumerate(plots)}


def _effect(choice: DoseChoice, drug: str, doses: Floats, subgroup: int) -> Floats:
    """A typical patient's effect on the chosen scale, against the first of `doses`, which is 0."""
    if choice.settings["scale"] == "log_odds":
        return choice.response.log_odds_ratio(drug, doses, subgroup)
    risks = _risk(choice, drug, doses, subgroup)
    return np.asarray(risks - risks[0])


def _in_words(choice: DoseChoice, draws: Floats) -> tuple[str, str]:
    """A difference on the chosen scale with its interval, and that scale's unit."""
    decimals, unit = (1, "points") if choice.settings["scale"] == "risk" else (2, "log-odds")
    found = estimate(draws, choice.interval)
    return words.with_interval(found, lambda x: words.fixed(x, decimals)), unit


def _as_saved(choice: DoseChoice, draws: Floats) -> Floats:
    """Downloads give risks as probabilities."""
    return draws / 100 if choice.settings["scale"] == "risk" else draws


def _difference(choice: DoseChoice, doses: Floats, draws: Floats, studied: Mask) -> Panel:
    """The curve of a difference of two effects, with no title yet."""
    (last, unit), series = _in_words(choice, draws[-1]), Series(draws)
    traces = [single_draws(doses, series), *partly_studied(doses, series, choice.interval, studied)]
    y = axis(f"Difference ({unit})", range=held_range(traces))
    return Panel(
        text=[f"For a typical patient at dose {words.significant(doses[-1])}: {last} {unit}."],
        figure=dose_figure(traces, choice.dose_axis(choice.drug), y, 290, shapes=[rule(y=0)]),
        draws=lambda: {
            f"difference at {x:g}{'' if known or not x else ' (extrapolated)'}": row
            for x, known, row in zip(doses, studied, _as_saved(choice, draws), strict=True)
        },
    )


def _dose_for_dose(choice: DoseChoice, pair: tuple[str, str]) -> Panel:
    doses = choice.grid(*pair, count=_CURVE_DOSES)
    first, second = (_effect(choice, drug, doses, choice.subgroup) for drug in pair)
    studied = choice.studied(pair[0], doses) & choice.studied(pair[1], doses)
    warnings = list(dict.fromkeys(x for drug in pair for x in choice.beyond(drug, doses[-1])))
    return replace(_difference(choice, doses, first - second, studied), warnings=warnings)


def _at_picked_doses(choice: DoseChoice, pair: tuple[str, str]) -> Panel:
    doses = {drug: choice.picked_dose(drug) for drug in pair}
    first, second = (
        _effect(choice, drug, np.array([0, dose]), choice.subgroup)[1]
        for drug, dose in doses.items()
    )
    shown, unit = _in_words(choice, first - second)
    taken = " against ".join(f"{choice.label(x)} at {choice.amount(doses[x])}" for x in pair)
    warnings = list(dict.fromkeys(x for each in doses.items() for x in choice.beyond(*each)))
    name = "difference (extrapolated)" if warnings else "difference"
    return Panel(
        warnings=warnings,
        text=[f"For a typical patient, {taken}: {shown} {unit}. These are the ranking's doses."],
        figure=densities(
            [Series(first - second)], f"Difference ({unit})", interval=choice.interval, no_effect=0
        ),
        draws=lambda: {name: _as_saved(choice, first - second)},
    )


def between_drugs(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    response = choice.response
    if len(response.drugs) < 2:
        return {}
    pair = choice.drug, settings["other_drug"]
    if pair[0] == pair[1]:
        return {
            "between_drugs": Panel("Between drugs", text=["Choose another drug to compare with."])
        }
    share_doses = response.common_range(choice.subgroup, pair) is not None
    panel = _dose_for_dose(choice, pair) if share_doses else _at_picked_doses(choice, pair)
    names = [choice.label(drug) for drug in pair]
    note = f"Above 0 favours {names[fit.study.outcome.harmful]}."
    title = f"Effect of {names[0]} minus that of {names[1]}"
    return {"between_drugs": replace(panel, title=title, notes=[note])}


def between_subgroups(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    if len(choice.response.summary.subgroups) < 2:
        return {}
    drug, names = choice.drug, [settings["first_subgroup"], settings["second_subgroup"]]
    pair = [choice.response.subgroup(name) for name in names]
    doses = choice.grid(drug, count=_CURVE_DOSES, subgroups=pair)
    studied = [choice.studied(drug, doses, subgroup) for subgroup in pair]
    traces, ends = [], []
    for n, (subgroup, colour) in enumerate(zip(pair, (CONTRAST, INK), strict=True)):
        risks = _risk(choice, drug, doses, subgroup)
        series = Series(risks, colour, names[n], ("solid", "longdash")[n])
        traces += partly_studied(doses, series, choice.interval, studied[n])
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
            figure=dose_figure(
                traces, choice.dose_axis(drug), axis("Risk (%)", range=held_range(traces)), 290
            ),
        ),
        "between_subgroups": replace(
            _difference(choice, doses, first - second, studied[0] & studied[1]),
            title=f"Effect in “{names[0]}” minus that in “{names[1]}”",
            warnings=warnings,
            notes=[note],
        ),
    }
