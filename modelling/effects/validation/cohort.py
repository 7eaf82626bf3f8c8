"""Reading new patients with their outcomes, coded as the fit's own study says."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...arrays import Codes
from ...errors import EffectLensError
from ...model.stored_fit import StoredFit
from ...study.checks.identities import chosen_patients
from ...study.coding.cells import named_columns
from ...study.coding.columns import Reading
from ...study.coding.frequencies import read_frequencies
from ...study.coding.groups import code_groups
from ...study.coding.outcomes.registry import code_outcome
from ...study.coding.patients import code_patients, headings
from ...study.coding.selecting import filled_down, selected
from ...study.limits import MAX_OUTCOME_LEVELS, MAX_ROWS
from ...study.names import match, quoted, some_patients
from ...study.reading.opening import read_table
from ...study.reading.table import Table
from ...study.response import Response
from ...study.spec import Outcome, Study
from ...study.trial import Rows
from ..limits import allowed_range
from ..resemblance import outside_trial
from .arms_had import arms_had

_STRAY_SHARE = 0.02
"""More values than this beyond what may be scored point to another unit, and not to slips."""
_UNUSUAL_SHARE = 0.05


@dataclass(frozen=True)
class Cohort:
    """A row for each patient."""

    rows: Rows
    """With the arm or margin that each had."""
    response: Response
    strata: Codes
    """The trials or centres, each of which may have had its own allocation."""
    source: str
    notes: list[str]
    warnings: list[str]


def read_cohort(
    fit: StoredFit, patients: Path | str | pd.DataFrame, control: int, arm: str | None
) -> Cohort:
    """Patients whose data names no arm are taken to have had `arm`, or else the `control`."""
    accepted = [heading for each in headings(fit.study).values() for heading in each]
    table = read_table(patients, expect=[*accepted, *fit.study.columns])
    reading, warnings = Reading(table, notes=list(table.notes)), list[str]()
    study = _as_it_applies(fit.study, table, warnings)
    reading = chosen_patients(filled_down(reading, study) if study.groups else reading, study)
    _, response = code_outcome(reading, _with_competing_seen(reading, study.outcome, warnings))
    if study.outcome.frequency:
        response = response.weighted(read_frequencies(reading, study.outcome.frequency))
    if study.outcome.is_aggregate and not fit.family.adds_up:
        reading.problems.append(
            "its rows sum up arms. Give a row for each patient, without "
            + quoted(filter(None, (study.outcome.total, study.outcome.se, study.outcome.sd)))
        )
    keep = ~np.isnan(response.value) & (response.patients != 0)
    if lost := np.nansum(response.patients[~keep]):
        said = f"Left out for a missing outcome: {some_patients(lost)}."
        is_many = lost > _UNUSUAL_SHARE * np.nansum(response.patients)
        (warnings if is_many else reading.notes).append(said)
    if not keep.any():
        reading.problems.append(f"column {study.outcome.column!r}: no row has an outcome")
        _finish(reading)
    reading = reading.among(keep)
    arms = arms_had(fit, reading, control, arm, warnings)
    groups = code_groups(reading, study.groups)
    _finish(reading)
    assert groups
    rows = _covariates(fit, reading, warnings).in_arm(arms)
    origin, response = _by_patient(response.take(keep), table.source)
    if len(origin) == fit.summaries.patients:
        warnings.append(
            "There are exactly as many patients as the fit was made from. If they are the same "
            "ones, this is no test of it."
        )
    notes = list(dict.fromkeys(reading.notes))
    return Cohort(rows.take(origin), response, groups.codes[origin], table.source, notes, warnings)


def _finish(reading: Reading) -> None:
    """The readers may advise a change to the study, which a finished fit cannot take."""
    try:
        reading.finish()
    except EffectLensError as error:
        advice = "The study's keys are fixed in the fit, so code the data as the trial's was."
        raise EffectLensError(f"{error}\n{advice}") from None


def _as_it_applies(study: Study, table: Table, warnings: list[str]) -> Study:
    """Without the keys that only laid out or chose the trial's own rows, where these lack them."""
    outcome, where = study.outcome, {}
    if not any(table.find(name) for name in (outcome.total, outcome.se, outcome.sd) if name):
        outcome = outcome.model_copy(update=dict.fromkeys(("total", "se", "sd", "percent")))
    if not table.find(outcome.frequency or ""):
        outcome = outcome.model_copy(update={"frequency": None})
    for name, wanted in study.where.items():
        values = (wanted,) if isinstance(wanted, str) else wanted
        if met := tuple(x for x in values if table.find(name) and _has_rows(table, name, x)):
            where[name] = met
        elif table.find(name):
            warnings.append(
                f"The fit was made from rows whose {name!r} is {quoted(values)}. None of these is, "
                "and all were used."
            )
    has_groups = study.groups and all(map(table.find, study.groups.names))
    kept = {"outcome": outcome, "where": where, "groups": study.groups if has_groups else None}
    has_id = not study.id or table.find(study.id)
    return study.model_copy(update=kept | {"id": study.id if has_id else None})


def _has_rows(table: Table, name: str, value: str) -> bool:
    try:
        selected(Reading(table), {name: value})
    except EffectLensError:
        return False
    return True


def _with_competing_seen(reading: Reading, outcome: Outcome, warnings: list[str]) -> Outcome:
    """A competing event that the trial had need not occur among these patients."""
    for column in named_columns(
        Reading(reading.table), [outcome.column] if outcome.competing else []
    ):
        if levels := column.levels(MAX_OUTCOME_LEVELS, outcome.competing):
            seen = tuple(name for name in outcome.competing if match(name, levels.names))
            if unseen := [name for name in outcome.competing if name not in seen]:
                warnings.append(
                    f"Nobody has the competing event {quoted(unseen)}. If it is written in another "
                    "way, it was counted as censoring."
                )
            return outcome.model_copy(update={"competing": seen})
    return outcome


def _covariates(fit: StoredFit, reading: Reading, warnings: list[str]) -> Rows:
    """A few numbers beyond what may be scored are moved to that limit. Many are refused."""
    study = fit.study
    gapped = [name for name, seen in fit.summaries.covariates.items() if seen.has_missing]
    rows = code_patients(study, reading.table, gapped)
    allowed = {
        name: allowed_range(fit, name) for name, x in study.covariates.items() if x.is_numeric
    }
    held, outside = dict(rows.covariates), outside_trial(fit, rows)
    for name, (low, high) in allowed.items():
        label, seen = study.covariate_label(name), fit.summaries.covariates[name]
        strays = float(np.sum((held[name] < low) | (held[name] > high)))
        if strays > _STRAY_SHARE * len(rows):
            code_patients(study, reading.table, gapped, allowed)  # Refuses, naming the rows.
        elif strays:
            held[name] = np.clip(held[name], low, high)
            reading.notes.append(
                f"{label} lies beyond {low:g} to {high:g} for {some_patients(strays)}, "
                "and was read as the nearer limit."
            )
        if outside[name].mean() > 2 * _UNUSUAL_SHARE:
            warnings.append(
                f"{label} is outside the trial's usual range, {seen.low:g} to {seen.high:g}, "
                f"for {some_patients(float(outside[name].sum()))}."
            )
    return replace(rows, covariates=held)


def _by_patient(response: Response, source: str) -> tuple[Codes, Response]:
    """Each patient's row, and their own outcome, where a row may count events among several."""
    if response.patients.sum() > MAX_ROWS:
        raise EffectLensError(
            f"{source} holds more than {MAX_ROWS:,} patients, which is the limit."
        )
    origin = np.repeat(np.arange(len(response)), response.patients.astype(np.intp))
    each = response.take(origin)
    place = np.arange(len(origin)) - np.searchsorted(origin, origin)
    value = np.where(each.total > 1, place < each.value, each.value)
    return origin, Response.of(value, time=each.time)
