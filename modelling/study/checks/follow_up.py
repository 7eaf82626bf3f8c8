"""Noticing that patients were followed for different times, which a yes or no outcome ignores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from ...arrays import Floats, Mask
from ..coding.cells import every_column, is_called, mentions, named_columns, used_columns
from ..coding.columns import Column, Reading
from ..coding.outcomes.events import is_censoring_flag
from ..problems import setting
from ..response import Response
from ..spec import Study

_UNIT = (
    r"t|times?|days?|weeks?|months?|years?|yrs|aval|zeit|tage|wochen|monate|jahre|temps|jours|mois"
    r"|tiempo|d[ií]as|meses|tempo|giorni|mesi|tijd|dagen|tid"
)
_FOLLOW_UP = (
    r"follow ?up\w*|followed|fup?|fu(time|days)|surv(ival)?(time)?|os|pfs|dfs|efs|rfs|tte|at risk"
    r"|person|pyears|observ\w+|event|death|last|suivi|survie|seguimiento|supervivencia"
    r"|\w*beobachtung\w*|überleben\w*"
)
_PLAIN_FOLLOW_UP = (
    r"follow ?up|fup?|fu(time|days)|surv(ival)?(time)?|tte|pyears|(durée |duree )?(de )?suivi"
    r"|seguimiento|\w*beobachtungs\w+|überlebenszeit"
)
_DURATION = r"dur|dura\w+|dur[ée]e|\w*dauer|duur|length|span"
_BEFORE = (
    r"age|since|onset|prior|prev\w*|before|base\w*|history|diagnos\w+|symptoms?"
    r"|pack|smok\w+|disease|illness|educ\w+|gestation\w*|delay"
)
_NO_COVARIATE = (
    "it looks like the time for which each patient was followed, which cannot be a covariate. "
    "Remove it from [covariates], or if it was known before randomisation give it `baseline = true`"
)
_DATE_LAYOUTS = {
    r"\d{4}[-./]\d\d?[-./]\d\d?": ("%Y-%m-%d",),
    r"\d\d?[-./]\d\d?[-./](?:\d\d){1,2}": ("%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y"),
    r"\d\d?[- ]?[A-Za-z]{3}[- ]?(?:\d\d){1,2}": ("%d-%b-%Y", "%d%b%Y", "%d-%b-%y", "%d%b%y"),
}
"""For each look of a date, its readings; the one that suits most cells is taken."""
_FEWEST = 5
_MOST_DATES = 8
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class _Bar:
    """How plainly values must look like follow-up, given what else is known of them."""

    start: float = 0.5
    """The first tenth of events come within this share of the others' median time."""
    stay: float = 0.0
    """Nine in ten of the others reach this share of their median. A baseline measure may predict
    events too, but then many patients with no event have low values as well."""
    end: float = np.inf
    """Nearly all of the others have ended by this multiple of their median, as a trial closes."""
    share: float = 0.0
    """The chance that an event comes before another patient's follow-up ends."""
    z: float = 0.0
    steps: int = 0
    """The others' median, in the smallest steps recorded. Scores and counts stay within 100."""


_WITH_UNIT = _Bar(stay=0.2, z=5)
_SOME_DURATION = _Bar(start=0, stay=0.4, share=0.7, z=5)
_BY_VALUES_ALONE = _Bar(start=0, stay=0.5, end=2.5, share=0.7, z=5, steps=100)


def check_follow_up(reading: Reading, study: Study, events: Floats) -> None:
    """Complain of censoring, unless the study accepts it; and of follow-up as a covariate."""
    is_accepted = study.outcome.kind == "binary"
    for flag in named_columns(reading, [study.outcome.column]):
        if is_censoring_flag(flag) and not is_accepted:
            settle = _settle(named_follow_up(reading, but=[flag.name]))
            flag.complain(f"it is a censoring flag, so follow-up differs. {settle}")
            is_accepted = True
    if check_timed_covariates(reading, study, events, offer_time=not is_accepted) or is_accepted:
        return
    reading, happened = _sampled(reading, events)
    others = every_column(reading, but=used_columns(study))
    for column in others:
        if is_follow_up(column, happened):
            column.complain(
                f"it looks like follow-up that differs between patients. {_settle(column)}"
            )
            return
    for (start, began), (end, ended) in permutations(list(_dates(others))[:_MOST_DATES], 2):
        if _ends_at_events(ended - began, happened, _SOME_DURATION):
            end.complain(f"follow-up from {start.name!r} differs between patients. {_settle(None)}")
            return


def check_timed_covariates(
    reading: Reading, study: Study, events: Floats, *, offer_time: bool = False
) -> bool:
    """Complain of covariates that end at events as follow-up does, and say whether any did."""
    reading, happened = _sampled(reading, events)
    found = [c for c in _doubted(reading, study) if is_follow_up(c, happened, is_covariate=True)]
    for column in found:
        is_offered = offer_time and column is found[0]
        column.complain(_NO_COVARIATE + (f". {_settle(column)}" if is_offered else ""))
    return bool(found)


def check_covariates_against(reading: Reading, study: Study, response: Response) -> None:
    """Complain of a covariate that is the outcome's own follow-up again, as in another unit."""
    times = pd.Series(response.time, dtype=float)[~np.isnan(response.value)]
    for column in _doubted(reading, study):
        pairs = pd.DataFrame({"time": times, "covariate": pd.Series(column.parsed.values)}).dropna()
        varies = len(pairs) and pairs.nunique().min() >= 2 * _FEWEST
        if varies and pairs.rank().corr().to_numpy()[0, 1] > 0.95:
            column.complain(_NO_COVARIATE)


def is_named_follow_up(column: Column) -> bool:
    """Whether its name alone suggests the time for which each patient was followed."""
    return _is_plainly_named(column) or _is_bare_unit(column)


def named_follow_up(reading: Reading, but: Iterable[str | None]) -> Column | None:
    """The first column of varied numbers whose name suggests follow-up."""
    named = filter(is_named_follow_up, every_column(reading, but))
    return next((c for c in named if pd.Series(c.parsed.values).nunique() >= _FEWEST), None)


def _settle(follow_up: Column | None) -> str:
    time = "a column of the time from randomisation as `time`"
    if follow_up:
        time = f"`{setting('time', follow_up.name)}`"
    return (
        f'To model the time to the event, add `kind = "time"` and {time} under [outcome]. To '
        "compare only whether the event was seen, ignoring how long each patient was followed, "
        'add `kind = "binary"` under [outcome]'
    )


def _doubted(reading: Reading, study: Study) -> list[Column]:
    return named_columns(reading, (name for name, c in study.covariates.items() if not c.baseline))


def _sampled(reading: Reading, events: Floats) -> tuple[Reading, Mask]:
    """Enough of the rows with an outcome, and whether each had the event."""
    rows = np.flatnonzero(~np.isnan(events))
    sample = np.zeros(len(events), bool)
    sample[np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]] = True
    return reading.among(sample), events[sample] > 0


def _has_unit(column: Column) -> bool:
    return mentions(column, _UNIT) and not mentions(column, _BEFORE)


def _is_plainly_named(column: Column) -> bool:
    return is_called(column, _PLAIN_FOLLOW_UP) or (
        _has_unit(column) and mentions(column, _FOLLOW_UP)
    )


def _is_bare_unit(column: Column) -> bool:
    return is_called(column, rf"({_UNIT})( ({_UNIT}))?")


def is_follow_up(column: Column, happened: Mask, *, is_covariate: bool = False) -> bool:
    """Whether it is follow-up that differs. The less its name says so, the more its values must."""
    times = column.parsed.values
    if _is_plainly_named(column):
        return _split(times, happened) is not None
    if _is_bare_unit(column):
        return _ends_at_events(times, happened, _Bar(z=3) if is_covariate else _Bar())
    if _has_unit(column):
        return _ends_at_events(times, happened, _WITH_UNIT)
    is_duration = mentions(column, _DURATION) and not mentions(column, _BEFORE)
    return _ends_at_events(times, happened, _SOME_DURATION if is_duration else _BY_VALUES_ALONE)


def _ends_at_events(times: Floats, happened: Mask, bar: _Bar) -> bool:
    """Whether events come from time zero on, while few other patients leave early."""
    if not (split := _split(times, happened)):
        return False
    stopped, others = split
    share, z = _earlier(stopped, others)
    low, middle, high = np.quantile(others, [0.1, 0.5, 0.98])
    return bool(
        np.quantile(stopped, 0.1) < max(bar.start * middle, 0.45 * low)
        and low >= bar.stay * middle
        and (not middle or high <= bar.end * middle)
        and share >= bar.share
        and z >= bar.z
        and middle >= bar.steps * np.diff(np.unique(np.r_[stopped, others])).min()
    )


def _split(times: Floats, happened: Mask) -> tuple[Floats, Floats] | None:
    """The times of the group whose follow-up stopped sooner, and the others', if those vary.

    The event may be death or survival, so either group may be the earlier.
    """
    known = np.isfinite(times)
    stopped, others = times[known & happened], times[known & ~happened]
    if min(len(stopped), len(others)) < _FEWEST or times[known].min() < 0:
        return None
    if len(np.unique(times[known])) < 2 * _FEWEST:
        return None
    if _earlier(stopped, others)[0] < 0.5:
        stopped, others = others, stopped
    varies = np.mean(others < 0.8 * np.quantile(others, 0.9)) >= 0.05
    return (stopped, others) if varies else None


def _earlier(first: Floats, second: Floats) -> tuple[float, float]:
    """The chance that one of `first` is below one of `second`, and its Mann-Whitney z."""
    m, n = len(first), len(second)
    ordered = np.sort(second)
    below = np.searchsorted(ordered, first, "left") + np.searchsorted(ordered, first, "right")
    share = 1 - float(below.mean()) / (2 * n)
    return share, (share - 0.5) / ((m + n + 1) / (12 * m * n)) ** 0.5


def _dates(columns: list[Column]) -> Iterator[tuple[Column, Floats]]:
    """The columns that hold dates, as days."""
    for column in columns:
        text = column.cells.astype("str")
        for pattern, layouts in _DATE_LAYOUTS.items():
            if text.head(100).str.match(pattern).any():
                cells = text.str.extract(f"^({pattern})")[0].str.replace(r"[-./ ]", "-", regex=True)
                tried = (pd.to_datetime(cells, format=each, errors="coerce") for each in layouts)
                dates = max(tried, key=lambda parsed: parsed.count())
                yield column, np.asarray((dates - pd.Timestamp(0)).dt.days, float)
