"""Guessing each column's role from its name and its values."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from .arms import plain_control
from .columns import Column, Reading
from .guessing_covariates import Kind, guess_covariates
from .limits import MAX_ARMS
from .names import plainly_named, quoted
from .outcomes import plain_event
from .profiles import EARLIER, OUTCOME, TREATMENT, Profile
from .table import Table

_TOTAL = r"n|total|size|patients|participants|randomi[sz]ed"
_DOSE = (r"dos(e|age)|exposure", r"mg|mcg")
_GROUP = (r"(trial|study)(id)?", r"author")


@dataclass(frozen=True)
class Draft:
    """Best guesses at a study. None stands for what could not be told."""

    outcome: str | None = None
    event: str | None = None
    total: str | None = None
    treatment: str | None = None
    reference: str | None = None
    dose: str | None = None
    groups: str | None = None
    covariates: dict[str, Kind] = field(default_factory=dict)
    doubtful: dict[str, tuple[Kind, str]] = field(default_factory=dict)
    """Columns that are not taken as covariates unless the user says so, with the reason."""
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The values of each column that has few enough to choose from."""
    unsure: tuple[str, ...] = ()


def guess_roles(table: Table) -> Draft:
    """Guess by general rules, and say in `unsure` what the user must settle or check."""
    reading = Reading(table)
    free = {name: Profile.of(Column(reading, name)) for name in table.frame.columns}
    levels = {k: p.levels.names for k, p in free.items() if p.levels and p.count <= MAX_ARMS}
    unsure = list(table.notes)

    def take(role: str, patterns: Iterable[str], among: Iterable[Profile]) -> Profile | None:
        options = [profile for profile in among if not profile.says(EARLIER)]
        named = next(filter(None, ([p for p in options if p.says(x)] for x in patterns)), None)
        if named and len(named) > 1:
            others = quoted(profile.name for profile in named[1:])
            unsure.append(f"The {role} is taken to be {named[0].name!r}, but could be {others}.")
        return free.pop(named[0].name) if named else None

    def last(role: str, options: list[Profile]) -> Profile | None:
        if not options:
            unsure.append(f"No column looks like the {role}.")
            return None
        unsure.append(f"No name marks the {role}; {options[-1].name!r} is a guess from its values.")
        return free.pop(options[-1].name)

    dose = take("dose", _DOSE, (p for p in free.values() if _is_amount(p) and p.count > 1))
    groups = take("trial", _GROUP, free.values()) if dose else None
    total = _find_total(free.values())
    if total:
        del free[total.name]
    arms = [p for p in free.values() if 2 <= p.count <= (MAX_ARMS if p.numbers is None else 6)]
    treatment = take("treatment", TREATMENT, arms)
    with_placebo = [p for p in arms if plainly_named(levels[p.name], ("placebo", "control"))]
    if not treatment and (with_placebo or not dose):
        treatment = last("treatment", with_placebo)
    outcomes = [p for p in free.values() if (_counts_within(p, total) if total else p.count == 2)]
    outcome = take("outcome", OUTCOME, outcomes) or last("outcome", outcomes)

    event = reference = None
    if outcome and not total:
        names = levels[outcome.name]
        event = plain_event(Column(reading, outcome.name), names)
        event = event or plainly_named(names, ("yes", "y"))
        if event is None:
            unsure.append(f"Which of {quoted(names)} in {outcome.name!r} is the event?")
    if treatment:
        reference = plain_control(levels[treatment.name])
        if reference is None and not dose:
            unsure.append(f"Which of {quoted(levels[treatment.name])} is the control arm?")
    if dose:
        unsure.append(f"What is the unit of {dose.name!r}, and is it the same for every drug?")

    covariates, doubtful = guess_covariates(
        free, outcome, treatment, has_dose=bool(dose), has_total=bool(total)
    )
    if doubtful:
        unsure.append(f"Not taken as covariates: {quoted(doubtful, most=12)}.")
    if covariates:
        unsure.append("Check that every covariate was known before randomisation.")
    unsure.append("Is the event harmful or wanted? `harmful` is never guessed.")
    y, n, arm, amount, trial = (
        profile.name if profile else None for profile in (outcome, total, treatment, dose, groups)
    )
    return Draft(
        y, event, n, arm, reference, amount, trial, covariates, doubtful, levels, (*unsure,)
    )


def _is_amount(profile: Profile) -> bool:
    return profile.numbers is not None and not (profile.numbers < 0).any()


def _counts_within(profile: Profile, total: Profile) -> bool:
    if profile.numbers is None or total.numbers is None:
        return False
    counts = np.nan_to_num(profile.numbers)
    return not ((counts < 0) | (counts != counts.round()) | (counts > total.numbers)).any()


def _find_total(profiles: Iterable[Profile]) -> Profile | None:
    """The largest count named like a total, unless some column is plainly a patient's outcome."""
    profiles = list(profiles)
    if any(p.count == 2 and p.numbers is None and p.says("|".join(OUTCOME)) for p in profiles):
        return None
    totals = [p for p in profiles if p.says(_TOTAL) and _counts_within(p, p)]
    totals = [t for t in totals if any(p is not t and _counts_within(p, t) for p in profiles)]
    return max(totals, key=lambda p: np.nansum(np.asarray(p.numbers)), default=None)
