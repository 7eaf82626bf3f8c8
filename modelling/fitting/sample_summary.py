"""Describing a trial's patients without keeping any of them."""

from itertools import combinations, pairwise

import numpy as np

from ..effects.resemblance import bands, cell_name
from ..model.disclosure import SMALLEST_COUNT, merged_bins, shown
from ..model.summaries import CovariateSummary, Neighbourhoods, OutcomeCount, Summaries
from ..study.spec import NOT_RECORDED
from ..study.trial import Codes, Floats, Trial
from .binning import inner_quantiles
from .table_one import table_one

_COARSE = (0.1, 0.5, 0.9)
_FINE = (0.03, 0.15, 0.5, 0.85, 0.97)
_PATIENTS_PER_CELL = 10


def describe_sample(trial: Trial) -> Summaries:
    arms = [trial.study.arm_label(arm) for arm in trial.arms]
    return Summaries(
        patients=int(trial.totals.sum()),
        by_arm=_counts(arms, _by_outcome(trial, trial.rows.arm, len(arms))),
        table_one=table_one(trial),
        covariates={name: _covariate(trial, name) for name in trial.study.covariates},
        neighbourhoods=_neighbourhoods(trial),
    )


def _by_outcome(trial: Trial, codes: Codes, size: int) -> Floats:
    outcomes = trial.events, trial.totals - trial.events
    return np.column_stack([np.bincount(codes, counts, size) for counts in outcomes])


def _counts(labels: list[str], counts: Floats) -> tuple[OutcomeCount, ...]:
    return tuple(
        OutcomeCount(label=label, events=shown(events), others=shown(others))
        for label, (events, others) in zip(labels, counts, strict=True)
        if events + others
    )


def _covariate(trial: Trial, name: str) -> CovariateSummary:
    covariate, values = trial.study.covariates[name], trial.rows.covariates[name]
    if not covariate.is_numeric:
        counts = _by_outcome(trial, values.astype(np.intp), len(covariate.levels))
        patients = counts.sum(axis=1)
        rare = patients < SMALLEST_COUNT
        mix = np.ones(len(patients)) if rare.all() else np.where(rare, 0, patients)
        moderates = trial.study.dose and name in trial.study.dose.moderators
        return CovariateSummary(
            typical=float(patients.argmax()),
            shares=(mix / mix.sum()).tolist() if moderates else (),
            rare_levels=np.flatnonzero(rare).tolist(),
            by_outcome=_counts([covariate.labels.get(x, x) for x in covariate.levels], counts),
        )
    known = ~np.isnan(values)
    low, high = inner_quantiles(values[known], trial.totals[known], 0.005, 0.995)
    cuts = _cuts(trial, name, tuple(np.arange(1, 8) / 8))
    counts = _by_outcome(trial, bands(covariate, values, cuts), len(cuts) + 2)
    runs = merged_bins(counts[:-1])
    edges = [f"{cut:g}" for cut, ends in zip(cuts, np.diff(runs), strict=True) if ends]
    labels = [f"over {a} to {b}" for a, b in pairwise(edges)]
    labels = [f"up to {edges[0]}", *labels, f"over {edges[-1]}"] if edges else ["any"]
    merged = np.vstack([np.eye(len(labels))[runs].T @ counts[:-1], counts[-1]])
    return CovariateSummary(
        typical=float(np.average(values[known], weights=trial.totals[known])),
        low=low,
        high=high,
        whole_numbers=bool(np.all(values[known] % 1 == 0)),
        has_missing=not known.all(),
        by_outcome=_counts([*labels, NOT_RECORDED], merged),
    )


def _cuts(trial: Trial, name: str, levels: tuple[float, ...]) -> tuple[float, ...]:
    if not trial.study.covariates[name].is_numeric:
        return ()
    values = trial.rows.covariates[name]
    known = ~np.isnan(values)
    return tuple(sorted(set(inner_quantiles(values[known], trial.totals[known], *levels))))


def _neighbourhoods(trial: Trial) -> Neighbourhoods:
    """Cells of as many covariates as the trial can fill, and gaps in every pair of them."""
    covariates, patients = trial.study.covariates, trial.totals.sum()

    def banded(cuts: dict[str, tuple[float, ...]]) -> dict[str, Codes]:
        return {x: bands(covariates[x], trial.rows.covariates[x], cuts[x]) for x in cuts}

    coarse_cuts: dict[str, tuple[float, ...]] = {}
    cells = 1
    for name, covariate in covariates.items():
        cuts = _cuts(trial, name, _COARSE)
        size = len(covariate.levels) or len(cuts) + 1
        if cells * size * _PATIENTS_PER_CELL <= patients:
            coarse_cuts[name], cells = cuts, cells * size
    crowds = {}
    if coarse := list(banded(coarse_cuts).values()):
        shape = [int(codes.max()) + 1 for codes in coarse]
        sizes = np.bincount(np.ravel_multi_index(coarse, shape), trial.totals)
        for cell in np.flatnonzero(sizes >= SMALLEST_COUNT):
            crowds[cell_name(np.array(np.unravel_index(cell, shape)).tolist())] = int(sizes[cell])

    fine_cuts = {name: _cuts(trial, name, _FINE) for name in covariates}
    gaps = []
    for (first, rows), (second, columns) in combinations(banded(fine_cuts).items(), 2):
        height, width = int(rows.max()) + 1, int(columns.max()) + 1
        table = np.bincount(rows * width + columns, trial.totals, height * width).reshape(-1, width)
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / patients
        sparse = (table < SMALLEST_COUNT) & (expected >= np.maximum(SMALLEST_COUNT, 4 * table))
        gaps += [(first, row, second, column) for row, column in np.argwhere(sparse).tolist()]
    return Neighbourhoods(
        coarse_cuts=coarse_cuts, crowds=crowds, fine_cuts=fine_cuts, gaps=tuple(gaps)
    )
