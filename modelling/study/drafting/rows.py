"""Guessing what a row is: whose it is, whether it counts, and how many patients it stands for."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..coding.cells import is_called
from ..coding.outcomes.continuous import SD, SE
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
            and any(_is_tabulated_outcome(p) for p in others)
            and np.prod([float(max(p.count, 1)) for p in others]) <= 4 * len(profile.codes)
            and combinations(*others) == len(profile.codes)
        ):
            return profile
    return None


def _is_tabulated_outcome(profile: Profile) -> bool:
    """Whether it is a named yes or no, or a scale whose levels are listed for each arm."""
    if profile.is_binary:
        return profile.says("|".join(words.OUTCOME))
    roles = (words.ID, words.TRIAL, words.TRAIT, words.PLACE, words.DOSE, *words.ARM)
    is_listed = 2 < profile.count <= 0.6 * len(profile.codes)
    is_events = profile.numbers is not None and profile.says(r"r|events|responders|deaths|cases")
    return is_listed and not is_events and not any(map(profile.is_called, roles))


@dataclass(frozen=True)
class ArmSummary:
    """The columns of a table of arms whose outcome is a mean, or events over person-time."""

    outcome: Profile
    total: Profile | None
    se: Profile | None = None
    sd: Profile | None = None
    time: Profile | None = None


def find_summary(profiles: Collection[Profile]) -> ArmSummary | None:
    """A mean beside its spread, or events beside person-time, unless the rows look like patients."""
    rows = max((len(p.codes) for p in profiles), default=0)
    has_trials = any(p.is_called(words.TRIAL) and p.count > 1 for p in profiles)
    if find_id(profiles) and not has_trials and rows > _MOST_VISITS:
        return None
    numeric = [p for p in profiles if not p.column.parsed.text.all() and not p.is_earlier]
    numeric = [p for p in numeric if not p.says(f"{words.TRAIT.core}|{words.DOSE.core}|bmi")]
    total = next((p for p in numeric if p.is_called(words.TOTAL) and is_count(p)), None)
    if rows > (10 * _MOST_ARM_ROWS if has_trials else _MOST_ARM_ROWS if total else _MOST_VISITS):
        return None
    numeric = [p for p in numeric if p is not total and not p.is_called(words.TRIAL)]
    named = "|".join((*words.OUTCOME[:2], "r|cases", words.EPISODES))
    events = [p for p in numeric if p.says(named) and is_count(p)]
    time = next((p for p in numeric if p.mentions(words.PERSON_TIME)), None)
    if total and time and events:
        return ArmSummary(events[0], total, time=time)
    se, sd = (next((p for p in numeric if is_called(p.column, n)), None) for n in (SE, SD))
    if not (spread := se or sd):
        return None
    means = [p for p in numeric if p is not se and p is not sd]
    if events and not any(p.says(r"y|means?|chang\w*") for p in means):
        return None
    names = [p.name for p in numeric]

    def distance(mean: Profile) -> tuple[bool, float]:
        """One that is named as a mean first; then the nearest, which is usually on the left."""
        gap = names.index(spread.name) - names.index(mean.name)
        return not mean.says(r"y|means?|avg|average"), abs(gap - 0.25)

    mean = min(means, key=distance, default=None)
    return ArmSummary(mean, total, se, None if se else sd) if mean else None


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
    # In small arms, percentages under a plain heading exceed the total. `fit` then asks.
    if (
        profile.says("|".join(words.OUTCOME))
        and is_count(profile)
        and np.nanmax(np.asarray(profile.numbers)) <= 100
        and np.nanmin(np.asarray(total.numbers)) >= 5
    ):
        return True
    return is_count(profile, total) and not profile.is_called(words.Name(words.FOLLOW_UP))
