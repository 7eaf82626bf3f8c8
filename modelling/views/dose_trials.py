"""Panels of each trial's own curve, beside the mean and a new trial's."""

import numpy as np

from ..effects.contrasts import odds_of
from ..effects.estimates import band, estimate, quantiles
from ..figures.distributions import Series
from ..figures.intervals import Estimates, banded, forest, many_lines
from ..figures.theme import (
    INK,
    MUTED,
    axis,
    figure,
    ribbon,
    rule,
    tint,
)
from ..model.fitted import Fitted
from ..study.trial import Floats
from . import words
from .controls import Settings
from .dose_choice import DoseChoice
from .panels import Panel, Panels


def _trials(choice: DoseChoice) -> dict[str, tuple[int, float]]:
    """The trials that gave the chosen drug: each one's position and largest dose."""
    largest = choice.response.summary.exposures[choice.drug].largest_by_trial
    return {
        name: (n, largest[name])
        for n, name in enumerate(choice.fit.record.groups)
        if name in largest
    }


def _mean_and_new(
    choice: DoseChoice, doses: Floats, patient: dict[str, float]
) -> tuple[Floats, Floats]:
    mean = choice.response.draws.log_odds_ratio(choice.drug, doses, patient)
    return odds_of(mean), odds_of(
        mean + choice.response.draws.new_trial_departure(choice.drug, doses)
    )


def trial_curves(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    if len(fit.record.groups) < 2:
        return {}
    drug, patient, doses = choice.drug, choice.moderators(), choice.grid(choice.drug)
    mean, new = _mean_and_new(choice, doses, patient)
    series, (_, lower, upper) = choice.series(drug, mean), band(new, choice.interval)
    own = []
    for trial, largest in _trials(choice).values():
        within = np.linspace(0, min(largest, doses[-1]), 13)
        log_ratios = choice.response.draws.log_odds_ratio(drug, within, patient, trial)
        own.append((within, np.exp(quantiles(log_ratios[:, ::4], 0.5)[0])))
    traces = [
        ribbon(doses, lower, upper, tint(MUTED, 0.14), "A new trial"),
        *banded(doses, Series(mean, series.colour, "Mean curve"), choice.interval),
        many_lines(own, tint(INK, 0.45), "Each trial"),
    ]
    ends = [
        words.with_interval(estimate(each[-1], choice.interval), words.ratio)
        for each in (mean, new)
    ]
    return {
        "trials": Panel(
            f"Each trial's own curve for {choice.label(drug)}",
            text=[
                f"At dose {words.significant(doses[-1])} the mean odds ratio is {ends[0]}; in a new trial, {ends[1]}."
            ],
            figure=figure(
                traces, choice.dose_axis(), axis("Odds ratio", type="log"), 340, shapes=[rule(y=1)]
            ),
            notes=[
                "The band for a new trial adds the spread between trials. Each trial's curve stops at its largest dose."
            ],
        )
    }


def trial_forest(fit: Fitted, settings: Settings) -> Panels:
    choice, dose = DoseChoice(fit, settings), settings["dose"]
    if len(fit.record.groups) < 2:
        return {}
    drug, patient, asked, trials = (
        choice.drug,
        choice.moderators(),
        np.array([dose]),
        _trials(choice),
    )
    positions = np.array([trial for trial, _ in trials.values()])
    own = choice.response.draws.log_odds_ratio(drug, np.full(len(trials), dose), patient, positions)
    draws = np.vstack([*_mean_and_new(choice, asked, patient), odds_of(own)])
    names = [
        "Mean",
        "A new trial",
        *(name + " *" * (dose > top) for name, (_, top) in trials.items()),
    ]
    rows = Estimates.of(choice.series(drug, draws, named=False), choice.interval)
    medians = np.asarray(rows.centre)[2:]
    return {
        "forest": Panel(
            f"Each trial at dose {words.plain(dose)} of {choice.label(drug)}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"The trials' median odds ratios run from {words.ratio(medians.min())} to "
                f"{words.ratio(medians.max())}. * marks a dose beyond that trial's own."
            ],
            figure=forest(names, [rows], "Odds ratio against no drug", choice.sides, 1, log=True),
            draws=lambda: dict(zip(names, draws, strict=True)),
        )
    }
