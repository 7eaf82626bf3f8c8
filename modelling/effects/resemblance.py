"""Whether the trial held patients like this one."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Codes, Floats
from ..disclosure import SMALLEST_COUNT
from ..model.stored_fit import StoredFit
from ..study.spec import Covariate
from ..study.trial import Rows

_FEW_PER_PATIENT = 1 / 2000

type Rarity = tuple[list[str], int | None]
"""Covariates in which few trial patients resembled one patient, and how many did, if stored."""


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


def outside_trial(fit: StoredFit, rows: Rows) -> dict[str, NDArray[np.bool_]]:
    """For each number, which rows lie beyond the trial's 0.5th to 99.5th percentiles."""
    return {
        name: (rows.covariates[name] < seen.low) | (rows.covariates[name] > seen.high)
        for name, seen in fit.summaries.covariates.items()
        if fit.study.covariates[name].is_numeric
    }


def rare_combination(fit: StoredFit, patient: Rows) -> Rarity | None:
    return next(rare_combinations(fit, patient))


def rare_combinations(fit: StoredFit, rows: Rows) -> Iterator[Rarity | None]:
    """For each row in turn; None where the trial held enough patients like it."""
    stored, few = fit.summaries.neighbourhoods, few_patients(fit.summaries.patients)
    covariates, values = fit.study.covariates, rows.covariates

    def place(cuts: dict[str, tuple[float, ...]]) -> dict[str, list[int]]:
        return {name: bands(covariates[name], values[name], cuts[name]).tolist() for name in cuts}

    fine, coarse = place(stored.fine_cuts), place(stored.coarse_cuts)

    def rarity(row: int) -> Rarity | None:
        for name, seen in fit.summaries.covariates.items():
            if seen.rare_levels and values[name][row] in seen.rare_levels:
                return [name], None
        for first, first_band, second, second_band in stored.gaps:
            if fine[first][row] == first_band and fine[second][row] == second_band:
                return [first, second], None
        count = stored.crowds.get(cell_name([each[row] for each in coarse.values()]))
        return (list(coarse), count) if coarse and (count or 0) < few else None

    return map(rarity, range(len(rows)))


def unusual_in(fit: StoredFit, rows: Rows) -> list[str]:
    """For each row, in a few words, how it is unlike the trial's patients; or else nothing."""
    label = fit.study.covariate_label
    reasons: list[list[str]] = [[] for _ in range(len(rows))]
    for name, outside in outside_trial(fit, rows).items():
        seen = fit.summaries.covariates[name]
        for row in np.flatnonzero(outside):
            reasons[row].append(f"{label(name)} outside the usual {seen.low:g} to {seen.high:g}")
    for found, rare in zip(reasons, rare_combinations(fit, rows), strict=True):
        if rare:
            what = " with ".join(map(label, rare[0])) if len(rare[0]) <= 2 else "This combination"
            found.append(f"{what} was rare in the trial")
    return ["; ".join(found) for found in reasons]
