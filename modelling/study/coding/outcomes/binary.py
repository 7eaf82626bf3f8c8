"""Reading a yes-or-no outcome: events per row, out of one patient or of a total."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from ....arrays import Floats
from ....errors import unknown
from ...checks.follow_up import check_follow_up
from ...limits import MAX_LEVELS
from ...names import quoted, some_patients
from ...response import Response
from ...spec import Outcome, Study
from ..cells import is_called, mentions
from ..columns import ABSENT, Column, Reading
from .advice import other_kinds
from .amounts import read_amounts, read_totals
from .events import default_event, with_blanks
from .reader import Reader, unread

_PERCENT = r"%|pct|perc|per ?cent\w*|prozent\w*|pourcent\w*|porcent\w*|procent\w*|rate|proportion"
_DOUBT = 2e-3
"""How seldom real counts may look like percentages by chance."""
_IF_PERCENT = "If it is a percentage of the total, add `percent = true` under [outcome]"
_IF_MEANS = (
    'If each row is a mean, write `kind = "continuous"` under [outcome], with its `se` or `sd`'
)
_IF_RECURRING = 'If a patient can have several, write `kind = "count"` under [outcome]'


class BinaryReader(Reader):
    def read[O: Outcome](self, column: Column, outcome: O) -> tuple[O, Response]:
        if outcome.total:
            return outcome, _counted(column, outcome)
        event, events = _happened(column, outcome)
        for other in filter(None, map(column.reading.column, outcome.or_columns)):
            events = _either(events, _happened(other, outcome)[1])
        label = outcome.label
        if outcome.or_columns and not label:
            label = " or ".join((column.name, *outcome.or_columns))
        return outcome.model_copy(update={"event": event, "label": label}), Response.of(events)

    def check_other_columns(self, reading: Reading, study: Study, response: Response) -> None:
        check_follow_up(reading, study, response.value)

    def check_kept(self, column: Column, outcome: Outcome, response: Response) -> None:
        known, patients = ~np.isnan(response.value), response.patients
        events = (response.value * response.weight)[known].sum()
        if events in (0, patients[known].sum()):
            who = "every patient" if events else "no patient"
            column.complain(f"{who} has the event, so arms cannot differ")
        if not known.all():
            column.reading.notes.append(
                f"{outcome.column!r} is missing for {some_patients(patients[~known].sum())}, "
                "left out for that outcome alone."
            )

    def splits(self, response: Response) -> list[Floats]:
        return [response.value]


def _counted(column: Column, outcome: Outcome) -> Response:
    """Each row's events out of its total."""
    if outcome.or_columns:
        column.complain("`or_columns` needs a row per patient, since counts may overlap")
    if outcome.event not in (None, "1"):
        column.complain("with `total` this column counts events, so `event` does not apply")
    values = column.parsed.values
    if not outcome.percent and np.mean(values < 0) > 0.25:
        column.complain(f"many values are negative, so they are not counts. {_IF_MEANS}")
        return unread(column)
    bare = _without_percent_signs(column) if outcome.percent else column
    events = read_amounts(bare, outcome, whole=not outcome.percent)
    totals = read_totals(column.reading, outcome, events)
    if not column.reading.table.find(outcome.total or ""):
        return unread(column)
    if outcome.percent:
        events = _from_percentages(column, events, totals)
    elif outcome.percent is None and _like_percentages(column, totals):
        column.complain(
            f"it may hold percentages, not counts. {_IF_PERCENT}; if it counts patients, add "
            "`percent = false`" + (f". {_IF_MEANS}" if (values > np.floor(values)).any() else "")
        )
    column.complain(
        f"more events than patients in {outcome.total!r}. {_IF_RECURRING}", events > totals
    )
    return Response.of(events, totals)


def _without_percent_signs(column: Column) -> Column:
    bare = column.cells.astype("str").str.replace(r"\s*%\s*$", "", regex=True)
    table = replace(column.reading.table, frame=bare.to_frame(column.name))
    return Column(replace(column.reading, table=table), column.name)


def _from_percentages(column: Column, percentages: Floats, totals: Floats) -> Floats:
    outside = (percentages < 0) | (percentages > 100)
    column.complain("a percentage must lie from 0 to 100", outside, quote=True)
    exact = np.where(outside, np.nan, percentages) * totals / 100
    events = np.floor(exact + 0.5)
    if not (percentages > 1).any() and (np.abs(events - exact) > 0.25 * exact).any():
        column.complain("these look like shares of 1, not percentages; multiply them by 100")
    column.reading.notes.append(f"{column.name!r} is a percentage, rounded to whole patients.")
    return np.asarray(events)


def _like_percentages(column: Column, totals: Floats) -> bool:
    """Whether it says so, or stays within 100 and does not behave as counts do."""
    if column.distinct[1].astype("str").str.contains("%", regex=False).any():
        return True
    values = column.parsed.values
    if (values > 100).any() or np.isnan(values).all():
        return False
    if mentions(column, _PERCENT) or (values > np.floor(values)).any() or (values > totals).any():
        return True
    rows = (values > 0) & (totals > 0)
    values, totals = values[rows], totals[rows]
    return _only_possible_shares(values, totals) or _independent_of_size(values, totals)


def _only_possible_shares(values: Floats, totals: Floats) -> bool:
    """Whether all are whole percentages that their totals can give, which by chance few would be."""
    values, totals = np.unique([values, totals], axis=1)
    nearest = 100 * np.round(values * totals / 100) / totals
    chance = np.minimum(totals / 100, 1).prod()
    return bool((np.abs(nearest - values) <= 0.5).all() and chance < _DOUBT)


def _independent_of_size(values: Floats, totals: Floats) -> bool:
    """Counts grow in step with the size of the arm; percentages do not grow at all."""
    x, y = np.log(totals), np.log(values)
    if len(x) < 5 or x.std() < 0.3 or np.median(values) < 10:
        return False
    slope, intercept = np.polyfit(x, y, 1)
    error = (y - slope * x - intercept).std() / x.std() / (len(x) - 2) ** 0.5
    needed = max(6, stdtrit(len(x) - 2, 1 - _DOUBT))
    return bool(abs(slope) < 2 * error and 1 - slope > needed * error)


def _either(first: Floats, second: Floats) -> Floats:
    """1 if either has the event; otherwise missing if either is, and else 0."""
    return np.where((first == 1) | (second == 1), 1.0, first + second)


def _happened(column: Column, outcome: Outcome) -> tuple[str | None, Floats]:
    """The event, and whether each patient had it."""
    event = outcome.event
    named = filter(None, (outcome.blank, event))
    found = column.levels(MAX_LEVELS, named, if_too_many=lambda: _too_many(column, "many"))
    levels = with_blanks(column, found, outcome) if found else None
    if levels is None:
        return event, unread(column).value
    names, absent = levels.names, levels.codes == ABSENT
    if len(names) > 2:
        commonest = np.argsort(-np.bincount(levels.codes[~absent]), kind="stable")[:2]
        others = ~absent & ~np.isin(levels.codes, commonest)
        column.complain(_too_many(column, quoted(names)), others)
    elif event is None:
        event = default_event(column, names, is_flag=outcome.blank is not None)
    elif event == "1" and outcome.harmful and is_called(column, "cnsr"):
        column.complain(
            "in CDISC, 1 is a patient who was censored with no event. Write `event = 0`; "
            "or, to count those free of the event, `harmful = false`"
        )
    elif event not in names and len(names) == 2:
        column.complain(unknown("event", event, names))
    happened = levels.codes == names.index(event) if event in names else False
    return event, np.where(absent, np.nan, happened)


def _too_many(column: Column, values: str) -> str:
    return (
        f"a binary outcome takes two values, but this has {values}. "
        f"{other_kinds(column, 'binary')}. Otherwise empty any cell that means unknown, or, if it "
        "counts an arm's events, name the column of patients as `total`"
    )
