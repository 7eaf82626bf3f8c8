"""Each arm's modelled effect in its own trial, where arms depart from the curve one by one."""

from dataclasses import replace

import numpy as np

from ...defaults import DOSE_INTERVAL
from ...disclosure import SMALLEST_COUNT, coarse_dose, held_in
from ...effects.dose.curves import CurveDraws
from ...effects.estimates import estimate
from ...model.summaries import Subgroup, TrialArm
from ...study.trial import Trial
from ..kernels.lookup import distinct


def trial_arms(draws: CurveDraws, trial: Trial) -> tuple[TrialArm, ...]:
    """Each arm of one drug against its trial's control arm or, with none, against the mean's dose 0."""
    if draws.tau is None:
        return ()
    rows, model = trial.rows, draws.posterior.model
    assert draws.varying
    number = model.terms.index(draws.varying)
    cells, examples = distinct(len(rows), [rows.group, rows.trial_arm, rows.arm])
    # A pooled intercept is the same in both arms, and cancels.
    own = rows.take(examples)
    has_control = np.isin(own.group, rows.group[~rows.doses.any(axis=1)])
    control = replace(own, trial_arm=np.where(has_control, 0, -1))
    departures = []
    for each in (own, control):
        values, positions = model.entries(each, [number])
        departures.append(np.einsum("rc,rcd->rd", values, draws.posterior.coefficients[positions]))
    arms = []
    for cell in np.lexsort((own.trial_arm, own.group)):
        members = trial.take(cells == cell)
        taken = {name: curve.dose(members.rows) for name, curve in draws.curves.items()}
        taken = {name: doses for name, doses in taken.items() if doses.any()}
        if len(taken) != 1 or members.patients.sum() < SMALLEST_COUNT:
            continue
        ((name, doses),) = taken.items()
        usual = float(np.average(held_in(doses, members.patients), weights=members.patients))
        dose = coarse_dose(usual, doses, members.patients)
        mean = draws.plotted_contrast(name, (dose,), Subgroup(label="all"))[0]
        arms.append(
            TrialArm(
                trial=trial.groups[own.group[cell]],
                curve=name,
                dose=dose,
                patients=int(members.patients.sum()),
                contrast=estimate(mean + departures[0][cell] - departures[1][cell], DOSE_INTERVAL),
            )
        )
    return tuple(arms)
