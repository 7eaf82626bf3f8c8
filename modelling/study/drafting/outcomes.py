"""Guessing which column is the outcome, of which kind, and the lines that it needs."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from ..checks.baseline import differs_by_arm
from ..checks.follow_up import is_follow_up, is_named_follow_up
from ..checks.suspect_values import missing_codes
from ..coding.level_order import guess_order
from ..coding.outcomes.durations import unit_of
from ..coding.outcomes.events import cdisc_event, is_censoring_flag, plain_event
from ..coding.outcomes.ordinal import doubtful_levels
from ..coding.outcomes.time import is_death
from ..names import level_key, plainly_named, quoted, spell
from ..spec import Kind
from . import vocabulary as words
from .profiles import Profile
from .rows import is_count

type Test = Callable[[Profile], object]

_SHORT_SCALE = 11
_MOST_ENDINGS = 6


@dataclass
class OutcomeGuess:
    """A column as the outcome."""

    column: str
    kind: Kind = "binary"
    event: str | None = None
    competing: tuple[str, ...] = ()
    time: str | None = None
    time_unit: str | None = None
    levels: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    """Values that may stand for no value, which is for the user to decide."""
    unsure: list[str] = field(default_factory=list)


def outcome_tests(profiles: Collection[Profile]) -> list[Test]:
    """Signs that a column of patients' own values is the outcome, the surest first."""
    surest, likely, possible, bare = (_binary_saying(pattern) for pattern in words.OUTCOME)
    timed = [p for p in profiles if _is_duration(p)]
    return [
        lambda p: timed and (p.words == "cnsr" or p.name.endswith(".status")),  # CDISC, R's Surv
        surest,
        lambda p: p.says(words.MAIN) and may_be_outcome(p),
        likely,
        lambda p: timed and _lists_endings(p),
        possible,
        lambda p: p.is_binary and any(_ends(time, p) for time in timed),
        bare,
        lambda p: may_be_outcome(p) and not p.is_binary and p.says(words.EPISODES) and is_count(p),
        lambda p: _is_named_measure(p) and p.says(r"p?chg|chang\w*"),
        _is_named_measure,
    ]


def may_be_outcome(profile: Profile) -> bool:
    """Whether its values could be an outcome of some kind, and its name gives it no other role."""
    if profile.is_binary:
        return True
    others = (words.ID, words.TRIAL, words.PLACE, words.DOSE, *words.ARM)
    if any(map(profile.is_called, others)) or profile.column.cells.dtype.kind in "Mm":
        return False
    if _is_duration(profile) and profile.words != "aval":
        return False
    return profile.count > 2 and (profile.numbers is not None or profile.count <= _SHORT_SCALE)


def changed_by(treatment: Profile | None, profiles: list[Profile]) -> list[Profile]:
    """Those that differ by arm, as only what comes after randomisation can."""

    def differs(profile: Profile, arm: Profile) -> bool:
        values = profile.codes.astype(float) + 1 if profile.numbers is None else profile.numbers
        return differs_by_arm(values, arm.codes, is_numeric=profile.numbers is not None)

    return [profile for profile in profiles if treatment and differs(profile, treatment)]


def scale_behind(flag: Profile, profiles: Iterable[Profile]) -> Profile | None:
    """The scale of which a yes-or-no column is merely one cut, and which therefore says more."""
    for scale in profiles:
        if scale.numbers is not None and 2 < scale.count <= _SHORT_SCALE and scale.determines(flag):
            known = np.flatnonzero(~np.isnan(scale.numbers))
            in_order = flag.codes[known[np.argsort(scale.numbers[known])]]
            is_cut = len(known) >= 5 * scale.count and np.count_nonzero(np.diff(in_order)) == 1
            if is_cut and _kind_of_values(scale, has_time=False) == "ordinal":
                return scale
    return None


def guess_outcome(profile: Profile, others: Collection[Profile]) -> OutcomeGuess:
    """What a column of patients' own values would be as the outcome."""
    guess = OutcomeGuess(profile.name)
    timed = _nearest_first(profile, [p for p in others if _is_duration(p)])
    time = None
    if profile.is_binary:
        time = _follow_up_of(profile, others)
        guess.kind = "time" if time else "binary"
        _guess_event(guess, profile)
    elif timed and _lists_endings(profile):
        guess.kind, time = "time", timed[0]
        _guess_endings(guess, profile)
    else:
        guess.kind = _kind_of_values(profile, has_time=bool(timed))
        time = timed[0] if timed and guess.kind == "count" else None
        _guess_values(guess, profile)
    return with_time(guess, time) if time else guess


def with_time(guess: OutcomeGuess, time: Profile) -> OutcomeGuess:
    guess.time, guess.time_unit = time.name, unit_of(time.column)
    unit = "" if guess.time_unit else " Give its `time_unit`."
    guess.unsure.append(f"Check that {time.name!r} is the follow-up for {guess.column!r}.{unit}")
    return guess


def _binary_saying(pattern: str) -> Test:
    return lambda profile: profile.is_binary and profile.says(pattern)


def _is_named_measure(profile: Profile) -> bool:
    named = "|".join((*words.OUTCOME[:2], words.SCALE, words.MEASURE, words.SINCE))
    return not profile.is_binary and may_be_outcome(profile) and profile.says(named)


def _is_duration(profile: Profile) -> bool:
    """Whether it is named as follow-up is, and holds times that vary. Calendar years do not count."""
    times = profile.numbers
    if times is None or profile.count < 5 or np.nanmedian(times) <= 0:
        return False
    is_year = np.nanmin(times) > 1900 and np.nanmax(times) < 2100
    is_named = is_named_follow_up(profile.column) or profile.says(rf"{words.PERSON_TIME}|time$")
    return is_named and not is_year and not profile.is_earlier


def _nearest_first(status: Profile, times: Iterable[Profile]) -> list[Profile]:
    """Those that share a word with it first, as os_time does with os_event; then the plainest."""
    own = set(status.words.split())

    def distance(time: Profile) -> tuple[int, bool, int]:
        parts = time.words.split()
        return -len(own.intersection(parts)), not _is_duration(time), len(parts)

    return sorted(times, key=distance)


def _ends(time: Profile, flag: Profile) -> bool:
    """Whether `fit` would take it for follow-up, or all but those with the event reach one end."""
    assert time.numbers is not None
    happened = flag.codes == 0
    if is_follow_up(time.column, happened):
        return True
    sides = [time.numbers[side & ~np.isnan(time.numbers)] for side in (happened, ~happened)]
    if not _is_duration(time) or min(map(len, sides)) < 5:
        return False
    early, late = sorted(sides, key=lambda side: float(np.median(side)))
    return bool(np.median(early) < 0.8 * np.quantile(late, 0.9) <= np.quantile(late, 0.1))


def _follow_up_of(flag: Profile, others: Collection[Profile]) -> Profile | None:
    is_status = is_censoring_flag(flag.column) or flag.name.endswith(".status")
    times = [p for p in others if p.numbers is not None and p.count >= 5 and not p.is_earlier]
    ranked = _nearest_first(flag, (p for p in times if not p.is_called(words.TRAIT)))
    return next((p for p in ranked if (is_status and _is_duration(p)) or _ends(p, flag)), None)


def _says(level: str, pattern: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", level_key(level).replace("_", " ")))


def _lists_endings(profile: Profile) -> bool:
    """Whether it gives more than two ways in which follow-up ended."""
    if not 2 < profile.count <= _MOST_ENDINGS:
        return False
    if profile.numbers is not None:
        is_rating = profile.says(rf"{words.SCALE}|performance|events")
        return profile.says(words.STATUS) and is_count(profile) and not is_rating
    has_censored = any(_says(name, words.CENSORED) for name in profile.names)
    return has_censored and any(is_death(n) or _says(n, words.SETBACK) for n in profile.names)


def _guess_event(guess: OutcomeGuess, flag: Profile) -> None:
    names = flag.names
    if event := cdisc_event(flag.column, names):
        guess.event = event
        guess.unsure.append(
            f"In {flag.name!r}, as in any ADaM file, 0 is the event and 1 is censored."
        )
    elif flag.is_ticked:
        guess.event = names[0]
        guess.unsure.append(
            f"Does an empty cell in {flag.name!r} mean no event? If so, set `blank`."
        )
    elif not flag.says(r"cens\w*"):  # either way round is in use
        deaths = [name for name in names if is_death(name) and guess.kind == "time"]
        yes = plainly_named(names, ("yes", "y", "ja", "oui", "si"))
        guess.event = plain_event(flag.column, names) or yes or _only(deaths)
    if guess.event is None:
        guess.unsure.append(f"Which of {quoted(names)} in {flag.name!r} is the event?")


def _guess_endings(guess: OutcomeGuess, status: Profile) -> None:
    """A setback is the event and death competes with it; or else death is, and the rest compete."""
    guess.event = cdisc_event(status.column, status.names)
    if guess.event:
        return
    ended = [name for name in status.names if not _says(name, words.CENSORED)]
    deaths = [name for name in ended if is_death(name)]
    setbacks = [name for name in ended if _says(name, words.SETBACK) and name not in deaths]
    guess.event = _only(setbacks or deaths)
    if guess.event:
        guess.competing = tuple(name for name in ended if name != guess.event)
    guess.unsure.append(
        f"Which of {quoted(status.names)} in {status.name!r} is the event, and which are "
        "`competing`? Any other is censoring."
    )


def _kind_of_values(profile: Profile, *, has_time: bool) -> Kind:
    if profile.numbers is None:
        return "ordinal"
    if is_count(profile) and not profile.says(rf"{words.SCALE}|score"):
        sizes = np.bincount(profile.codes[profile.codes >= 0])
        tails_off = np.nanmin(profile.numbers) == 0 and sizes[:2].sum() > sizes.sum() / 2
        if profile.says(words.EPISODES) or (tails_off and (has_time or sizes[-1] <= 2)):
            return "count"
    is_short = profile.count <= _SHORT_SCALE and 2 * profile.count <= len(profile.codes)
    return (
        "ordinal"
        if is_short and not (profile.numbers > np.floor(profile.numbers)).any()
        else "continuous"
    )


def _guess_values(guess: OutcomeGuess, profile: Profile) -> None:
    column, ask = profile.column, guess.unsure.append
    ask(f"Check that {profile.name!r} is of the kind {guess.kind!r}.")
    if guess.kind == "ordinal":
        coded = {label: code for code, label in column.value_labels.items()}
        doubtful, order = doubtful_levels(column, profile.names), guess_order(column, profile.names)
        guess.codes = tuple(coded.get(name, name) for name in doubtful)
        guess.levels = tuple(coded.get(name, name) for name in order if name not in doubtful)
        if profile.numbers is None:
            ask("Check that `levels` runs from one end of the scale to the other.")
    else:
        guess.codes = tuple(map(spell, missing_codes(column.parsed.values, column.value_labels)))
    if guess.codes:
        ask(f"In {profile.name!r}, does {' or '.join(guess.codes)} mean no value? Set `missing`.")


def _only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None
