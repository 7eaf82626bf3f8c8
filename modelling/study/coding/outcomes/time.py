"""Reading the time to an event: each patient's follow-up, and how it ended."""

import re
from difflib import SequenceMatcher

import numpy as np

from ....arrays import Floats
from ....errors import unknown
from ...checks.follow_up import check_covariates_against, check_timed_covariates
from ...limits import MAX_OUTCOME_LEVELS, SMALLEST_COUNT
from ...names import level_key, match, quoted
from ...problems import levels_setting
from ...response import CENSORED, COMPETING, EVENT, Response
from ...spec import Outcome, Study
from ..cells import every_column, is_called, mentions, named_columns, used_columns
from ..columns import ABSENT, Column, Levels, Reading
from ..selecting import selected
from .advice import other_kinds
from .durations import is_untimed, parameter, read_durations, resolved_time, resolved_unit
from .events import cdisc_event, default_event, with_blanks
from .reader import Reader, unread

_DEATH = r"dea(d|ths?)|died|deceased|fatal|mortality|tod|tot|(ge|ver)storben|d[ée]c[èe]s|muert[eo]"
_NEGATION = r"no|not|non|never|without|free of|kein\w*|nicht"
_NEGLIGIBLE = 1 / 5_000
"""So few patients with neither an event nor a time were never followed: their outcome is missing."""
_START = r"t?start|entry|enter|begin|t(ime)? [01]"
_STOP = r"t?stop|exit|end|t(ime)? [12]"


class TimeReader(Reader):
    def check_layout(self, reading: Reading, study: Study) -> None:
        for time in named_columns(reading, [study.outcome.time]):
            if mentions(time, "(left|interval) censored"):
                time.complain("only right censoring is modelled, not left or interval censoring")
                reading.finish()
            for start in every_column(reading, but=used_columns(study)):
                is_pair = mentions(start, _START) and mentions(time, _STOP)
                if is_pair or is_called(start, "t ?start"):
                    _refuse_late_entry(selected(Reading(reading.table), study.where), start, time)

    def read[O: Outcome](self, column: Column, outcome: O) -> tuple[O, Response]:
        reading = column.reading
        outcome, endings = _read_endings(column, outcome)
        time = reading.column(outcome.time or "")
        if time is None:
            return outcome, Response.of(endings)
        resolved = {
            "time_unit": resolved_unit(time, outcome),
            "at": resolved_time(reading, outcome),
        }
        never_followed = is_untimed(time) & (endings == CENSORED)
        if never_followed.mean() <= _NEGLIGIBLE:
            endings[never_followed] = np.nan
        times = read_durations(time, ~np.isnan(endings))
        return outcome.model_copy(update=resolved), Response.of(endings, time=times)

    def check_other_columns(self, reading: Reading, study: Study, response: Response) -> None:
        if not reading.problems:
            check_covariates_against(reading, study, response)
        if not reading.problems:
            check_timed_covariates(
                reading, study, np.where(np.isnan(response.value), np.nan, response.value == EVENT)
            )

    def check_kept(self, column: Column, outcome: Outcome, response: Response) -> None:
        assert response.time is not None
        longest, problems = response.time.max(), column.reading.problems
        if not (response.value == EVENT).any():
            column.complain("no patient has the event, so arms cannot differ")
        elif not np.ptp(response.time) or not response.time[response.value == EVENT].any():
            problems.append(
                f"column {outcome.time!r}: every event has the same time. To compare only whether "
                'it happened, write `kind = "binary"` under [outcome] and remove `time`'
            )
        elif isinstance(outcome.at, float) and outcome.at > longest:
            end = f"{longest:g} {outcome.time_unit or ''}".strip()
            problems.append(
                f"outcome.at: {outcome.at:g} is beyond the follow-up, which ends at {end}"
            )

    def splits(self, response: Response) -> list[Floats]:
        return [(response.value == EVENT).astype(float)]


def _refuse_late_entry(chosen: Reading, start: Column, time: Column) -> None:
    began, ended = (Column(chosen, each.name).parsed.values for each in (start, time))
    if (began > 0).any() and np.mean(began <= ended) > 0.9:
        start.complain(
            f"follow-up seems to run from this column to {time.name!r}. Delayed entry and "
            "start-stop rows are not modelled. Give each patient one row, with the time from "
            "randomisation to the first event or to censoring; or count each patient's events, "
            'with `kind = "count"`'
        )
        start.reading.finish()


def _read_endings[O: Outcome](column: Column, outcome: O) -> tuple[O, Floats]:
    """The outcome with its event and competing values resolved, and how each follow-up ended."""
    found = column.levels(
        MAX_OUTCOME_LEVELS,
        filter(None, (outcome.blank, outcome.event, *outcome.competing)),
        if_too_many=lambda: (
            "it should say how follow-up ended, such as 1 for the event and 0 for censoring, but "
            f"has many values. The follow-up itself is named by `time`. {other_kinds(column, 'time')}"
        ),
    )
    levels = with_blanks(column, found, outcome) if found else None
    event = _event(column, outcome, levels.names) if levels else None
    if levels is None or event is None:
        return outcome, unread(column).value
    names = levels.names
    for name in outcome.competing:
        if not match(name, names):
            column.complain(unknown("competing value", name, names))
    competing = tuple(name for name in names if match(name, outcome.competing))
    if event in competing:
        column.complain(f"{event!r} is the event, so it cannot also be `competing`")
    resolved: dict[str, object] = {"event": event}
    if cdisc_event(column, names):
        resolved["label"] = outcome.label or parameter(column.reading) or "Event"
    else:
        _check_censoring(column, outcome, levels, (event, *competing))
    endings = [EVENT if n == event else COMPETING if n in competing else CENSORED for n in names]
    values = np.where(levels.codes == ABSENT, np.nan, np.array([*endings, 0])[levels.codes])
    return outcome.model_copy(update=resolved | {"competing": competing}), values


def _event(column: Column, outcome: Outcome, names: tuple[str, ...]) -> str | None:
    if outcome.event is None:
        return default_event(column, names, is_flag=outcome.blank is not None)
    event = match(outcome.event, names)
    if event is None:
        column.complain(unknown("event", outcome.event, names))
    elif cdisc_event(column, names) not in (None, event):
        column.complain(
            "in CDISC, 0 is the event and any code above it is censoring. Write `event = 0`, or "
            "rename the column if it is coded otherwise"
        )
    return event


def _check_censoring(
    column: Column, outcome: Outcome, levels: Levels, listed: tuple[str, ...]
) -> None:
    """Stop at a value that may not be censoring, and note it if several values are."""
    is_settled = "competing" in outcome.model_fields_set
    rows = {n: levels.codes == i for i, n in enumerate(levels.names) if n not in listed}
    for name in rows if outcome.competing or not is_settled else ():
        vouch = "" if is_settled else ". If it is censoring, add `competing = []`"
        if meant := next((each for each in listed if _is_misspelt(name, each)), None):
            column.complain(
                f"{name!r} would count as censored, but looks like another spelling of {meant!r}. "
                f"Correct it{vouch}",
                rows[name],
            )
        elif is_death(column.value_labels.get(name, name)):
            column.complain(
                f"{name!r} would count as censored, as if those patients could still have the "
                f"event. If it rules the event out, add `{levels_setting('competing', [*listed[1:], name])}` "
                f"under [outcome]{vouch}",
                rows[name],
            )
        elif (
            listed[0].isalpha()
            and len(listed[0]) > 3
            and _affirms(name, re.escape(level_key(listed[0])))
        ):
            column.complain(
                f"{name!r} would count as censored. If it is the event, write it as {listed[0]!r}"
                + vouch,
                rows[name],
            )
    if len(rows) > 1:
        common = [name for name, own in rows.items() if own.sum() >= SMALLEST_COUNT]
        such_as = f": {quoted(common)}" if common else ""
        column.reading.notes.append(
            f"In {column.name!r}, every value that is not the event or listed as `competing` "
            f"counts as censored{such_as}."
        )


def is_death(name: str) -> bool:
    """Whether a status says that the patient died."""
    return _affirms(name, _DEATH)


def _affirms(name: str, pattern: str) -> bool:
    """Whether it has such a word and does not deny it, as "no relapse" and "relapse-free" do."""
    words = " ".join(re.findall(r"[^\W_]+", level_key(name)))
    denied = rf"\b(({_NEGATION}) ({pattern})|({pattern}) free|alive)\b"
    return bool(re.search(rf"\b({pattern})\b", words)) and not re.search(denied, words)


def _is_misspelt(name: str, listed: str) -> bool:
    """Whether they differ by a slip or are two words for death, and neither denies the other."""
    first, second = level_key(name), level_key(listed)
    if re.fullmatch(_DEATH, first) and re.fullmatch(_DEATH, second):
        return True
    if re.findall(r"\d+|\b\w\b", first) != re.findall(r"\d+|\b\w\b", second):
        return False  # cause 1 and cause 2
    shorter, longer = sorted((first, second), key=len)
    is_near = len(longer) >= 4 and len(longer) - len(shorter) <= 1
    alike = sum(block.size for block in SequenceMatcher(None, first, second).get_matching_blocks())
    return is_near and len(longer) - alike <= 1
