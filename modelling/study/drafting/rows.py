"""Guessing what a row is: whose it is, whether it counts, and how many patients it stands for."""

from collections.abc import Collection

import numpy as np

from ..names import plainly_named
from . import vocabulary as words
from .profiles import YES, Profile, combinations

_MOST_VISITS = 30
_MOST_ARM_ROWS = 200


def find_id(profiles: Collection[Profile]) -> Profile | None:
    """The column that names patients: called so, and with no more rows each than visits give."""
    named = [p for p in profiles if p.is_called(words.ID)]
    plausible = [p for p in named if p.count > max(12, len(p.codes) / _MOST_VISITS)]
    return max(plausible, key=lambda p: (p.words == "usubjid", p.count), default=None)


def find_population(profiles: Collection[Profile]) -> dict[str, str]:
    """The flag of the intention-to-treat population, if there is one, and its value for yes."""
    flags = sorted(
        (p for p in profiles if p.is_called(words.POPULATION)), key=lambda p: not p.says("itt(fl)?")
    )
    if flags and (yes := plainly_named(flags[0].names, YES)):
        return {flags[0].name: yes}
    return {}


def find_visits(profiles: Collection[Profile], patient: Profile | None) -> list[Profile]:
    """The columns that tell one patient's rows apart."""
    if patient is None or patient.count > 0.9 * len(patient.codes):
        return []
    rows, apart = len(patient.codes), list[Profile]()
    few = [p for p in profiles if 1 < p.count <= _MOST_VISITS and (p.codes >= 0).all()]
    for profile in sorted(few, key=lambda p: (not p.says("paramcd|a?visit"), p.count)):
        before, after = combinations(patient, *apart), combinations(patient, *apart, profile)
        # A visit splits nearly every patient's rows; an outcome splits only some.
        if (
            before < rows
            and after > 0.75 * min(before * profile.count, rows)
            and after >= 1.7 * before
        ):
            apart.append(profile)
    return apart


def is_count(profile: Profile, within: Profile | None = None) -> bool:
    """Whether it holds whole numbers from 0 up, none above those `within`."""
    if profile.numbers is None:
        return False
    counts = np.nan_to_num(profile.numbers)
    most = np.inf if within is None or within.numbers is None else within.numbers
    return not ((counts < 0) | (counts != counts.round()) | (counts > most)).any()


def find_frequency(profiles: Collection[Profile]) -> Profile | None:
    """A count, in a table that lists each combination of its other columns once."""
    for profile in profiles:
        others = [p for p in profiles if p is not profile]
        if (
            profile.is_called(words.FREQUENCY)
            and is_count(profile)
            and any(p.is_binary and p.says("|".join(words.OUTCOME)) for p in others)
            and np.prod([float(max(p.count, 1)) for p in others]) <= 4 * len(profile.codes)
            and combinations(*others) == len(profile.codes)
        ):
            return profile
    return None


def find_total(profiles: Collection[Profile]) -> Profile | None:
    """The largest count called a total, unless the rows look like patients."""
    flags = [p for p in profiles if p.is_binary]
    if any(p.says("|".join(words.OUTCOME)) for p in flags):
        return None
    has_trials = any(p.is_called(words.TRIAL) and p.count > 1 for p in profiles)
    totals = [
        total
        for total in profiles
        if total.is_called(words.TOTAL)
        and is_count(total)
        and (has_trials or len(total.codes) <= _MOST_ARM_ROWS)
        and any(p is not total and may_count_events(p, total) for p in profiles)
    ]
    return max(totals, key=lambda p: np.nansum(np.asarray(p.numbers)), default=None)


def may_count_events(profile: Profile, total: Profile) -> bool:
    """Whether it could be each row's events, as a count or a percentage."""
    if any(map(profile.is_called, (words.ID, words.TRIAL, words.TRAIT, words.DOSE, *words.ARM))):
        return False
    if profile.numbers is not None and profile.mentions(words.PERCENT):
        return not ((profile.numbers < 0) | (profile.numbers > 100)).any()
    return is_count(profile, total) and not profile.is_called(words.Name(words.FOLLOW_UP))
