"""Reading a measurement: each patient's own, or each arm's mean with its precision."""

import numpy as np

from ....arrays import Floats, Mask
from ...problems import setting
from ...response import Response
from ...spec import Outcome, Study
from ..cells import is_called
from ..columns import Column, Reading
from .advice import other_kinds
from .amounts import check_suspect_values, holds_text, read_totals, summary_column
from .reader import Reader, unread

SE = r"(\w+ )?(se|sem|stderr|(std|standard) err(or)?)( \w+)?"
SD = r"(\w+ )?(sd|stdev|stddev|(std|standard) dev(iation)?)( \w+)?|std"
"""What columns of standard errors and of standard deviations are called."""


class ContinuousReader(Reader):
    def read[O: Outcome](self, column: Column, outcome: O) -> tuple[O, Response]:
        if holds_text(column):
            advice = other_kinds(column, "continuous")
            column.complain(f"it holds text, where a measurement is a number alone. {advice}")
            return outcome, unread(column)
        values = column.numbers() + 0.0
        if outcome.is_aggregate:
            return outcome, _means(column, outcome, values)
        if len(np.unique(values[~np.isnan(values)])) == 2 and len(values) > 4:
            column.complain(f"it has only two values. {other_kinds(column, 'continuous')}")
        else:
            check_suspect_values(column, outcome, values)
        return outcome, Response.of(values)

    def check_other_columns(self, reading: Reading, study: Study, response: Response) -> None:
        for key, pattern, more in (("se", SE, ""), ("sd", SD, ", with its patients as `total`")):
            if not study.id and (spread := summary_column(reading, study, pattern)):
                spread.complain(
                    "it suggests that each row is an arm's mean. If so, add "
                    f"`{setting(key, spread.name)}` under [outcome]{more}. If each row is one "
                    "patient, add `id = false` at the top of the study file"
                )
                return


def _means(column: Column, outcome: Outcome, means: Floats) -> Response:
    reading = column.reading
    totals = read_totals(reading, outcome, means)
    known = ~np.isnan(means) & (totals != 0)
    spread = reading.column(outcome.se or outcome.sd or "")
    if spread is None:
        return unread(column)
    errors = _spreads(spread, outcome, known)
    if outcome.sd:
        errors = errors / np.sqrt(np.where(known, totals, 1))
    if not outcome.counts_patients:
        totals = _nominal_totals(errors)
    if known.any():  # Trials' means may lie far apart, so only what no arm could have is doubted.
        is_remote = np.abs(means - np.median(means[known])) > 10 * errors * np.sqrt(totals)
        if is_remote.any():
            check_suspect_values(column, outcome, means)
    return Response.of(means, totals, se=errors)


def _spreads(column: Column, outcome: Outcome, known: Mask) -> Floats:
    """Standard errors or deviations, as the study says; NaN where there is no mean."""
    key, noun, other, name = (
        ("se", "error", "sd", SD) if outcome.se else ("sd", "deviation", "se", SE)
    )
    if is_called(column, name) and not is_called(column, SE if outcome.se else SD):
        column.complain(
            f"it is given as `{key}`, but its name says otherwise. Write "
            f"`{setting(other, column.name)}` in its place, or rename the column"
        )
    spreads = np.full(len(known), np.nan)
    own = Column(column.reading.among(known), column.name, outcome.missing or ())
    spreads[known] = own.numbers(required=True)
    column.complain(f"a standard {noun} must be above 0", spreads <= 0, quote=True)
    return np.where(spreads > 0, spreads, np.nan)


def _nominal_totals(errors: Floats) -> Floats:
    """Sizes in proportion to precision, to weigh arms whose patients were not counted."""
    if np.isnan(errors).all():
        return errors
    return np.asarray(np.clip(np.round(100 * (np.nanmedian(errors) / errors) ** 2), 5, 1e5))
