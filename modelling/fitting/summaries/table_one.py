"""Table 1: the patients' characteristics, by arm."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...disclosure import (
    SMALLEST_COUNT,
    coarse_quantiles,
    mean_and_sd,
    rounded,
    stands_out,
    to_step,
)
from ...model.summaries import HIDDEN
from ...study.trial import Trial
from .counts import counts_by

type Row = tuple[str, ...]


def table_one(trial: Trial) -> tuple[Row, ...]:
    arms = np.unique(trial.rows.arm)
    headings = ("Characteristic", *(trial.study.arm_label(trial.arms[arm]) for arm in arms))
    rows = ((label, *(cells[arm] for arm in arms)) for label, cells in _rows(trial))
    return (headings, *rows)


def _rows(trial: Trial) -> Iterator[tuple[str, list[str]]]:
    """Each label, with a cell for every arm."""
    study, arms = trial.study, [trial.take(trial.rows.arm == n) for n in range(len(trial.arms))]
    patients = np.bincount(trial.rows.arm, trial.patients, len(arms))
    yield "Patients", [f"{count:,.0f}" for count in patients]
    if study.groups:
        yield "Trials", [str(len(np.unique(arm.rows.group))) for arm in arms]
    outcomes = (study.outcome, *study.further_outcomes), (trial.events, *trial.further_events)
    for outcome, events in zip(*outcomes, strict=True):
        known = replace(trial, events=events).take(~np.isnan(events))
        counts = counts_by(known, known.rows.arm, len(arms), by_arm=False)
        cells = zip(counts.by_outcome, counts.hidden, strict=True)
        yield outcome.name, [HIDDEN if hide else _share(row[0], row.sum()) for row, hide in cells]
    if study.dose:
        yield f"Dose in {study.dose.unit}, median (99th percentile)", list(map(_doses, arms))
    for name, covariate in study.covariates.items():
        label = study.covariate_label(name)
        if covariate.is_numeric:
            unit = f" in {covariate.unit}" if covariate.unit else ""
            yield (
                f"{label}{unit}, mean (SD)",
                [_numbers(x.rows.covariates[name], x.patients) for x in arms],
            )
            continue
        counts = counts_by(
            trial, trial.rows.covariates[name].astype(np.intp), len(covariate.levels)
        )
        for level, row, hide in zip(covariate.levels, counts.by_arm, counts.hidden, strict=True):
            shares = [HIDDEN] * len(arms) if hide else list(map(_share, row, patients))
            yield f"{label}: {covariate.labels.get(level, level)}", shares


def _share(count: float, among: float) -> str:
    return f"{count:,.0f} ({count / (among or 1):.1%})"


def _doses(arm: Trial) -> str:
    if arm.patients.sum() < SMALLEST_COUNT:
        return HIDDEN
    median, top = coarse_quantiles(arm.rows.doses.sum(axis=1), arm.patients, 0.5, 0.99)
    return f"{median:g} ({top:g})"


def _numbers(values: Floats, patients: Floats) -> str:
    """The mean and standard deviation or, where those would give a patient away, the median."""
    values, patients = values[~np.isnan(values)], patients[~np.isnan(values)]
    if patients.sum() < SMALLEST_COUNT:
        return HIDDEN
    if stands_out(values, patients):
        return f"median {coarse_quantiles(values, patients, 0.5)[0]:,g}"
    mean, sd = mean_and_sd(values, patients)
    return f"{to_step(mean, 10 ** np.floor(np.log10(sd / 2.5))):,g} ({rounded(sd, 2):,g})"
