"""Which of the fit's arms each new patient had."""

import numpy as np

from ...arrays import Codes
from ...errors import EffectLensError, unknown
from ...model.stored_fit import StoredFit
from ...study.coding.arms import found_arms
from ...study.coding.cells import named_columns
from ...study.coding.columns import Column, Levels, Reading
from ...study.factorial import find_arms, margins
from ...study.limits import MAX_ARMS
from ...study.names import level_key, quoted
from ...study.spec import Treatment, TreatmentFactor


def arms_had(
    fit: StoredFit, reading: Reading, control: int, arm: str | None, warnings: list[str]
) -> Codes:
    """Positions in the fit's arms. Given one factor alone, they are that factor's margins."""
    treatment, names = fit.study.treatment, fit.record.arms
    assert treatment
    present = [name for name in treatment.names if reading.table.find(name)]
    columns = named_columns(reading, present)
    if arm is not None or not columns:
        if varied := [column.name for column in columns if column.cells.nunique() > 1]:
            reading.problems.append(
                f"column {varied[0]!r} gives each patient's arm, so name no arm for them all"
            )
        chosen = control if arm is None else _find_arm(fit, str(arm))
        said = f"Every patient was taken to have had {fit.study.arm_label(names[chosen])}"
        if arm is None:
            warnings.append(f"{said}, since no column is headed {quoted(treatment.names)}.")
        else:
            reading.notes.append(f"{said}.")
        return np.full(len(reading.table.frame), chosen)
    whole = TreatmentFactor(levels=treatment.levels, labels=treatment.labels)
    factors = [treatment.factors.get(name, whole) for name in present]
    if 1 < len(present) < len(treatment.names):
        reading.problems.append(f"give every factor ({quoted(treatment.names)}), or only one")
    codes = [_levels_had(*each) for each in zip(columns, factors, strict=False)]
    if reading.problems:
        return np.zeros(len(reading.table.frame), np.intp)
    if len(present) < len(treatment.names):
        own = [names.index(x.name) for x in margins(treatment) if x.factor == present[0]]
    else:
        own = [names.index(name) for name in treatment.levels]
    return np.array(own)[np.ravel_multi_index(codes, [len(x.levels) for x in factors])]


def _levels_had(column: Column, factor: TreatmentFactor) -> Codes:
    alone = Treatment(column=column.name, levels=factor.levels, labels=factor.labels)
    found = found_arms(column, alone, MAX_ARMS, *factor.merge)
    if found is None:
        return np.zeros(len(column.cells), np.intp)
    merged = Levels(tuple(factor.merge.get(name, name) for name in found.names), found.codes)
    return column.restrict(merged, factor.levels).codes


def _find_arm(fit: StoredFit, name: str) -> int:
    treatment, arms = fit.study.treatment, fit.record.arms
    assert treatment
    known = {fit.study.arm_label(arm): n for n, arm in enumerate(arms)}
    known |= {arm: n for n, arm in enumerate(arms)}
    wanted = (find_arms(treatment, [name])[0] if treatment.columns else None) or name
    found = {level_key(key): n for key, n in known.items()}.get(level_key(wanted))
    if found is None:
        raise EffectLensError(unknown("arm", name, known))
    return found
