"""Each dose's difference from dose 0, averaged over the sample with every patient in their own trial."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...effects.averaging import stand_ins
from ...effects.dose.curves import CurveDraws
from ...families.base import Predictor
from ...model.summaries import DoseSummary
from ...study.trial import Trial
from ..kernels.lookup import collapse, distinct

# Every stand-in is worked out at every dose, so they are fewer than for one average. What that
# misses is nearly the same at each dose, and cancels in a difference.
_BAND = 0.8
_EXACT_UP_TO = 200
_LARGEST = 1e30
"""Far beyond the data a rate may outgrow what a fit file can hold."""


def averaged_differences(draws: CurveDraws, trial: Trial, summary: DoseSummary) -> Floats:
    """Curves by subgroups by `summary.ats` by mesh doses by draws."""
    assert trial.study.dose
    posterior, moderators = draws.posterior, trial.study.dose.moderators
    family, ats = posterior.model.family, np.array(summary.ats)
    doses = len(next(iter(summary.exposures.values())).mesh)
    shape = len(summary.exposures), len(ats), doses, posterior.diagnostics.draws
    sums, sizes = np.zeros((len(summary.subgroups), *shape)), np.zeros(len(summary.subgroups))
    no_dose, no_arm = np.zeros_like(trial.rows.doses), np.full(len(trial.rows), -1)
    undosed = replace(trial, rows=replace(trial.rows, doses=no_dose, trial_arm=no_arm))
    # A dose moves all the patients in one cell alike.
    columns = [trial.rows.covariates[name] for name in moderators]
    columns += [trial.rows.group.astype(float)] if draws.has_trial_curves else []
    cells, examples = distinct(len(trial.rows), columns)
    for cell, example in enumerate(examples):
        members, _ = collapse(posterior.model, undosed.take(cells == cell))
        group = int(trial.rows.group[example])
        patient = {name: float(trial.rows.covariates[name][example]) for name in moderators}
        changes = [_change(draws, summary, trial, x, group, patient) for x in summary.exposures]
        total, exact = np.zeros(shape), _EXACT_UP_TO // len(examples)
        for weights, some in stand_ins(posterior, members.rows, members.patients, _BAND, exact):
            for own, change in zip(total, changes, strict=True):
                for dose in range(doses):
                    own[:, dose] += weights @ family.levels(some.moved(change.row(dose)), ats)
        for n, subgroup in enumerate(summary.subgroups):
            if subgroup.moderator is None or patient[subgroup.moderator] == subgroup.level:
                sums[n] += total
                sizes[n] += members.patients.sum()
    sums -= sums[:, :, :, :1].copy()
    sums /= sizes[:, None, None, None, None]
    return np.clip(sums, -_LARGEST, _LARGEST, out=sums).swapaxes(0, 1)


def _change(
    draws: CurveDraws,
    summary: DoseSummary,
    trial: Trial,
    drug: str,
    group: int,
    patient: dict[str, float],
) -> Predictor:
    """What each dose of the mesh does to these patients, in their own trial."""
    assert trial.study.dose
    exposure = summary.exposures[drug]
    change = draws.change(drug, np.array(exposure.mesh), patient, group)
    untested = trial.groups[group] not in exposure.largest_by_trial
    if untested and draws.has_trial_curves and trial.study.dose.between_trials == "shared":
        # The data say nothing of such a trial's departure, so it was not sampled: draw it now.
        return change.shifted(draws.new_trial_departure(drug, np.array(exposure.mesh), group + 1))
    return change
