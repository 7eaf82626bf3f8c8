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
from ...families.binary import Binary
from ...families.endpoint import Endpoint
from ...model.summaries import HIDDEN
from ...study.trial import Trial
from .counts import counts_by, shown_crude

type Row = tuple[str, ...]


def table_one(trial: Trial, endpoint: Endpoint) -> tuple[Row, ...]:
    arms = np.unique(trial.rows.arm)
    headings = ("Characteristic", *(trial.study.arm_label(trial.arms[arm]) for arm in arms))
    rows = ((label, *(cells[arm] for arm in arms)) for label, cells in _rows(trial, endpoint))
    return (headings, *rows)


def _rows(trial: Trial, endpoint: Endpoint) -> Iterator[tuple[str, list[str]]]:
    """Each label, with a cell for every arm."""
    study, arms = trial.study, [trial.take(trial.rows.arm == n) for n in range(len(trial.arms))]
    patients = np.bincount(trial.rows.arm, trial.patients, len(arms))
    if study.outcome.counts_patients:
        yield "Patients", [f"{count:,.0f}" for count in patients]
    if study.groups:
        yield (
            f"{study.group_word.capitalize()}s",
            [str(len(np.unique(arm.rows.group))) for arm in arms],
        )
    yield from _outcome_rows(trial, endpoint)
    for outcome, response in zip(study.further_outcomes, trial.further, strict=True):
        known = replace(trial, response=response).take(~np.isnan(response.value))
        yield from _outcome_rows(known, Endpoint.of(Binary(), outcome))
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
            trial,
            endpoint.family,
            trial.rows.covariates[name].astype(np.intp),
            len(covariate.levels),
        )
        for level, row, hide in zip(covariate.levels, counts.by_arm, counts.hidden, strict=True):
            shares = [HIDDEN] * len(arms) if hide else list(map(_share, row, patients, strict=True))
            yield f"{label}: {covariate.labels.get(level, level)}", shares


def _outcome_rows(trial: Trial, endpoint: Endpoint) -> Iterator[tuple[str, list[str]]]:
    """Those with the event, where patients can be counted; and the crude level, unless that is their share."""
    family, name, measure = endpoint.family, endpoint.outcome.name, endpoint.measures.control
    counts = counts_by(trial, family, trial.rows.arm, len(trial.arms), by_arm=False)
    if endpoint.is_event:
        cells = zip(counts.by_outcome, counts.hidden, strict=True)
        label = f"{name} {endpoint.phrase if family.has_plain_events else 'at any time'}".strip()
        yield label, [HIDDEN if hide else _share(row[0], row.sum()) for row, hide in cells]
    if not family.has_plain_events:
        own = (trial.response.take(trial.rows.arm == n) for n in range(len(trial.arms)))
        found = (
            None if hide else shown_crude(endpoint, x)
            for x, hide in zip(own, counts.hidden, strict=True)
        )
        decimals, when = (1, f" {endpoint.phrase}") if endpoint.is_event else (measure.decimals, "")
        yield (
            f"{name}, crude {measure.name.lower()}{when}"
            + (f" ({measure.unit})" if measure.unit else ""),
            [f"{measure.factor * x.value:,.{decimals}f}" if x else HIDDEN for x in found],
        )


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
