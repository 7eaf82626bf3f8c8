"""Panels of each trial's own arms or curve, beside the mean curve and a new trial's."""

import numpy as np

from ...arrays import Floats
from ...defaults import DOSE_INTERVAL
from ...effects.dose.drugs import as_studied
from ...effects.dose.response import dose_response
from ...effects.estimates import band, estimate, quantiles
from ...families.base import bounded_exp
from ...figures.curves import chosen_point, dose_figure, partly_studied
from ...figures.distributions import Series
from ...figures.intervals import Estimates, forest, many_lines
from ...figures.theme import INK, MUTED, Trace, markers, ratio_axis, ribbon, rule, tint
from ...model.stored_fit import StoredFit
from ...model.summaries import TrialArm
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, dose_axis, dose_text, taking


def trials_differ(fit: StoredFit) -> bool:
    """Whether there are several trials, each with a curve or with arms of its own."""
    response = dose_response(fit)
    has_own = response.draws.has_trial_curves or bool(response.summary.arms)
    return len(fit.record.groups) > 1 and has_own


def _trials(choice: DoseChoice) -> dict[str, tuple[int, float]]:
    """The trials that gave the chosen drug: each one's position and largest dose."""
    largest = choice.response.summary.exposures[choice.drug.curve].largest_by_trial
    return {
        name: (n, choice.drug.own(largest[name]))
        for n, name in enumerate(choice.fit.record.groups)
        if name in largest
    }


def _arms(choice: DoseChoice) -> list[TrialArm]:
    """The arms that gave the chosen drug, from the lowest dose up."""
    arms = (arm for arm in choice.response.summary.arms if arm.curve == choice.drug.curve)
    return sorted(arms, key=lambda arm: arm.dose)


def _mean_and_new(choice: DoseChoice, doses: Floats, mean: Floats) -> tuple[Floats, Floats]:
    """From the mean curve's log odds ratios at these doses: its odds ratios, and a new trial's."""
    drug = choice.drug
    departure = choice.response.draws.new_trial_departure(drug.curve, drug.equivalent(doses))
    return bounded_exp(mean), bounded_exp(mean + departure)


def _mean_and_new_here(choice: DoseChoice) -> tuple[Floats, Floats]:
    mean = choice.log_odds_ratio(choice.drug, choice.dose, choice.subgroup)
    return _mean_and_new(choice, np.array([choice.dose]), mean[None])


def _own_curves(choice: DoseChoice, end: float) -> Trace:
    drug, own, draws = choice.drug, [], choice.response.draws
    lowest = choice.studied_range(drug, choice.subgroup)[0]
    for trial, largest in _trials(choice).values():
        last = min(largest, end, choice.data_end(drug, choice.subgroup))
        doses = np.linspace(min(lowest, last) ** 0.5, last**0.5, 13) ** 2
        log_ratios = draws.log_odds_ratio(
            drug.curve, drug.equivalent(doses), choice.moderators(), trial
        )
        own.append((doses, np.exp(quantiles(log_ratios[:, ::4], 0.5)[0])))
    return many_lines(own, tint(INK, 0.45), "Each trial")


def _own_arms(choice: DoseChoice) -> Trace:
    arms = _arms(choice)
    most = max((arm.patients for arm in arms), default=1)
    return markers(
        [choice.drug.own(arm.dose) for arm in arms],
        np.exp([arm.log_odds_ratio.median for arm in arms]),
        tint(INK, 0.45),
        "Each arm",
        size=[round(4 + 9 * (arm.patients / most) ** 0.5) for arm in arms],
    )


@remembered
def _drawn(fit: StoredFit, settings: Settings, end: float) -> tuple[list[Trace], str]:
    """The mean curve among the trials' own, and a key to those."""
    choice = DoseChoice(fit, settings)
    drug, subgroup, response = choice.drug, choice.subgroup, choice.response
    doses = choice.grid([drug], end, [subgroup])
    log_ratios = response.log_odds_ratio(drug.curve, drug.equivalent(doses), subgroup)
    mean, new = _mean_and_new(choice, doses, log_ratios)
    series = Series(mean, choice.series(drug, mean).colour, "Mean curve")
    _, lower, upper = band(new, choice.interval)
    traces = [
        ribbon(doses, lower, upper, tint(MUTED, 0.14), "A new trial"),
        *partly_studied(doses, series, choice.interval, choice.studied(drug, doses, subgroup)),
    ]
    if response.draws.has_trial_curves:
        return [*traces, _own_curves(choice, end)], "Each trial's curve stops at its largest dose."
    if subgroup:
        return traces, "Arms are of all their patients: choose subgroup “all” to see them."
    return [*traces, _own_arms(choice)], (
        f"A circle is the modelled odds ratio of one arm of {as_studied(fit, drug.curve).label} "
        "in its own trial, sized by its patients."
    )


def trial_curves(fit: StoredFit, settings: Settings) -> Panels:
    if not trials_differ(fit):
        return {}
    choice = DoseChoice(fit, settings)
    drug, dose = choice.drug, choice.dose
    end = choice.plot_end(choice.data_end(drug, choice.subgroup), dose)
    traces, key = _drawn(fit, settings, end)
    mean, new = (estimate(each[0], choice.interval) for each in _mean_and_new_here(choice))
    marked, y = [*traces, chosen_point(dose, mean.median)], ratio_axis("Odds ratio", traces)
    own = "curve" if choice.response.draws.has_trial_curves else "arms"
    return {
        "trials": Panel(
            f"Each trial's own {own}, by dose of {drug.label}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"At {amount(dose, drug.unit)} the mean odds ratio is "
                f"{words.with_interval(mean, words.ratio)}; in a new trial, "
                f"{words.with_interval(new, words.ratio)}."
            ],
            figure=dose_figure(marked, dose_axis(drug, end), y, 340, shapes=[rule(y=1)]),
            notes=[f"The band for a new trial adds the spread between trials. {key}"],
        )
    }


def trial_forest(fit: StoredFit, settings: Settings) -> Panels:
    if not trials_differ(fit):
        return {}
    choice = DoseChoice(fit, settings)
    has_curves = choice.response.draws.has_trial_curves
    return {"forest": _trials_at_dose(choice) if has_curves else _arm_by_arm(choice)}


def _named(trial: str) -> str:
    """A bare number would read as a dose."""
    return f"Trial {trial}" if trial.isdigit() else trial


def _arm_by_arm(choice: DoseChoice) -> Panel:
    drug = as_studied(choice.fit, choice.drug.curve)
    title, arms = f"Each arm of {drug.label}, by dose", _arms(choice)
    if not arms:
        return Panel(title, text=["No arm of any size took this drug alone."])
    found = [arm.log_odds_ratio for arm in arms]
    median, lower, upper = np.exp([(x.median, x.lower, x.upper) for x in found]).T
    rows = Estimates(median, lower, upper, choice.series(choice.drug, median).colour)
    names = [f"{_named(arm.trial)}, dose {dose_text(drug.own(arm.dose))}" for arm in arms]
    ends = " to ".join(dict.fromkeys(map(words.ratio, (median.min(), median.max()))))
    plot = forest(names, [rows], "Odds ratio", no_effect=1, log=True, row_height=17)
    if max(upper.max(), 1) / min(lower.min(), 1) > 30:
        plot["layout"]["xaxis"]["dtick"] = 1  # Powers of ten: others would collide on a phone.
    return Panel(
        title,
        text=[f"Median odds ratios against {choice.control}, each arm in its own trial: {ends}."],
        figure=plot,
        notes=[
            f"With {words.interval_name(DOSE_INTERVAL)}s. The model draws each arm towards the "
            "mean curve, the more so the fewer its patients. An arm is of all its patients, "
            f"whatever their subgroup. Doses are in {drug.unit}."
        ],
    )


def _trials_at_dose(choice: DoseChoice) -> Panel:
    drug, dose, trials = choice.drug, choice.dose, _trials(choice)
    positions = np.array([trial for trial, _ in trials.values()])
    asked = np.full(len(trials), drug.equivalent(dose))
    own = choice.response.draws.log_odds_ratio(drug.curve, asked, choice.moderators(), positions)
    draws = np.vstack([*_mean_and_new_here(choice), bounded_exp(own)])
    names = [
        "Mean",
        "A new trial",
        *(name + " *" * (dose > top) for name, (_, top) in trials.items()),
    ]
    rows = Estimates.of(choice.series(drug, draws, named=False), choice.interval)
    medians = np.asarray(rows.centre)[2:]
    return Panel(
        f"Each trial, for {taking(drug, dose)}",
        warnings=choice.beyond(drug, dose),
        text=[
            f"The trials' median odds ratios run from {words.ratio(medians.min())} to "
            f"{words.ratio(medians.max())}. * marks a dose beyond that trial's own."
        ],
        figure=forest(
            names, [rows], f"Odds ratio against {choice.control}", choice.sides, 1, log=True
        ),
        draws=lambda: dict(zip(names, draws, strict=True)),
    )
