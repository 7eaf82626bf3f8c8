"""Which value of a column is the event."""

import numpy as np

from ....arrays import Mask
from ...names import level_key, plainly_named, quoted
from ...problems import setting
from ...spec import Outcome
from ..cells import is_called, mentions
from ..columns import ABSENT, Column, Levels

_CENSORING = r"cnsr|cens|censor\w*|censur\w*|zens\w*"
_NO = ("0", "n", "no", "false")


def plain_event(column: Column, names: tuple[str, ...]) -> str | None:
    """The level that is 1 of 0/1 or true of true/false, whatever labels those codes bear."""
    by_code = _by_code(column, names)
    for yes, no in (("1", "0"), ("true", "false")):
        if by_code.keys() <= {yes, no}:
            return by_code.get(yes, yes)
    return None


def cdisc_event(column: Column, names: tuple[str, ...]) -> str | None:
    """In CDISC's CNSR, the level coded 0. Each code above 0 is a reason for censoring."""
    by_code = _by_code(column, names)
    is_cdisc = is_called(column, "cnsr") and all(code.isdecimal() for code in by_code)
    return by_code.get("0", "0") if is_cdisc else None


def is_censoring_flag(column: Column) -> bool:
    """Whether its name says that it marks patients whose follow-up ended with no event."""
    return mentions(column, _CENSORING)


def default_event(column: Column, names: tuple[str, ...], *, is_flag: bool) -> str | None:
    """The event, where the study names none and the column leaves no doubt."""
    if event := cdisc_event(column, names):
        column.reading.notes.append(f"In {column.name!r} the event is code 0, as in CDISC.")
        return event
    if is_censoring_flag(column):
        column.complain(
            "a censoring flag may mark the event or its absence. Add "
            + " or ".join(f"`{setting('event', name)}`" for name in names)
            + " under [outcome], whichever means that the event happened"
        )
        return None
    event = plain_event(column, names)
    event = event or (plainly_named(names, ("yes", "y", "x")) if is_flag else None)
    if event is None:
        column.complain(f"which of {quoted(names)} is the event? Name it with `event`")
    elif column.value_labels and not is_flag:
        column.reading.notes.append(f"In {column.name!r} the event is code 1, {event!r}.")
    return event


def blanks(column: Column, absent: Mask) -> Mask:
    """The empty cells. Where there are none, a mark such as NA is how the file writes a blank."""
    empty = (column.cells.astype("str").fillna("").str.strip() == "").to_numpy(bool)
    return empty if empty.any() else absent


def with_blanks(column: Column, levels: Levels, outcome: Outcome) -> Levels | None:
    """The levels, with empty cells read as the study says; None if it must say and does not."""
    names, absent, meaning = levels.names, levels.codes == ABSENT, outcome.blank
    if meaning is not None:
        meaning = meaning if meaning in names else column.value_labels.get(meaning, meaning)
        names = tuple(dict.fromkeys((*names, meaning)))
        column.reading.notes.append(f"In {column.name!r}, a blank was read as {meaning!r}.")
        return Levels(names, np.where(blanks(column, absent), names.index(meaning), levels.codes))
    if len(names) == 1 and absent.any() and level_key(names[0]) not in _NO:
        column.complain(
            f"it holds only {names[0]!r} or a blank. If a blank means that there was no event, add "
            f"`{setting('blank', 0 if names[0] == '1' else 'N')}` beside "
            f"`{setting('column', outcome.column)}`",
            absent,
        )
        return None
    return levels


def _by_code(column: Column, names: tuple[str, ...]) -> dict[str, str]:
    code_of = {label: code for code, label in column.value_labels.items()}
    return {level_key(code_of.get(name, name)): name for name in names}
