"""Table 1: the patients' characteristics, by arm."""

from collections.abc import Iterator

import numpy as np

from ..model.disclosure import SMALLEST_COUNT, shown
from ..study.trial import Floats, Trial
from .binning import inner_quantiles

_TOO_FEW = f"under {SMALLEST_COUNT}"


def table_one(trial: Trial) -> tuple[tuple[str, ...], ...]:
    arms = np.unique(trial.rows.arm)
    columns = [list(_describe(trial.take(trial.rows.arm == arm))) for arm in arms]
    headings = ("Characteristic", *(trial.study.arm_label(trial.arms[arm]) for arm in arms))
    rows = zip(*columns, strict=True)
    return (headings, *((cells[0][0], *(text for _, text in cells)) for cells in rows))


def _describe(arm: Trial) -> Iterator[tuple[str, str]]:
    study, patients = arm.study, arm.totals.sum()

    def share(count: float, among: float = patients) -> str:
        if among < SMALLEST_COUNT or shown(count) is None:
            return _TOO_FEW
        return f"{count:,.0f} ({count / among:.1%})"

    yield "Patients", f"{patients:,.0f}" if shown(patients) else _TOO_FEW
    if study.groups:
        yield "Trials", str(len(np.unique(arm.rows.group)))
    yield study.outcome.name, share(arm.events.sum())
    for outcome, events in zip(study.further_outcomes, arm.further_events, strict=True):
        yield outcome.name, share(np.nansum(events), np.isfinite(events).sum())
    if study.dose:
        median, top = inner_quantiles(arm.rows.doses.sum(axis=1), arm.totals, 0.5, 0.99)
        text = f"{median:g} ({top:g})" if shown(patients) else _TOO_FEW
        yield f"Dose in {study.dose.unit}, median (99th percentile)", text
    for name, covariate in study.covariates.items():
        label, values = study.covariate_label(name), arm.rows.covariates[name]
        if covariate.is_numeric:
            unit = f" in {covariate.unit}" if covariate.unit else ""
            yield f"{label}{unit}, mean (SD)", _mean_and_sd(values, arm.totals)
        for position, level in enumerate(covariate.levels):
            count = arm.totals[values == position].sum()
            yield f"{label}: {covariate.labels.get(level, level)}", share(count)


def _mean_and_sd(values: Floats, counts: Floats) -> str:
    known = ~np.isnan(values)
    values, counts = values[known], counts[known]
    if counts.sum() < SMALLEST_COUNT:
        return _TOO_FEW
    mean = np.average(values, weights=counts)
    sd = np.sqrt(counts @ (values - mean) ** 2 / (counts.sum() - 1))
    decimals = max(1, 1 - int(np.floor(np.log10(sd or 1))))
    return f"{mean:,.{decimals}f} ({sd:,.{decimals}f})"
