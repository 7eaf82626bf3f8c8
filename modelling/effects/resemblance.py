"""Whether the trial held patients like this one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..model.disclosure import SMALLEST_COUNT
from ..model.fitted import Fitted
from ..study.spec import Covariate
from ..study.trial import Codes, Floats, Rows

_FEW_PER_PATIENT = 1 / 2000


def bands(covariate: Covariate, values: Floats, cuts: Sequence[float]) -> Codes:
    """A level is its own band; a missing number has the band after the last."""
    if not covariate.is_numeric:
        return values.astype(np.intp)
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


def few_patients(among: float) -> float:
    """A cell with fewer patients than this is thinly filled."""
    return max(SMALLEST_COUNT, among * _FEW_PER_PATIENT)


def cell_name(cell: Sequence[int]) -> str:
    return ",".join(map(str, cell))


def outside_trial(fit: Fitted, rows: Rows) -> dict[str, NDArray[np.bool_]]:
    """For each number, which rows lie beyond the trial's 0.5th to 99.5th percentiles."""
    return {
        name: (rows.covariates[name] < seen.low) | (rows.covariates[name] > seen.high)
        for name, seen in fit.summaries.covariates.items()
        if fit.study.covariates[name].is_numeric
    }


def rare_combination(fit: Fitted, patient: Rows) -> tuple[list[str], int | None] | None:
    """Covariates in which few trial patients resembled this one, and how many did, if stored."""
    stored = fit.summaries.neighbourhoods
    for name, seen in fit.summaries.covariates.items():
        if patient.covariates[name][0] in seen.rare_levels:
            return [name], None

    def place(cuts: dict[str, tuple[float, ...]]) -> dict[str, int]:
        covariates, values = fit.study.covariates, patient.covariates
        return {name: int(bands(covariates[name], values[name], cuts[name])[0]) for name in cuts}

    fine, coarse = place(stored.fine_cuts), place(stored.coarse_cuts)
    for first, first_band, second, second_band in stored.gaps:
        if (fine[first], fine[second]) == (first_band, second_band):
            return [first, second], None
    count = stored.crowds.get(cell_name(list(coarse.values())))
    few = few_patients(fit.summaries.patients)
    return (list(coarse), count) if coarse and (count or 0) < few else None
