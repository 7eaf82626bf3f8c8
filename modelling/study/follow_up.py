"""Noticing that patients were followed for different times, which a yes or no outcome ignores."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from .cells import every_column, is_called, mentions, named_columns, used_columns
from .columns import Column, Mask, Reading
from .outcomes import is_censoring_flag
from .spec import Study
from .trial import Floats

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
_BEFORE = (
    r"age|since|onset|prior|prev\w*|before|base\w*|history|diagnos\w+|symptoms?"
    r"|pack|smok\w+|disease|illness|educ\w+|gestation\w*|delay"
)
_SETTLE = (
    "Time to an event is not modelled. To compare only whether the event was seen, ignoring "
    'how long each patient was followed, add `kind = "binary"` under [outcome]'
)
_FEWEST = 5
_MOST_DATES = 8
_MOST_ROWS = 20_000


def check_follow_up(reading: Reading, study: Study, events: Floats) -> None:
    """Complain of censoring, unless the study accepts it; and of follow-up as a covariate."""
    is_accepted = study.outcome.kind == "binary"
    for flag in named_columns(reading, [study.outcome.column]):
        if is_censoring_flag(flag) and not is_accepted:
            flag.complain(f"it is a censoring flag, so follow-up differs. {_SETTLE}")
            is_accepted = True
    rows = np.flatnonzero(~np.isnan(events))
    sample = np.zeros(len(events), bool)
    sample[np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]] = True
    reading, happened = reading.among(sample), events[sample] > 0

    doubted = [name for name, covariate in study.covariates.items() if not covariate.baseline]
    for column in named_columns(reading, doubted):
        if _is_follow_up(column, happened, is_covariate=True):
            column.complain(
                "it looks like the time for which each patient was followed, which cannot be a "
                "covariate. Remove it from [covariates], or if it was known before randomisation "
                "give it `baseline = true`" + ("" if is_accepted else f". {_SETTLE}")
            )
            is_accepted = True
    if is_accepted:
        return
    others = every_column(reading, but=used_columns(study))
    for column in others:
        if _is_follow_up(column, happened, is_covariate=False):
            column.complain(f"it looks like follow-up that differs between patients. {_SETTLE}")
            return
    for (start, began), (end, ended) in permutations(list(_dates(others))[:_MOST_DATES], 2):
        if any(_ends_at_events(*split) for split in _splits(ended - began, happened)):
            end.complain(f"follow-up from {start.name!r} differs between patients. {_SETTLE}")
            return


def _is_follow_up(column: Column, happened: Mask, *, is_covariate: bool) -> bool:
    """The less its name says so, the more its values must."""
    times = column.parsed.values
    has_unit = mentions(column, _UNIT) and not mentions(column, _BEFORE)
    is_plain = is_called(column, _PLAIN_FOLLOW_UP) or (has_unit and mentions(column, _FOLLOW_UP))
    for stopped, others in _splits(times, happened):
        z = _earlier(stopped, others)[1]
        starts_at_zero = np.quantile(stopped, 0.1) < 0.5 * np.median(others)
        is_bare = is_called(column, rf"({_UNIT})( ({_UNIT}))?") and starts_at_zero
        if is_plain or (is_bare and (not is_covariate or z > 3)):
            return True
        # Baseline durations predict events too, but many patients with none have short ones.
        stay = np.quantile(others, 0.1) > 0.2 * np.median(others) > 0
        if (has_unit and starts_at_zero and stay and z > 5) or _ends_at_events(stopped, others):
            return True
    return False


def _splits(times: Floats, happened: Mask) -> Iterator[tuple[Floats, Floats]]:
    """The times of the group whose follow-up stopped sooner, and the others', if those vary.

    The event may be death or survival, so either group may be the earlier.
    """
    known = np.isfinite(times)
    stopped, others = times[known & happened], times[known & ~happened]
    if min(len(stopped), len(others)) < _FEWEST or times[known].min() < 0:
        return
    if len(np.unique(times[known])) < 2 * _FEWEST:
        return
    if _earlier(stopped, others)[0] < 0.5:
        stopped, others = others, stopped
    if np.mean(others < 0.8 * np.quantile(others, 0.9)) >= 0.05:
        yield stopped, others


def _earlier(first: Floats, second: Floats) -> tuple[float, float]:
    """The chance that one of `first` is below one of `second`, and its Mann-Whitney z."""
    m, n = len(first), len(second)
    ordered = np.sort(second)
    below = np.searchsorted(ordered, first, "left") + np.searchsorted(ordered, first, "right")
    share = 1 - float(below.mean()) / (2 * n)
    return share, (share - 0.5) / ((m + n + 1) / (12 * m * n)) ** 0.5


def _ends_at_events(stopped: Floats, others: Floats) -> bool:
    """Whether events come from time zero on, while few other patients leave early."""
    share, z = _earlier(stopped, others)
    low, middle = np.quantile(others, [0.1, 0.5])
    early = np.quantile(stopped, 0.1)
    return bool(share > 0.7 and z > 5 and low > 0.4 * middle and early < 0.45 * low)


def _dates(columns: list[Column]) -> Iterator[tuple[Column, Floats]]:
    """The columns that hold dates, as days."""
    for column in columns:
        text = column.cells.astype("str")
        if text.head(100).str.match(r"\d{4}-\d\d-\d\d").any():
            dates = pd.to_datetime(text.str[:10], format="%Y-%m-%d", errors="coerce")
            yield column, np.asarray((dates - pd.Timestamp(0)).dt.days, float)
