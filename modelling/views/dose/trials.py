"""Panels of each trial's own arms or curve, beside the mean curve and a new trial's."""

import numpy as np

from ...arrays import Floats
from ...defaults import DOSE_INTERVAL
from ...effects.dose.drugs import as_studied
from ...effects.dose.response import dose_response
from ...effects.estimates import band, estimate, quantiles
from ...figures.curves import chosen_point, dose_figure, partly_studied
from ...figures.distributions import Series
from ...figures.intervals import Estimates, forest, many_lines
from ...figures.theme import INK, MUTED, Trace, markers, ribbon, rule, tint
from ...model.stored_fit import StoredFit
from ...model.summaries import TrialArm
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, dose_axis, dose_text, taking
from .scales import effect_axis, effect_title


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
    """From the mean curve's contrasts at these doses: its effects, and a new trial's."""
    drug = choice.drug
    departure = choice.response.draws.new_trial_departure(drug.curve, drug.equivalent(doses))
    return choice.effect.values(mean), choice.effect.values(mean + departure)


def mean_and_new_here(choice: DoseChoice) -> tuple[Floats, Floats]:
    mean = choice.contrast(choice.drug, choice.dose, choice.subgroup)
    return _mean_and_new(choice, np.array([choice.dose]), mean[None])


def _own_curves(choice: DoseChoice, end: float) -> Trace:
    drug, own, draws = choice.drug, [], choice.response.draws
    lowest = choice.studied_range(drug, choice.subgroup)[0]
    for trial, largest in _trials(choice).values():
        last = min(largest, end, choice.data_end(drug, choice.subgroup))
        doses = np.linspace(min(lowest, last) ** 0.5, last**0.5, 13) ** 2
        contrasts = draws.contrast(drug.curve, drug.equivalent(doses), choice.moderators(), trial)
        own.append((doses, choice.effect.values(quantiles(contrasts[:, ::4], 0.5)[0])))
    return many_lines(own, tint(INK, 0.45), "Each trial")


def _own_arms(choice: DoseChoice) -> Trace:
    arms = _arms(choice)
    most = max((arm.patients for arm in arms), default=1)
    return markers(
        [choice.drug.own(arm.dose) for arm in arms],
        choice.effect.values(np.array([arm.contrast.median for arm in arms])),
        tint(INK, 0.45),
        "Each arm",
        size=[round(4 + 9 * (arm.patients / most) ** 0.5) if choice.sized else 8 for arm in arms],
    )


@remembered
def _drawn(fit: StoredFit, settings: Settings, end: float) -> tuple[list[Trace], str]:
    """The mean curve among the trials' own, and a key to those."""
    choice = DoseChoice(fit, settings)
    drug, subgroup, response = choice.drug, choice.subgroup, choice.response
    doses = choice.grid([drug], end, [subgroup])
    contrasts = response.contrast(drug.curve, drug.equivalent(doses), subgroup)
    mean, new = _mean_and_new(choice, doses, contrasts)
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
        f"A circle is the modelled {choice.effect.name} of one arm of {as_studied(fit, drug.curve).label} "
        f"in its own trial{choice.sized}."
    )


def trial_curves(fit: StoredFit, settings: Settings) -> Panels:
    if not trials_differ(fit):
        return {}
    choice = DoseChoice(fit, settings)
    drug, dose = choice.drug, choice.dose
    end = choice.plot_end(choice.data_end(drug, choice.subgroup), dose)
    traces, key = _drawn(fit, settings, end)
    mean, new = (estimate(each[0], choice.interval) for each in mean_and_new_here(choice))
    marked, y = [*traces, chosen_point(dose, mean.median)], effect_axis(choice.effect, traces)
    measure = choice.effect.measure
    own = "curve" if choice.response.draws.has_trial_curves else "arms"
    return {
        "trials": Panel(
            f"Each trial's own {own}, by dose of {drug.label}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"At {amount(dose, drug.unit)} the {choice.effect.name} in the average trial is "
                f"{words.told(measure, mean)}; in a new trial, "
                f"{words.told(measure, new)}."
            ],
            figure=dose_figure(marked, dose_axis(drug, end), y, 340, shapes=[rule(y=measure.null)]),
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
    found = [arm.contrast for arm in arms]
    effect, measure = choice.effect, choice.effect.measure
    median, lower, upper = effect.values(np.array([(x.median, x.lower, x.upper) for x in found])).T
    rows = Estimates(median, lower, upper, choice.series(choice.drug, median).colour)
    names = [f"{_named(arm.trial)}, dose {dose_text(drug.own(arm.dose))}" for arm in arms]
    ends = " to ".join(dict.fromkeys(map(words.shown(measure), (median.min(), median.max()))))
    plot = forest(
        names,
        [rows],
        effect_title(effect),
        no_effect=measure.null,
        log=effect.is_ratio,
        row_height=17,
    )
    if effect.is_ratio and max(upper.max(), 1) / min(lower.min(), 1) > 30:
        plot["layout"]["xaxis"]["dtick"] = 1  # Powers of ten: others would collide on a phone.
    return Panel(
        title,
        text=[
            f"The median {effect.name} against {choice.control}, each arm in its own trial: "
            f"{ends}{words.suffix(measure)}."
        ],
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
    own = choice.response.draws.contrast(drug.curve, asked, choice.moderators(), positions)
    draws = np.vstack([*mean_and_new_here(choice), choice.effect.values(own)])
    names = [
        "Mean",
        "A new trial",
        *(name + (" *" if dose > top else "") for name, (_, top) in trials.items()),
    ]
    rows = Estimates.of(choice.series(drug, draws, named=False), choice.interval)
    medians, effect = np.asarray(rows.centre)[2:], choice.effect
    measure = effect.measure
    return Panel(
        f"Each trial, for {taking(drug, dose)}",
        warnings=choice.beyond(drug, dose),
        text=[
            f"The trials' median {effect.name}s run from {words.shown(measure)(medians.min())} to "
            f"{words.with_unit(measure)(medians.max())}. * marks a dose beyond that trial's own."
        ],
        figure=forest(
            names,
            [rows],
            f"{effect_title(effect)} against {choice.control}",
            choice.sides,
            measure.null,
            log=effect.is_ratio,
        ),
        draws=lambda: dict(zip(names, draws, strict=True)),
    )
