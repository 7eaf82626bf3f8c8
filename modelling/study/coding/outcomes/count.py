"""Reading a number of events: each patient's or each arm's, over any person-time."""

import numpy as np

from ....arrays import Floats
from ...checks.follow_up import check_covariates_against, named_follow_up
from ...problems import setting
from ...response import Response
from ...spec import Outcome, Study
from ..cells import used_columns
from ..columns import Column, Reading
from .advice import other_kinds
from .amounts import check_suspect_values, holds_text, read_amounts, read_totals, summary_column
from .durations import read_durations, resolved_time, resolved_unit
from .reader import Reader, unread

_TOTAL = r"n|((n|no|num|number)( of)? )?(patients|subjects|participants)|randomi[sz]ed|sample size"


class CountReader(Reader):
    def read[O: Outcome](self, column: Column, outcome: O) -> tuple[O, Response]:
        reading = column.reading
        if problem := _unlike_counts(column, outcome):
            column.complain(f"{problem}. {other_kinds(column, 'count')}")
            return outcome, unread(column)
        counts = read_amounts(column, outcome, whole=True)
        totals = read_totals(reading, outcome, counts)
        if outcome.total:
            column.complain("there are events but no patients", (counts > 0) & (totals == 0))
        else:
            check_suspect_values(column, outcome, counts)
        time = reading.column(outcome.time) if outcome.time else None
        if time is None:
            if outcome.at is not None and not outcome.time:
                reading.problems.append("outcome.at: needs `time`, the column of person-time")
            return outcome, Response.of(counts, totals)
        known = ~np.isnan(counts) & (totals != 0)
        times = read_durations(time, known)
        time.complain(
            "person-time must be above 0. To leave out a patient who was never followed, empty "
            f"the cell in {column.name!r}",
            known & (times == 0),
        )
        resolved = {
            "time_unit": resolved_unit(time, outcome),
            "at": resolved_time(reading, outcome),
        }
        return outcome.model_copy(update=resolved), Response.of(counts, totals, time=times)

    def check_other_columns(self, reading: Reading, study: Study, response: Response) -> None:
        if not study.id and (total := summary_column(reading, study, _TOTAL)):
            total.complain(
                "it suggests that a row stands for several patients. If the outcome is their "
                f"events in all, add `{setting('total', total.name)}` under [outcome]; if each had "
                f"that many, `{setting('frequency', total.name)}`. If each row is one patient, add "
                "`id = false` at the top of the study file"
            )
        if study.outcome.time:
            check_covariates_against(reading, study, response)
        elif follow_up := named_follow_up(reading, but=used_columns(study)):
            reading.notes.append(
                f"Counts are per patient, however long each was followed. If {follow_up.name!r} "
                f"is the follow-up, `{setting('time', follow_up.name)}` gives rates."
            )

    def check_kept(self, column: Column, outcome: Outcome, response: Response) -> None:
        if not response.value.any():
            column.complain("no patient has an event, so arms cannot differ")

    def splits(self, response: Response) -> list[Floats]:
        return [] if (response.total > 1).any() else [np.minimum(response.value, 1)]


def _unlike_counts(column: Column, outcome: Outcome) -> str:
    """Why the column as a whole is of another kind, if it is. A few bad cells are slips."""
    values = column.parsed.values[~np.isnan(column.parsed.values)]
    if holds_text(column):
        return "it holds text, where a count is a number"
    if 4 * np.count_nonzero((values < 0) | (values > np.floor(values))) > max(len(values), 12):
        return "a count must be a whole number, 0 or more, and many of these are not"
    if not outcome.total and set(np.unique(values)) == {0, 1} and values.sum() >= 20:
        return "it holds only 0 and 1, so no patient has a second event"
    return ""
