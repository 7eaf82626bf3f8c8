"""Coding an outcome: events per row, out of one patient or of a total."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Mask
from ...errors import unknown
from ..limits import MAX_LEVELS
from ..names import level_key, plainly_named, quoted
from ..numbers import as_number
from ..problems import setting
from ..spec import Outcome
from .cells import is_called, mentions
from .columns import ABSENT, Column, Levels, Reading

_PERCENT = r"%|pct|perc|per ?cent\w*|prozent\w*|pourcent\w*|porcent\w*|procent\w*|rate|proportion"
_CENSORING = r"cnsr|cens|censor\w*|censur\w*|zens\w*"
_NO = ("0", "n", "no", "false")
_IF_PERCENT = "If it is a percentage of the total, add `percent = true` under [outcome]"


def code_outcome[O: Outcome](
    reading: Reading, outcome: O, *, required: bool = False
) -> tuple[O, Floats, Floats]:
    """The outcome with its event and label filled in, events (NaN if missing) and totals."""
    count = len(reading.table.frame)
    events, totals, event = np.zeros(count), np.ones(count), outcome.event
    column = reading.column(outcome.column)
    total = reading.column(outcome.total) if outcome.total else None
    if column is None:
        return outcome, events, totals
    if outcome.total is None:
        event, events = _binary(column, outcome)
        for other in filter(None, map(reading.column, outcome.or_columns)):
            events = _either(events, _binary(other, outcome)[1])
        column.complain("the outcome is missing", np.isnan(events) & required)
    else:
        if outcome.or_columns:
            column.complain("`or_columns` needs a row per patient, since counts may overlap")
        events = _amounts(column, outcome, required)
        if outcome.event not in (None, "1"):
            column.complain("with `total` this column counts events, so `event` does not apply")
        if total:
            totals = total.numbers(required=~np.isnan(events), whole=True)
            if outcome.percent:
                events = _from_percentages(column, events, totals)
            elif outcome.percent is None and _like_percentages(column, totals):
                column.complain(
                    f"it may hold percentages, not counts. {_IF_PERCENT}; "
                    "if it counts patients, add `percent = false`"
                )
            column.complain(f"more events than patients in {total.name!r}", events > totals)
    label = outcome.label or reading.table.labels.get(column.name)
    if outcome.or_columns and not outcome.label:
        label = " or ".join((column.name, *outcome.or_columns))
    return outcome.model_copy(update={"event": event, "label": label}), events, totals


def plain_event(column: Column, names: tuple[str, ...]) -> str | None:
    """The level that is 1 of 0/1 or true of true/false, whatever labels those codes bear."""
    code_of = {label: code for code, label in column.value_labels.items()}
    by_code = {level_key(code_of.get(name, name)): name for name in names}
    for yes, no in (("1", "0"), ("true", "false")):
        if by_code.keys() <= {yes, no}:
            return by_code.get(yes, yes)
    return None


def is_censoring_flag(column: Column) -> bool:
    """Whether its name says that it marks patients whose follow-up ended with no event."""
    return mentions(column, _CENSORING)


def _amounts(column: Column, outcome: Outcome, required: bool) -> Floats:
    """The counts or percentages in a column, with blanks read as the study says."""
    if outcome.percent:
        table = column.reading.table
        bare = column.cells.astype("str").str.replace(r"\s*%\s*$", "", regex=True)
        table = replace(table, frame=bare.to_frame(column.name))
        column = Column(replace(column.reading, table=table), column.name)
    amounts = column.numbers(required=required and outcome.blank is None, whole=not outcome.percent)
    if outcome.blank is not None:
        if as_number(outcome.blank) != 0:
            column.complain("with `total`, a blank can only mean none: write `blank = 0`")
        amounts[_blanks(column, np.isnan(amounts))] = 0
    return amounts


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
    x, y = np.log(totals[rows]), np.log(values[rows])
    if len(x) < 12 or x.std() < 0.3 or np.median(values[rows]) < 10:
        return False
    # Counts grow in step with the size of the arm; percentages do not grow at all.
    slope, intercept = np.polyfit(x, y, 1)
    error = (y - slope * x - intercept).std() / x.std() / (len(x) - 2) ** 0.5
    return bool(abs(slope) < 2 * error and 1 - slope > 6 * error)


def _blanks(column: Column, absent: Mask) -> Mask:
    """The empty cells. Where there are none, a mark such as NA is how the file writes a blank."""
    empty = (column.cells.astype("str").fillna("").str.strip() == "").to_numpy(bool)
    return empty if empty.any() else absent


def _with_blanks(column: Column, levels: Levels, meaning: str) -> Levels:
    """The levels, with empty cells given the one that the study says they mean."""
    meaning = column.value_labels.get(meaning, meaning) if meaning not in levels.names else meaning
    names = tuple(dict.fromkeys((*levels.names, meaning)))
    column.reading.notes.append(f"In {column.name!r}, a blank was read as {meaning!r}.")
    blanks = _blanks(column, levels.codes == ABSENT)
    return Levels(names, np.where(blanks, names.index(meaning), levels.codes))


def _default_event(column: Column, names: tuple[str, ...], *, is_flag: bool) -> str | None:
    """The event, where the study names none and the column leaves no doubt."""
    event = plain_event(column, names)
    if is_called(column, "cnsr") and event:  # CDISC codes the event as 0
        column.reading.notes.append(f"In {column.name!r} the event is code 0, as in CDISC.")
        return next((name for name in names if name != event), "0")
    if is_censoring_flag(column):
        column.complain(
            "a censoring flag may mark the event or its absence. Add "
            + " or ".join(f"`{setting('event', name)}`" for name in names)
            + " under [outcome], whichever means that the event happened"
        )
        return None
    event = event or (plainly_named(names, ("yes", "y", "x")) if is_flag else None)
    if event is None:
        column.complain(f"which of {quoted(names)} is the event? Name it with `event`")
    elif column.value_labels and not is_flag:
        column.reading.notes.append(f"In {column.name!r} the event is code 1, {event!r}.")
    return event


def _either(first: Floats, second: Floats) -> Floats:
    """1 if either has the event; otherwise missing if either is, and else 0."""
    return np.where((first == 1) | (second == 1), 1.0, first + second)


def _binary(column: Column, outcome: Outcome) -> tuple[str | None, Floats]:
    event = outcome.event
    levels = column.levels(MAX_LEVELS, filter(None, (outcome.blank, event)))
    if levels is None:
        return event, np.zeros(len(column.cells))
    if outcome.blank is not None:
        levels = _with_blanks(column, levels, outcome.blank)
    names, absent = levels.names, levels.codes == ABSENT
    if len(names) == 1 and absent.any() and level_key(names[0]) not in _NO:
        meaning = setting("blank", 0 if names[0] == "1" else "N")
        column.complain(
            f"it holds only {names[0]!r} or a blank. If a blank means that there was no event, add "
            f"`{meaning}` beside `{setting('column', outcome.column)}`",
            absent,
        )
        return event, np.where(absent, 0.0, 1.0)
    if len(names) > 2:
        commonest = np.argsort(-np.bincount(levels.codes[~absent]), kind="stable")[:2]
        column.complain(
            f"an outcome takes two values, but this has {quoted(names)}; "
            "empty any cell that means unknown, or, if it counts events, name the column of "
            "patients as `total`",
            ~absent & ~np.isin(levels.codes, commonest),
        )
    elif event is None:
        event = _default_event(column, names, is_flag=outcome.blank is not None)
    elif event == "1" and outcome.harmful and is_called(column, "cnsr"):
        column.complain(
            "in CDISC, 1 is a patient who was censored with no event. Write `event = 0`; "
            "or, to count those free of the event, `harmful = false`"
        )
    elif event not in names and len(names) == 2:
        column.complain(unknown("event", event, names))
    happened = levels.codes == names.index(event) if event in names else False
    return event, np.where(absent, np.nan, happened)
