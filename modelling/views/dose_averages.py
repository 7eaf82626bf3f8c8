"""Panels of risk differences averaged over the sample."""

import re

import numpy as np

from ..effects.dose_response import lowest_dose_reaching, peak_doses
from ..effects.estimates import estimate
from ..errors import EffectLensError
from ..figures.distributions import densities
from ..figures.intervals import banded
from ..figures.theme import axis, figure, line, rule
from ..model.fitted import Fitted
from . import bedside, words
from .controls import Settings, tail_of
from .dose_choice import RISK_DIFFERENCE, DoseChoice
from .panels import Panel, Panels

_MOST_BANDS = 4
_MOST_TABLE_DOSES = 12
_FINE_DOSES = 81
NOT_RANDOMISED = (
    "The dose actually taken was not randomised: patients who took more may have differed in "
    "ways that the covariates do not capture."
)


def at_dose(fit: Fitted, settings: Settings) -> Panels:
    assert fit.study.dose
    choice, dose, tail = DoseChoice(fit, settings), settings["dose"], tail_of(settings, "effect")
    drug, interval, asked = choice.drug, choice.interval, np.array([dose])
    draws = choice.response.risk_difference(drug, asked, choice.subgroup)[0]
    odds_ratio = choice.response.odds_ratio(drug, asked, choice.subgroup)[0]
    summary = f"{words.with_interval(estimate(draws, interval), words.points)} points"
    question = words.tail_question("risk difference", tail, " points")
    plot = densities(
        [choice.series(drug, 100 * draws, named=False)],
        RISK_DIFFERENCE,
        interval=interval,
        sides=choice.sides,
        no_effect=0,
        tail=tail,
    )
    change = bedside.change_with_interval(estimate(-draws, interval), interval)
    return {
        "answer": Panel(
            lead=(
                f"{words.opening(words.outcome_phrase(fit.study.outcome))}, per 1,000 patients on "
                f"{choice.label(drug)} at {choice.amount(dose)} rather than none: {change}."
            ),
            warnings=choice.beyond(drug, dose),
            text=[
                f"Averaged over {choice.sample}, the risk difference is {summary}. The odds ratio "
                f"in the average trial is {words.with_interval(estimate(odds_ratio, interval), words.ratio)}."
            ],
            notes=[NOT_RANDOMISED] * fit.study.dose.cumulative,
        ),
        "brief": Panel(
            text=[
                f"Per 1,000: {bedside.change(-float(draws.mean()))}"
                + " (extrapolated)" * bool(choice.beyond(drug, dose))
            ]
        ),
        "density": Panel(
            f"Average effect of {choice.label(drug)} at dose {words.plain(dose)}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"Median and {words.interval_name(interval)}: {summary}.",
                f"{question} {words.equals(float(tail.probability(100 * draws)))}",
            ],
            figure=plot,
            draws=lambda: {
                f"{name}{' (extrapolated)' * bool(choice.beyond(drug, dose))}": values
                for name, values in (("risk_difference", draws), ("OR", odds_ratio))
            },
        ),
    }


def averaged_curves(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    drugs, traces, ends = choice.response.drugs, [], []
    for drug in drugs:
        doses = choice.grid(drug)
        draws = choice.response.risk_difference(drug, doses, choice.subgroup)
        band, median = banded(
            doses, choice.series(drug, 100 * draws, len(drugs) > 1), choice.interval
        )
        traces += [band, median] if len(drugs) <= _MOST_BANDS or drug == choice.drug else [median]
        ends.append(
            f"{words.fixed(median['y'][-1])} points for {choice.label(drug)}, at dose {doses[-1]:.4g}"
        )
    height = 340 if len(drugs) <= _MOST_BANDS else 480
    return {
        "averaged": Panel(
            "Risk difference by dose, averaged over the sample",
            text=[f"Against no drug, over {choice.sample}. As far as drawn: {'; '.join(ends)}."],
            figure=figure(
                traces, choice.dose_axis(), axis(RISK_DIFFERENCE), height, shapes=[rule(y=0)]
            ),
            notes=[
                f"Medians and {words.interval_name(choice.interval)}s. A curve stops where its drug's data ends."
            ],
        )
    }


def targets(fit: Fitted, settings: Settings) -> Panels:
    choice, tail = DoseChoice(fit, settings), tail_of(settings, "effect")
    drug, certainty = choice.drug, settings["certainty"]
    doses = choice.response.largest_dose(drug) * np.linspace(0, 1, _FINE_DOSES) ** 1.5
    draws = 100 * choice.response.risk_difference(drug, doses, choice.subgroup)
    probabilities = 100 * tail.probability(draws)
    lowest = lowest_dose_reaching(doses, probabilities, certainty)
    peaks = peak_doses(doses, draws)
    question = words.tail_question("risk difference", tail, " points")
    reached = (
        "at no dose within the data"
        if lowest is None
        else f"first at dose {words.significant(lowest)}"
    )
    text = [
        f"{question} reaches {certainty:g}% {reached}.",
        f"The effect peaks at dose {words.with_interval(estimate(peaks, choice.interval), words.significant)}.",
    ]
    if (at_end := float(np.mean(peaks == doses[-1]))) > (1 - choice.interval) / 2:
        text[1] += f" With probability {words.chance(at_end)}, it is largest where the data ends."
    curve = line(doses, probabilities, choice.series(drug, draws).colour)
    y = axis("Probability (%)", range=[-2, 102])
    return {
        "targets": Panel(
            f"Reaching a target with {choice.label(drug)}",
            warnings=choice.beyond(drug, lowest or 0),
            text=text,
            figure=figure(
                [curve], choice.dose_axis(), y, 240, shapes=[rule(y=certainty, dash="dot")]
            ),
        )
    }


def table_two(fit: Fitted, settings: Settings) -> Panels:
    choice, title = DoseChoice(fit, settings), "Average risk differences at chosen doses"
    response, rows = choice.response, []
    try:
        doses = np.array(
            [float(part) for part in re.split(r"[;\s]+|,\s+", settings["doses"].strip())]
        )
        response.check_doses(doses)
    except (ValueError, EffectLensError) as error:
        reason = (
            str(error)
            if isinstance(error, EffectLensError)
            else "Type doses with spaces between them, such as 2.5 10 40."
        )
        return {"table_two": Panel(title, warnings=[reason])}
    doses, typed = doses[:_MOST_TABLE_DOSES], len(doses)
    for drug in response.drugs:
        for n, subgroup in enumerate(response.summary.subgroups):
            cells = (
                words.with_interval(estimate(draws, choice.interval), words.points)
                + " extrapolated" * response.is_extrapolated(drug, dose, n)
                for dose, draws in zip(doses, response.risk_difference(drug, doses, n), strict=True)
            )
            rows.append((choice.label(drug), subgroup.label, *cells))
    return {
        "table_two": Panel(
            title,
            warnings=[f"Only the first {len(doses)} doses are shown."] * (typed > len(doses)),
            table=[("Drug", "Subgroup", *(f"Dose {words.plain(dose)}" for dose in doses)), *rows],
            notes=[
                f"Percentage points against no drug: medians and {words.interval_name(choice.interval)}s."
            ],
        )
    }


def ranking(fit: Fitted, settings: Settings) -> Panels:
    choice, title = (
        DoseChoice(fit, settings),
        "Which drug has the smallest or largest risk difference?",
    )
    response = choice.response
    if len(response.drugs) < 2:
        return {}
    low, high = sorted((settings["rank_from"], settings["rank_to"]))
    found = response.ranking(low, high, choice.subgroup)
    if not len(found.doses):
        return {
            "ranking": Panel(title, warnings=["Fewer than two drugs have data at these doses."])
        }
    harmful = fit.study.outcome.harmful
    best, traces, rows = found.smallest if harmful else found.largest, [], []
    for n, drug in enumerate(found.drugs):
        series, ranked = choice.series(drug, best[n]), ~np.isnan(best[n])
        if ranked.any():
            traces.append(
                line(found.doses, 100 * series.draws, series.colour, series.name, dash=series.dash)
            )
        chances = (words.chance(p[n][ranked].mean()) for p in (found.smallest, found.largest))
        cells = chances if ranked.any() else ("not ranked",) * 2
        rows.append((series.name, *cells, f"{ranked.mean():.0%}"))
    y = axis(f"Pr({'smallest' if harmful else 'largest'}) (%)", range=[-2, 102])
    return {
        "ranking": Panel(
            title,
            text=[
                f"On {words.outcome_phrase(fit.study.outcome)}, over {choice.sample}; the "
                f"{'smallest' if harmful else 'largest'} is best. The table averages the chance over "
                f"doses {words.plain(low)} to {words.plain(high)}: it is not the chance of leading throughout."
            ],
            figure=figure(traces, axis(f"Dose ({choice.unit})"), y, 280 + 10 * len(traces)),
            table=[("Drug", "Pr(smallest)", "Pr(largest)", "Doses with data"), *rows],
            notes=[
                "A drug is ranked only at doses where it and another have data, so a column need not sum to 100%."
            ],
        )
    }
