"""Coding an outcome: events per row, out of one patient or of a total."""

import numpy as np

from ..errors import unknown
from .columns import ABSENT, Column, Reading
from .limits import MAX_LEVELS
from .names import level_key, quoted
from .spec import Outcome
from .trial import Floats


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
        event, events = _binary(column, outcome.event, required)
    else:
        events = column.numbers(required=required, whole=True)
        if outcome.event not in (None, "1"):
            column.complain("with `total` this column counts events, so `event` does not apply")
        if total:
            totals = total.numbers(required=~np.isnan(events), whole=True)
            column.complain(f"more events than patients in {total.name!r}", events > totals)
    label = outcome.label or reading.table.labels.get(column.name)
    return outcome.model_copy(update={"event": event, "label": label}), events, totals


def plain_event(column: Column, names: tuple[str, ...]) -> str | None:
    """The level that is 1 of 0/1 or true of true/false, whatever labels those codes bear."""
    code_of = {label: code for code, label in column.value_labels.items()}
    by_code = {level_key(code_of.get(name, name)): name for name in names}
    for yes, no in (("1", "0"), ("true", "false")):
        if by_code.keys() <= {yes, no}:
            return by_code.get(yes, yes)
    return None


def _binary(column: Column, event: str | None, required: bool) -> tuple[str | None, Floats]:
    levels = column.levels(MAX_LEVELS, [event] if event else [])
    if levels is None:
        return event, np.zeros(len(column.cells))
    names, absent = levels.names, levels.codes == ABSENT
    column.complain("the outcome is missing", absent & required)
    if len(names) > 2:
        commonest = np.argsort(-np.bincount(levels.codes[~absent]), kind="stable")[:2]
        column.complain(
            f"an outcome takes two values, but this has {quoted(names)}; "
            "if it counts events, name the column of patients as `total`",
            ~absent & ~np.isin(levels.codes, commonest),
        )
    elif event is None:
        event = plain_event(column, names)
        if event is None:
            column.complain(f"which of {quoted(names)} is the event? Name it with `event`")
        elif column.value_labels:
            column.reading.notes.append(f"In {column.name!r} the event is code 1, {event!r}.")
    elif event not in names and len(names) == 2:
        column.complain(unknown("event", event, names))
    happened = levels.codes == names.index(event) if event in names else False
    return event, np.where(absent, np.nan, happened)
