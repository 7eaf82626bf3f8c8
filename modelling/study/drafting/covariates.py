"""Telling which of the remaining columns are plainly baseline, and why each other is not."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..checks.baseline import decides_outcome, differs_by_arm
from ..checks.suspect_values import MOST_LISTED, far_values, is_skewed, missing_codes
from ..limits import MAX_LEVELS
from . import vocabulary as words
from .profiles import Profile

type Kind = Literal["smooth", "linear", "category"]

_FEW_LEVELS = 12
_EVENTS_FOR_SMOOTHS = 200
IS_FOLLOW_UP = "may be the length of follow-up, which is part of the outcome"
_LATER = "may have been measured after randomisation"
_BY_ARM = "differs by arm more than randomisation allows"
_DECISIVE = "all but decides the outcome, so may be a part of it"
LIKE_AN_OUTCOME = (_LATER, _BY_ARM, _DECISIVE)
_UNDATED = "nothing shows that it was known before randomisation"


@dataclass(frozen=True)
class Candidate:
    """A column as a covariate."""

    kind: Kind
    doubt: str = ""
    """Why it is left out, if it is."""
    keys: dict[str, object] = field(default_factory=dict)
    """What its values suggest adding to its line, which is for the user to decide."""
    advice: str = ""
    """When those keys would be right."""


def guess_covariates(
    profiles: Collection[Profile],
    outcome: Profile | None,
    treatment: Profile | None,
    groups: Profile | None,
    *,
    has_dose: bool,
    has_total: bool,
    has_counts: bool,
    filters: Collection[str],
) -> dict[str, Candidate]:
    """A candidate for each column.

    `outcome` is None unless it is a yes or no. `has_counts` says that a row stands for several
    patients.
    """
    is_large = outcome is not None and _rarer_count(outcome) >= _EVENTS_FOR_SMOOTHS
    smooth = is_large and not has_dose and not has_counts
    trials = groups or next((p for p in profiles if _is_trial(p) and p.count > 1), None)
    found: dict[str, Candidate] = {}
    taken: list[Profile] = []
    # The finest first, and words before codes, so that of two twins the better is taken.
    for profile in sorted(profiles, key=lambda p: (-p.count, p.numbers is not None)):
        kind: Kind = "smooth" if smooth and profile.count >= 20 else "linear"
        if profile.numbers is None or _is_place(profile):
            kind = "category"
        if profile is trials:
            advice = "to compare arms within each, make it the `column` under [groups]"
            found[profile.name] = Candidate(kind, "may name trials", advice=advice)
            continue
        doubt = (
            ("tells which rows are meant" if profile.name in filters else "")
            or ("names the trial again" if trials and _is_trial(profile) else "")
            or _unusable(profile)
            or _twin(profile, [*filter(None, [treatment]), *taken], has_counts)
            or _doubt_by_name(profile, has_total)
            or _doubt_by_shape(profile, kind)
        )
        if doubt in ("", _UNDATED) and not has_counts:
            doubt = _doubt_by_values(profile, kind, outcome, treatment, trials) or doubt
        if not doubt:
            taken.append(profile)
        found[profile.name] = _advised(profile, Candidate(kind, doubt))
    return {profile.name: found[profile.name] for profile in profiles}


def _rarer_count(outcome: Profile) -> int:
    return int(np.bincount(outcome.codes[outcome.codes >= 0], minlength=2).min())


def _is_trial(profile: Profile) -> bool:
    return profile.is_called(words.TRIAL)


def _is_place(profile: Profile) -> bool:
    return profile.is_called(words.PLACE) or _is_trial(profile)


def _unusable(profile: Profile) -> str:
    if profile.count < 2 and not profile.is_ticked:
        return "is the same in every row" if profile.count else "is empty"
    is_many = profile.count > _FEW_LEVELS
    if is_many and profile.is_called(words.ID):
        return "is an id"
    if profile.mentions("date") or profile.column.cells.dtype.kind == "M":
        return "is a date"
    if profile.numbers is None:
        return "looks like ids, dates or free text" if profile.count > MAX_LEVELS else ""
    is_serial = len(profile.numbers) > 30 and np.mean(np.diff(np.sort(profile.numbers)) == 1) > 0.8
    return "looks like a serial number" if is_serial and not _is_baseline(profile) else ""


def _twin(profile: Profile, sources: list[Profile], has_counts: bool) -> str:
    """Says which column it merely recodes or cuts into bands, if any."""
    if has_counts or profile.count < 2:
        return ""
    for source in sources:
        if source.numbers is not None and not _is_place(source):
            known = np.flatnonzero(~np.isnan(source.numbers))
            in_order = profile.codes[known[np.argsort(source.numbers[known])]]
            bands = np.unique(in_order, return_counts=True)[1]
            is_telling = 1 < len(bands) < len(known) / 3 and bands.max() <= len(known) - 5
            is_twin = bool(is_telling and np.count_nonzero(np.diff(in_order)) < len(bands))
        else:
            is_twin = len(source.codes) >= 5 * source.count and source.determines(profile)
        if is_twin:
            return f"repeats {source.name!r} in another form"
    return ""


def _is_baseline(profile: Profile) -> bool:
    is_trait = profile.is_called(words.TRAIT) or profile.is_labelled(words.TRAIT)
    is_later = profile.mentions(words.SINCE)
    return profile.is_earlier or ((is_trait or _is_place(profile)) and not is_later)


def _doubt_by_name(profile: Profile, has_total: bool) -> str:
    if has_total and profile.numbers is not None:
        return "describes an arm, not a patient"
    if _is_baseline(profile):
        return ""
    if profile.is_called(words.Name(words.FOLLOW_UP, r"first|to|in|event|follow|up|fu")):
        return IS_FOLLOW_UP
    if profile.mentions("|".join((*words.OUTCOME, words.LATER, words.SINCE))):
        return _LATER
    if profile.says(words.DOSE.core) or profile.mentions("dose"):
        return "may be a dose; if it was assigned, it belongs under [dose]"
    if profile.says("|".join((words.CODED_ARM, *(arm.core for arm in words.ARM[:-1])))):
        return "may be a treatment; if it was randomised too, it is a second factor"
    return _UNDATED


def _doubt_by_shape(profile: Profile, kind: Kind) -> str:
    if kind == "category" and profile.count > _FEW_LEVELS:
        return "has many levels"
    if profile.is_ticked:
        return "holds only a yes or nothing"
    is_missing = profile.codes < 0 if profile.numbers is None else np.isnan(profile.numbers)
    return "is mostly missing" if is_missing.mean() > 0.5 else ""


def _doubt_by_values(
    profile: Profile,
    kind: Kind,
    outcome: Profile | None,
    treatment: Profile | None,
    trials: Profile | None,
) -> str:
    """What `fit` would hold against it."""
    is_numeric = kind != "category"
    values = np.where(profile.codes < 0, np.nan, profile.codes)
    if is_numeric and profile.numbers is not None:
        values = profile.numbers
    strata = trials.codes + 1 if trials else None
    if treatment and differs_by_arm(values, treatment.codes, is_numeric=is_numeric, strata=strata):
        return _BY_ARM
    if outcome:
        events = np.where(outcome.codes < 0, 0 if outcome.is_ticked else np.nan, outcome.codes == 0)
        if decides_outcome(values, events, is_numeric=is_numeric):
            return _DECISIVE
    return ""


def _advised(profile: Profile, candidate: Candidate) -> Candidate:
    """The candidate, with the keys that its values call for."""
    if profile.is_ticked:
        keys: dict[str, object] = {"blank": blank_for(profile.names[0])}
        return replace(candidate, keys=keys, advice="`blank` if an empty cell means no")
    if candidate.kind == "category" or profile.numbers is None:
        return candidate
    if codes := missing_codes(profile.numbers, profile.column.value_labels):
        keys = {"missing": _plain(codes)}
        return replace(candidate, keys=keys, advice="`missing` if those are codes for no value")
    if not (far := far_values(profile.numbers)):
        return candidate
    keys = {}
    if len(far) <= MOST_LISTED:
        keys = {"kind": "smooth"} if is_skewed(profile.numbers) else {}
        keys["missing"] = _plain(far)
    return replace(
        candidate, keys=keys, advice="some values lie far from the rest: check their unit"
    )


def _plain(values: list[float]) -> list[float]:
    return [int(value) if value.is_integer() else value for value in values]


def blank_for(yes: str) -> str:
    """The value to write for no, in a column that holds only this yes or nothing."""
    return {"1": "0", "true": "false", "y": "N"}.get(yes.lower(), "no")
