"""Coding who took how much of what."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Codes, Floats, Mask
from ...errors import unknown
from ..limits import MAX_DRUGS
from ..names import natural, quoted
from ..spec import Dose, Study, Treatment
from .arms import plain_control, read_arms, resolve, resolve_labels
from .columns import Column, Levels, Reading
from .groups import linked

NO_DOSE, ONE_DRUG = "no dose", "drug"

_MOST_FIXED_DOSES = 12
_LEAST_ARM_SIZE = 5


@dataclass(frozen=True)
class Dosing:
    study: Study
    arms: Levels
    drugs: tuple[str, ...]
    doses: Floats

    def among(self, rows: Mask) -> Dosing:
        """These rows, without the drugs and combinations that none of them took."""
        assert self.study.dose
        taken = self.doses[rows].any(axis=0)
        drugs = tuple(drug for drug, kept in zip(self.drugs, taken, strict=True) if kept)
        arms, control = self.arms.among(rows), self.arms.names[0]
        combinations = [name for name in arms.names if name not in (control, *self.drugs)]
        arms = arms.ordered((control, *drugs, *combinations))
        dose, treatment = self.study.dose, self.study.treatment
        dose = dose.model_copy(
            update={
                "equivalents": {k: v for k, v in dose.equivalents.items() if k in drugs},
                "pool_across_trials": tuple(k for k in dose.pool_across_trials if k in drugs),
            }
        )
        if treatment and dose.column:
            levels = arms.names if treatment.reference else drugs
            treatment = treatment.model_copy(update={"levels": levels})
        study = self.study.model_copy(update={"dose": dose, "treatment": treatment})
        codes = np.maximum(arms.codes, 0)  # a dropped drug's rows had none of it
        return Dosing(study, Levels(arms.names, codes), drugs, self.doses[rows][:, taken])

    def trial_arms(self, groups: Codes, patients: Floats) -> Codes:
        """Each row's position among the randomised arms of its trial.

        An arm is a drug at a fixed dose. Where doses are patients' own, the drug is one arm.
        A drug that is the same in every trial counts as part of the control arm.
        """
        assert self.study.dose
        varies = [drug not in self.study.dose.pool_across_trials for drug in self.drugs]
        doses = self.doses * varies
        drugs = np.where(doses.any(axis=1), self.arms.codes, 0)
        rows = pd.DataFrame({"trial": groups, "drug": drugs, "patients": patients})
        rows["dose"] = pd.DataFrame(doses).groupby(list(range(len(varies)))).ngroup()
        by_drug = rows.groupby(["trial", "drug"])
        count = by_drug["dose"].transform("nunique")
        is_fixed = (count <= _MOST_FIXED_DOSES) & (
            by_drug["patients"].transform("sum") >= _LEAST_ARM_SIZE * count
        )
        rows["dose"] *= is_fixed & (not self.study.dose.cumulative)
        arms = rows.groupby(["trial", "drug", "dose"]).ngroup()
        return (arms - arms.groupby(groups).transform("min")).to_numpy(np.intp)


def code_doses(reading: Reading, study: Study, dose: Dose) -> Dosing | None:
    """Doses on the equivalent scale, or None if a problem prevents it."""
    names = {ONE_DRUG: dose.column} if dose.column else dose.columns
    drugs = tuple(natural(names))
    columns = [column for drug in drugs if (column := reading.column(names[drug]))]
    treatment = study.treatment
    arm_column = reading.column(treatment.names[0]) if treatment else None
    assigned = None
    if treatment and arm_column:
        named = (*dose.equivalents, *dose.pool_across_trials)
        assigned = read_arms(arm_column, treatment, MAX_DRUGS + 1, *named)
    undosed = _on_control(treatment, assigned) if treatment and assigned else False
    amounts = [_amounts(column, undosed) for column in columns]
    if len(drugs) > MAX_DRUGS:
        reading.problems.append(f"dose.columns: {len(drugs)} drugs; the limit is {MAX_DRUGS}")
        return None
    if len(columns) < len(drugs) or (treatment and assigned is None):
        return None
    doses = np.column_stack(amounts)

    control = NO_DOSE
    if treatment and arm_column and assigned:
        treatment = _with_reference(arm_column, treatment, assigned, doses)
        control = treatment.reference or NO_DOSE
        if control in assigned.names:
            on_control = assigned.codes == assigned.names.index(control)
            for column, amount in zip(columns, amounts, strict=True):
                column.complain(f"the reference {control!r} has a dose", on_control & (amount > 0))
    if assigned and dose.column:
        drugs = tuple(natural(name for name in assigned.names if name != control))
        if len(drugs) > MAX_DRUGS:
            reading.problems.append(f"{len(drugs)} drugs; the limit is {MAX_DRUGS}")
        arms = assigned.ordered((control, *drugs))
        doses = np.where(arms.codes[:, None] == np.arange(1, len(drugs) + 1), doses, 0.0)
    else:
        arms = _arms_taken(control, drugs, doses > 0)
    for drug, amount in zip(drugs, doses.T, strict=True):
        if not amount.any():
            reading.problems.append(f"nobody has a dose of {drug!r} above 0")

    equivalents = {
        resolve(reading, "dose.equivalents", drug, drugs): factor
        for drug, factor in dose.equivalents.items()
    }
    pooled = [
        resolve(reading, "dose.pool_across_trials", d, drugs) for d in dose.pool_across_trials
    ]
    dose = dose.model_copy(update={"equivalents": equivalents, "pool_across_trials": tuple(pooled)})
    study = study.model_copy(update={"dose": dose, "treatment": treatment})
    return Dosing(study, arms, drugs, doses * [equivalents.get(drug, 1.0) for drug in drugs] + 0.0)


def single_exposure_groups(groups: Levels, doses: Floats, rows: Mask) -> list[int]:
    """The groups in which all of `rows` had the same doses, and so compare nothing."""
    group, doses = groups.codes[rows], doses[rows]
    example = np.zeros((len(groups.names), doses.shape[1]))
    example[group] = doses
    varied = group[(doses != example[group]).any(axis=1)]
    return [int(code) for code in np.setdiff1d(group, varied)]


def unconnected_drugs(groups: Codes, doses: Floats) -> Mask:
    """The drugs that no chain of trials compares with taking none, if any row took none."""
    taken = doses > 0
    reached = np.isin(groups, groups[~taken.any(axis=1)])
    if not reached.any():
        return np.zeros(doses.shape[1], bool)
    return np.asarray(taken.any(axis=0) & ~linked(groups, taken, reached))


def _on_control(treatment: Treatment, arms: Levels) -> Mask | bool:
    control = treatment.reference or plain_control(arms.names)
    return arms.codes == arms.names.index(control) if control in arms.names else False


def _amounts(column: Column, undosed: Mask | bool) -> Floats:
    """The doses. On the rows of the control arm, a blank is none."""
    amounts = column.numbers(required=np.logical_not(undosed))
    amounts[np.isnan(amounts) & undosed] = 0
    column.complain("a dose is negative", amounts < 0, quote=True)
    return amounts


def _with_reference(column: Column, treatment: Treatment, arms: Levels, doses: Floats) -> Treatment:
    dosed = set(arms.codes[doses.any(axis=1)].tolist())
    undosed = tuple(name for code, name in enumerate(arms.names) if code not in dosed)
    reference = treatment.reference
    if reference is None:
        reference = undosed[0] if len(undosed) == 1 else plain_control(arms.names)
        if reference is None and undosed:
            column.complain(f"{quoted(undosed)} have no dose; give the controls one name")
    elif reference not in arms.names and undosed:
        column.complain(unknown("reference", reference, arms.names))
        reference = undosed[0]
    if reference not in arms.names:
        column.reading.notes.append("No arm is a placebo: dose 0 is reached only by the curve.")
    if treatment.compare:
        column.reading.problems.append("treatment.compare belongs to studies without [dose]")
    labels = resolve_labels(column, "treatment.labels", treatment.labels, arms.names)
    return treatment.model_copy(update={"reference": reference, "labels": labels})


def _arms_taken(control: str, drugs: tuple[str, ...], taken: Mask) -> Levels:
    patterns, codes = np.unique(taken, axis=0, return_inverse=True)
    names = [" + ".join(np.array(drugs)[pattern]) or control for pattern in patterns]
    combinations = natural(set(names) - {control, *drugs})
    return Levels(tuple(names), codes.ravel()).ordered((control, *drugs, *combinations))
