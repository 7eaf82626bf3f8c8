"""Describing a trial's patients without keeping any of them."""

from itertools import combinations, pairwise
from math import ceil

import numpy as np

from ...arrays import Codes
from ...disclosure import SMALLEST_COUNT, coarse_quantiles, held_in, merged_bins, rounded
from ...effects.resemblance import bands, cell_name, few_patients
from ...families.endpoint import Endpoint
from ...model.covariate_terms import standardised
from ...model.group_terms import has_trials, is_of_whole_trials
from ...model.summaries import CovariateSummary, Neighbourhoods, OutcomeCount, Summaries
from ...study.spec import NOT_RECORDED
from ...study.trial import Trial
from .counts import Counts, counts_by, members_of_arms, shown_crude
from .losses import extreme_cases
from .table_one import table_one

_COARSE = (0.1, 0.5, 0.9)
_FINE = (0.03, 0.15, 0.5, 0.85, 0.97)
_PATIENTS_PER_CELL = 10


def describe_sample(trial: Trial, endpoint: Endpoint) -> Summaries:
    arms, family = [trial.study.arm_label(arm) for arm in trial.arms], endpoint.family
    counts = counts_by(trial, family, trial.rows.arm, len(arms), by_arm=False)
    # Crude curves that mix trials would compare unlike patients.
    sets = [] if trial.drugs or has_trials(trial) else members_of_arms(trial)
    by_arm = (trial.response.take(np.isin(trial.rows.arm, each)) for each in sets)
    return Summaries(
        patients=int(trial.patients.sum()),
        by_arm=_by_outcome(trial, endpoint, trial.rows.arm, arms, counts),
        table_one=table_one(trial, endpoint),
        covariates={name: _covariate(trial, endpoint, name) for name in trial.study.covariates},
        neighbourhoods=_neighbourhoods(trial),
        extreme_cases=extreme_cases(trial, family),
        observed=tuple(filter(None, map(family.observed_curve, by_arm))),
    )


def _by_outcome(
    trial: Trial, endpoint: Endpoint, codes: Codes, labels: list[str], counts: Counts
) -> tuple[OutcomeCount, ...]:
    def count(level: int) -> OutcomeCount:
        classes = counts.by_outcome[level]
        if counts.hidden[level]:
            return OutcomeCount(
                label=labels[level], patients=None, events=None, others=None, crude=None
            )
        events, others = classes if len(classes) == 2 else (None, None)
        crude = shown_crude(endpoint, trial.response.take(codes == level))
        return OutcomeCount(
            label=labels[level],
            patients=classes.sum(),
            events=events,
            others=others,
            crude=crude and crude.value,
        )

    return tuple(map(count, np.flatnonzero(counts.by_outcome.any(axis=1)).tolist()))


def _covariate(trial: Trial, endpoint: Endpoint, name: str) -> CovariateSummary:
    covariate, values = trial.study.covariates[name], trial.rows.covariates[name]
    if not covariate.is_numeric:
        counts = counts_by(trial, endpoint.family, values.astype(np.intp), len(covariate.levels))
        patients = counts.by_outcome.sum(axis=1)
        rare = patients < SMALLEST_COUNT
        mix = np.ones(len(patients)) if rare.all() else np.where(rare, 0, patients)
        mix = (mix / mix.sum()).round(1 if counts.hidden.any() else 3) + 1e-3 * (mix > 0)
        moderates = trial.study.dose and name in trial.study.dose.moderators
        return CovariateSummary(
            typical=float(patients.argmax()),
            shares=(mix / mix.sum()).tolist() if moderates else (),
            of_trials=is_of_whole_trials(trial, name),
            rare_levels=np.flatnonzero(rare).tolist(),
            by_outcome=_by_outcome(
                trial,
                endpoint,
                values.astype(np.intp),
                [covariate.labels.get(x, x) for x in covariate.levels],
                counts,
            ),
        )
    known = ~np.isnan(values)
    low, high = _quantiles(trial, name, 0.005, 0.995)
    cuts = outcome_cuts(trial, endpoint, name)
    codes, labels = bands(covariate, values, cuts), band_labels(cuts)
    merged = counts_by(trial, endpoint.family, codes, len(labels) + 1, by_arm=False)
    line = standardised(trial, name)
    return CovariateSummary(
        typical=rounded(np.exp(line.centre), 2) if line.is_logged else line.centre,
        low=low,
        high=high,
        whole_numbers=bool(np.all(held_in(values[known], trial.patients[known]) % 1 == 0)),
        of_trials=is_of_whole_trials(trial, name),
        has_missing=not known.all(),
        by_outcome=_by_outcome(trial, endpoint, codes, [*labels, NOT_RECORDED], merged),
    )


def outcome_cuts(trial: Trial, endpoint: Endpoint, name: str) -> list[float]:
    """A number's eighths, less those that would leave a band with few of either outcome."""
    cuts = _cuts(trial, name, tuple(np.arange(1, 8) / 8))
    codes = bands(trial.study.covariates[name], trial.rows.covariates[name], cuts)
    runs = merged_bins(counts_by(trial, endpoint.family, codes, len(cuts) + 2).by_outcome[:-1])
    return [cut for cut, ends in zip(cuts, np.diff(runs), strict=True) if ends]


def band_labels(cuts: list[float]) -> list[str]:
    inner = [f"over {low:g} to {high:g}" for low, high in pairwise(cuts)]
    return [f"up to {cuts[0]:g}", *inner, f"over {cuts[-1]:g}"] if cuts else ["any"]


def _quantiles(trial: Trial, name: str, *levels: float) -> list[float]:
    values = trial.rows.covariates[name]
    values, patients = values[~np.isnan(values)], trial.patients[~np.isnan(values)]
    if trial.study.covariates[name].transform == "log":
        return [rounded(np.exp(x), 2) for x in coarse_quantiles(np.log(values), patients, *levels)]
    return coarse_quantiles(values, patients, *levels)


def _cuts(trial: Trial, name: str, levels: tuple[float, ...]) -> tuple[float, ...]:
    if not trial.study.covariates[name].is_numeric:
        return ()
    return tuple(sorted(set(_quantiles(trial, name, *levels))))


def _neighbourhoods(trial: Trial) -> Neighbourhoods:
    """Cells of as many covariates as the trial can fill, and gaps in every pair of them."""
    covariates, patients = trial.study.covariates, trial.patients.sum()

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
        sizes = np.bincount(np.ravel_multi_index(coarse, shape), trial.patients)
        # No page needs a larger count, and exact ones would give away the rest by subtraction.
        sizes = np.minimum(sizes, ceil(few_patients(patients)))
        for cell in np.flatnonzero(sizes >= SMALLEST_COUNT):
            crowds[cell_name(np.array(np.unravel_index(cell, shape)).tolist())] = int(sizes[cell])

    fine_cuts = {name: _cuts(trial, name, _FINE) for name in covariates}
    gaps = []
    for (first, rows), (second, columns) in combinations(banded(fine_cuts).items(), 2):
        height, width = int(rows.max()) + 1, int(columns.max()) + 1
        table = np.bincount(rows * width + columns, trial.patients, height * width).reshape(
            -1, width
        )
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / patients
        sparse = (table < SMALLEST_COUNT) & (expected >= np.maximum(SMALLEST_COUNT, 4 * table))
        gaps += [(first, row, second, column) for row, column in np.argwhere(sparse).tolist()]
    return Neighbourhoods(
        coarse_cuts=coarse_cuts, crowds=crowds, fine_cuts=fine_cuts, gaps=tuple(gaps)
    )
