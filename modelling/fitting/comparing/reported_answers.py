"""A spread of the answers that pages give, each as a row that multiplies the coefficients."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...effects.dose.curves import CurveDraws, patient_in
from ...model.posterior import Posterior
from ...model.summaries import Summaries
from ...study.trial import Rows, Trial
from ..provenance import askable_arms

_POINTS_PER_NUMBER = 5


class Answer(NamedTuple):
    """A linear predictor, or a difference of two."""

    name: str
    row: Floats
    level: tuple[str, int] | None = None
    """The category and level that it is for, if only one."""
    is_effect: bool = False


class _Patient(NamedTuple):
    phrase: str
    values: dict[str, float]
    level: tuple[str, int] | None


def reported_answers(posterior: Posterior, trial: Trial, summaries: Summaries) -> list[Answer]:
    """Risks and odds ratios, for a typical patient and for one who differs in each covariate."""
    study, model, patients = trial.study, posterior.model, list(_patients(trial, summaries))
    values = {x: np.array([each.values[x] for each in patients]) for x in study.covariates}
    rows, words = Rows.of(len(patients), values), model.family.words

    def answers(name: str, design: Floats, is_effect: bool = False) -> list[Answer]:
        each = zip(patients, design, strict=False)
        return [
            Answer(name + patient.phrase, row, patient.level, is_effect) for patient, row in each
        ]

    if summaries.dose:
        largest_trial = np.full(len(rows), np.argmax(summaries.dose.trial_shares))
        undosed = replace(rows, doses=np.zeros((len(rows), len(trial.drugs))), group=largest_trial)
        risks = answers(f"the {words.level} with no drug", model.dense_design(undosed))
        return [*_dose_answers(posterior, summaries), *risks]

    assert study.treatment and study.treatment.compare
    compared = [model.mix(askable_arms(trial).index(arm)) for arm in study.treatment.compare]
    treated, control = (next(iter(mix)) for mix in compared)
    labels = [study.arm_label(arm) for arm in trial.arms]
    baseline, found = model.dense_design(rows.in_arm(control)), []
    for arm in range(len(labels)):
        count = len(rows) if arm == treated else int(arm != control)
        if count:
            design = model.dense_design(rows.take(slice(count)).in_arm(arm)) - baseline[:count]
            found += answers(
                f"the {words.effect} of {labels[arm]} against {labels[control]}", design, True
            )
    return found + answers(f"the {words.level} with {labels[control]}", baseline)


def _patients(trial: Trial, summaries: Summaries) -> Iterator[_Patient]:
    typical = {name: seen.typical for name, seen in summaries.covariates.items()}
    yield _Patient("", typical, None)
    for name, seen in summaries.covariates.items():
        covariate, where = (
            trial.study.covariates[name],
            f" where {trial.study.covariate_label(name)} is ",
        )
        for n, level in enumerate(covariate.levels):
            if n not in seen.rare_levels:
                label = covariate.labels.get(level, level)
                yield _Patient(where + label, typical | {name: n}, (name, n))
        for value in np.linspace(seen.low, seen.high, _POINTS_PER_NUMBER * covariate.is_numeric):
            yield _Patient(f"{where}{float(f'{value:.2g}'):g}", typical | {name: value}, None)


def _dose_answers(posterior: Posterior, summaries: Summaries) -> Iterator[Answer]:
    assert summaries.dose
    draws, exposures = CurveDraws(posterior, summaries.covariates, ()), summaries.dose.exposures
    for drug, exposure in exposures.items():
        doses = np.array([each.dose for each in exposure.studied])
        of_drug = f" of {drug}" if len(exposures) > 1 else ""
        for subgroup in summaries.dose.subgroups:
            among = f" in “{subgroup.label}”" if subgroup.moderator else ""
            design = draws.contrast_design(drug, doses, patient_in(subgroup))
            for dose, row in zip(doses, design, strict=True):
                yield Answer(
                    f"the {posterior.model.family.words.effect} at dose {dose:g}{of_drug}{among}",
                    row,
                    is_effect=True,
                )
