"""Cumulative exposure from daily doses, allowing for dropout and adherence."""

import numpy as np
import pandas as pd

from ...arrays import Codes, Floats
from ...errors import EffectLensError
from ..limits import MAX_DRUGS, MAX_ROWS
from ..names import counted
from ..reading.table import Table
from .columns import ABSENT, UNKNOWN, Column, Levels, Reading


def cumulative_exposure(
    daily: Table,
    patients: Table | None = None,
    *,
    patient: str = "patient",
    day: str = "day",
    dose: str = "dose",
    drug: str | None = None,
    adherence: str | None = None,
    last_day: str | None = None,
) -> pd.DataFrame:
    """Sum dose times adherence over each patient's days, up to and including their last day.

    `daily` has a row per patient, day and drug. The keywords name columns; `adherence` (0 to 1)
    and `last_day` may be in either table, and where blank mean full adherence and no dropout.
    The result is `patients` with a column `dose`, or `dose_<drug>` for each drug that was given.
    Its `attrs` hold "columns", as `[dose] columns` takes them, and "notes".
    """
    days = Reading(daily)
    people = Reading(patients) if patients else None
    names, who = _identify(days, people, patient)
    day_column, dose_column = days.column(day), days.column(dose)
    drug_column = days.column(drug) if drug else None
    drugs = _required_levels(drug_column, MAX_DRUGS) if drug_column else None
    when = day_column.numbers(required=True) if day_column else np.zeros(len(who))
    amount = dose_column.numbers(required=True) if dose_column else np.zeros(len(who))
    if dose_column:
        dose_column.complain("a dose is negative", amount < 0, quote=True)
    drugs = drugs or Levels(("drug",), np.zeros(len(who), np.intp))
    if day_column and not days.problems:
        repeats = pd.DataFrame({"who": who, "when": when, "drug": drugs.codes}).duplicated()
        day_column.complain("a second row for one patient, day and drug", repeats.to_numpy())
    share = _per_day(days, people, adherence, who, is_share=True)
    end = _per_day(days, people, last_day, who, is_share=False)
    _finish(days, people)

    counts = ~(when > end)
    taken = amount * np.nan_to_num(share, nan=1.0) * counts
    frame = patients.frame.copy() if patients else pd.DataFrame({patient: names})
    columns = {}
    for code, name in enumerate(drugs.names):
        rows = drugs.codes == code
        if drug and not amount[rows].any():
            continue  # a placebo
        column = columns[name] = f"{dose}_{name}" if drug else dose
        while column in frame:
            column = columns[name] = f"cumulative_{column}"
        frame[column] = np.bincount(who[rows], taken[rows], len(frame)).round(9)

    span = pd.Series(when[counts]).groupby(who[counts]).agg(["min", "max", "nunique"])
    gaps = (span["max"] - span["min"] + 1 > span["nunique"]).sum()
    unmeasured = len(np.unique(who[np.isnan(share) & counts])) if adherence else 0
    notes = {
        "No daily rows, so no exposure": len(frame) - len(np.unique(who)),
        "Days with no row, counted as no dose": gaps,
        "Days after the last day, not counted": len(np.unique(who[~counts])),
        "Adherence missing, taken as full": unmeasured,
    }
    frame.attrs["columns"] = columns
    frame.attrs["notes"] = [f"{k}: {counted(n, 'patient')}." for k, n in notes.items() if n]
    return frame


def _required_levels(column: Column, limit: int, named: tuple[str, ...] = ()) -> Levels | None:
    levels = column.levels(limit, named, missing=frozenset({""}))
    if levels:
        column.complain("a value is missing", levels.codes == ABSENT)
    return levels


def _identify(days: Reading, people: Reading | None, name: str) -> tuple[tuple[str, ...], Codes]:
    """The patients, and each daily row's position among them."""
    listed = None
    if people:
        if (column := people.column(name)) and (ids := _required_levels(column, MAX_ROWS)):
            column.complain("a patient is listed twice", pd.Index(ids.codes).duplicated())
            listed = tuple(ids.names[code] for code in ids.codes if code >= 0)
        people.finish()
    column = days.column(name)
    found = _required_levels(column, MAX_ROWS, listed or ()) if column else None
    if column is None or found is None:
        return (), np.zeros(len(days.table.frame), np.intp)
    if listed:
        found = found.ordered(listed)
        column.complain("not in the table of patients", found.codes == UNKNOWN)
    return found.names, np.maximum(found.codes, 0)


def _per_day(
    days: Reading, people: Reading | None, name: str | None, who: Codes, *, is_share: bool
) -> Floats:
    """A column of either table as a value for each daily row; NaN where there is none."""
    reading = people if people and name and not days.table.find(name) else days
    column = reading.column(name) if name else None
    if column is None:
        return np.full(len(who), np.nan)
    values = column.numbers()
    if is_share:
        outside = (values < 0) | (values > 1)
        column.complain("adherence is a share from 0 to 1, not a percentage", outside, quote=True)
    elif reading is days:  # given on any one of a patient's rows
        values = pd.Series(values).groupby(who).transform("min").to_numpy()
    return values if reading is days else values[who]


def _finish(*readings: Reading | None) -> None:
    messages = []
    for reading in filter(None, readings):
        try:
            reading.finish()
        except EffectLensError as error:
            messages.append(str(error))
    if messages:
        raise EffectLensError("\n".join(messages))
