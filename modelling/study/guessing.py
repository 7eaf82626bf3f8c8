"""Guessing each column's role from its name and its values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from .arms import plain_control
from .columns import Column, Levels, Reading
from .covariates import holds_numbers
from .limits import MAX_ARMS, MAX_GROUPS
from .names import plainly_named, quoted
from .outcomes import plain_event
from .table import Table
from .trial import Floats

type Kind = Literal["smooth", "linear", "category"]

# Each is matched against whole words of a column's name; earlier patterns are surer.
_OUTCOME = (
    r"outcome|primary|endpoint|events?",
    r"dea(d|ths?)|died|mortality|surviv\w*|alive|respon\w+|remi(ssion|tters?)|relapsed?|cured?",
    r"success\w*|failure|recover\w*|cases|status|[ry]|(day|week|month|year) \d+",
)
_TREATMENT = (
    r"treat(ment|ed)?|trt\w*|tx|rx\w*|arm|alloc\w*|interven\w*|drug|agent",
    r"group|rand\w*",
)
_TOTAL = r"n|total|size|patients|participants|randomi[sz]ed"
_DOSE = (r"dos(e|age)|exposure", r"mg|mcg")
_GROUP = (r"(trial|study)(id)?", r"author")
_ID = r"^(id|(u?subj|pat|p|rec|case)id|rownames|column \d+)$|\b(id|subject|patient|record|mrn)$"
_PLACE = r"site|cent(er|re)|region|country|hospital|clinic"
_LATER = r"\w*bleed\w*|adverse|s?ae|drop\w*|withdr\w*|discharge\w*|follow\w*|fu|post|change|final"
_EARLIER = r"prev\w*|prior|history|hx|base\w*|pre"
_FEW_LEVELS = 12
_EVENTS_FOR_SMOOTHS = 200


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


@dataclass(frozen=True)
class _Profile:
    name: str
    words: str
    levels: Levels | None
    numbers: Floats | None

    @classmethod
    def of(cls, column: Column) -> "_Profile":
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", column.name)
        numbers = column.parsed.values
        is_numeric = holds_numbers(column) or bool(
            (numbers > 2).any() and not column.value_labels and not column.parsed.text.any()
        )
        levels = column.levels(MAX_GROUPS)
        return cls(column.name, " ".join(words).lower(), levels, numbers if is_numeric else None)

    @property
    def count(self) -> int:
        return len(self.levels.names) if self.levels else MAX_GROUPS + 1

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self.words))


def guess_roles(table: Table) -> Draft:
    """Guess by general rules, and say in `unsure` what the user must settle or check."""
    reading = Reading(table)
    free = {name: _Profile.of(Column(reading, name)) for name in table.frame.columns}
    levels = {k: p.levels.names for k, p in free.items() if p.levels and p.count <= MAX_ARMS}
    unsure = list(table.notes)

    def take(role: str, patterns: Iterable[str], among: Iterable[_Profile]) -> _Profile | None:
        options = [profile for profile in among if not profile.says(_EARLIER)]
        named = next(filter(None, ([p for p in options if p.says(x)] for x in patterns)), None)
        if named and len(named) > 1:
            others = quoted(profile.name for profile in named[1:])
            unsure.append(f"The {role} is taken to be {named[0].name!r}, but could be {others}.")
        return free.pop(named[0].name) if named else None

    def last(role: str, options: list[_Profile]) -> _Profile | None:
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
    treatment = take("treatment", _TREATMENT, arms)
    with_placebo = [p for p in arms if plainly_named(levels[p.name], ("placebo", "control"))]
    if not treatment and (with_placebo or not dose):
        treatment = last("treatment", with_placebo)
    outcomes = [p for p in free.values() if (_counts_within(p, total) if total else p.count == 2)]
    outcome = take("outcome", _OUTCOME, outcomes) or last("outcome", outcomes)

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

    covariates: dict[str, Kind] = {}
    doubtful: dict[str, tuple[Kind, str]] = {}
    smooth = not dose and outcome is not None and _rarer_count(outcome) >= _EVENTS_FOR_SMOOTHS
    for name, profile in free.items():
        if profile.count < 2 or _is_id(profile):
            continue
        kind: Kind = "smooth" if smooth and profile.count >= 20 else "linear"
        if profile.numbers is None or profile.says(_PLACE):
            kind = "category"
        reason = _doubt(profile, kind, outcome, None if dose else treatment)
        if reason := "describes an arm, not a patient" if total else reason:
            doubtful[name] = kind, reason
        else:
            covariates[name] = kind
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


def _is_amount(profile: _Profile) -> bool:
    return profile.numbers is not None and not (profile.numbers < 0).any()


def _counts_within(profile: _Profile, total: _Profile) -> bool:
    if profile.numbers is None or total.numbers is None:
        return False
    counts = np.nan_to_num(profile.numbers)
    return not ((counts < 0) | (counts != counts.round()) | (counts > total.numbers)).any()


def _find_total(profiles: Iterable[_Profile]) -> _Profile | None:
    """The largest count named like a total, unless some column is plainly a patient's outcome."""
    profiles = list(profiles)
    if any(p.count == 2 and p.numbers is None and p.says("|".join(_OUTCOME)) for p in profiles):
        return None
    totals = [p for p in profiles if p.says(_TOTAL) and _counts_within(p, p)]
    totals = [t for t in totals if any(p is not t and _counts_within(p, t) for p in profiles)]
    return max(totals, key=lambda p: np.nansum(np.asarray(p.numbers)), default=None)


def _is_id(profile: _Profile) -> bool:
    if profile.count > _FEW_LEVELS and re.search(_ID, profile.words):
        return True
    if profile.numbers is None:
        return profile.count > MAX_GROUPS  # or free text, or dates
    return len(profile.numbers) > 30 and bool(np.median(np.diff(np.sort(profile.numbers))) == 1)


def _rarer_count(outcome: _Profile) -> int:
    codes = outcome.levels.codes if outcome.levels else np.zeros(0, np.intp)
    return int(np.bincount(codes[codes >= 0], minlength=2).min())


def _doubt(
    profile: _Profile, kind: Kind, outcome: _Profile | None, treatment: _Profile | None
) -> str | None:
    """Why a column may not be a baseline covariate."""
    is_dated = profile.count == 2 and re.search(r"\D \d{2,3}$", profile.words)
    if not profile.says(_EARLIER):
        if is_dated or profile.says("|".join((*_OUTCOME[:2], _LATER))):
            return "may have been measured after randomisation"
        if profile.says(_TREATMENT[0]):
            return "may be another treatment; keep it if that was randomised too"
    if kind == "category" and profile.count > _FEW_LEVELS:
        return "has many levels"
    if profile.levels is None:
        return None
    codes = profile.levels.codes
    if (codes < 0).mean() > 0.5:
        return "is mostly missing"
    if profile.count <= _FEW_LEVELS and treatment and treatment.levels:
        counts = _cross(codes, treatment.levels.codes)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        if freedom and chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) < 1e-5:
            return "differs by arm far more than randomisation allows"
    if profile.count == 2 and outcome and outcome.levels:
        counts = _cross(codes, outcome.levels.codes)
        pure = counts == counts.sum(axis=1, keepdims=True)
        if ((counts.sum(axis=0) / counts.sum()) ** counts < 1e-5)[pure].any():
            return "decides the outcome, so may be a part of it"
    return None


def _cross(first: np.ndarray, second: np.ndarray) -> Floats:
    rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in (first, second))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    return counts
