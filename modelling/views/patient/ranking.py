"""Every arm for one patient, in order, with each one's chance of being best."""

import numpy as np

from ...effects.contrasts import arm_sets
from ...effects.estimates import estimate
from ...effects.trials import in_trial
from ...figures.intervals import Estimates, forest
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from .choice import PatientChoice


def all_arms(fit: StoredFit, settings: Settings) -> Panels:
    """Among the arms that the chosen two can be compared with; in a factorial trial of two by two, the combinations."""
    choice = PatientChoice(fit, settings)
    comparison, endpoint = choice.comparison, choice.comparison.endpoint
    sets = arm_sets(fit)
    arms = next(each for each in sets if comparison.pair[0] in each)
    arms = arms if len(arms) > 2 else sets[-1]
    if len(arms) < 3:
        return {}
    posterior, level = fit.posterior(choice.settings["model"]), comparison.measures.control
    *predictors, control = in_trial(
        posterior, choice.rows, [*arms, comparison.pair[1]], choice.trial
    )
    shift = (
        0.0
        if choice.own_level is None
        else endpoint.family.shift_to(control, choice.own_level, endpoint.at)
    )
    levels = np.concatenate(
        [endpoint.level(each._replace(eta=each.eta + shift)) for each in predictors]
    )
    badness = levels if fit.study.outcome.harmful else -levels
    best = np.bincount(badness.argmin(axis=0), None, len(arms)) / levels.shape[1]
    found = [estimate(row, choice.interval) for row in levels]
    order = sorted(
        range(len(arms)), key=lambda n: found[n].median, reverse=not fit.study.outcome.harmful
    )
    names = [fit.study.arm_label(fit.record.arms[arms[n]]) for n in order]
    rows = [
        (name, words.with_interval(found[n], words.shown(level)), words.chance(best[n]))
        for name, n in zip(names, order, strict=True)
    ]
    left_out = fit.record.unconnected
    notes = [
        f"Best first, on this outcome alone: medians, with {words.interval_name(choice.interval)}s. They can overlap "
        "though one arm is clearly better, since all share the doubt about the baseline.",
        *(
            [
                f"No chain of trials links {words.listed(left_out)} to these, so there is no estimate."
            ]
            if left_out
            else []
        ),
    ]
    panel = Panel(
        "Every option" + (" for this patient" if fit.study.covariates else ""),
        endpoint.heading,
        text=[f"First is {names[0]}, whose chance of being best is {rows[0][2]}."],
        figure=forest(
            names,
            [Estimates.listed([found[n] for n in order], level.factor)],
            words.titled(level, fit.study.outcome.name),
            is_held=True,
        ),
        table=[("Arm", words.titled(level), "Chance of being best"), *rows],
        notes=notes,
        draws=lambda: dict(zip(names, levels[order], strict=True)),
    )
    return {"all_arms": panel}
