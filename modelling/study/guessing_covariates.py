"""Guessing which of the remaining columns are baseline covariates, and of what kind."""

import re
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from .limits import MAX_GROUPS
from .profiles import EARLIER, OUTCOME, TREATMENT, Profile
from .trial import Codes, Floats

type Kind = Literal["smooth", "linear", "category"]

_ID = r"^(id|(u?subj|pat|p|rec|case)id|rownames|column \d+)$|\b(id|subject|patient|record|mrn)$"
_PLACE = r"site|cent(er|re)|region|country|hospital|clinic"
_LATER = r"\w*bleed\w*|adverse|s?ae|drop\w*|withdr\w*|discharge\w*|follow\w*|fu|post|change|final"
_FEW_LEVELS = 12
_EVENTS_FOR_SMOOTHS = 200


def guess_covariates(
    profiles: dict[str, Profile],
    outcome: Profile | None,
    treatment: Profile | None,
    *,
    has_dose: bool,
    has_total: bool,
) -> tuple[dict[str, Kind], dict[str, tuple[Kind, str]]]:
    """Those to take, and the doubtful ones with the reason."""
    covariates: dict[str, Kind] = {}
    doubtful: dict[str, tuple[Kind, str]] = {}
    smooth = not has_dose and outcome is not None and _rarer_count(outcome) >= _EVENTS_FOR_SMOOTHS
    for name, profile in profiles.items():
        if profile.count < 2 or _is_id(profile):
            continue
        kind: Kind = "smooth" if smooth and profile.count >= 20 else "linear"
        if profile.numbers is None or profile.says(_PLACE):
            kind = "category"
        reason = _doubt(profile, kind, outcome, None if has_dose else treatment)
        if reason := "describes an arm, not a patient" if has_total else reason:
            doubtful[name] = kind, reason
        else:
            covariates[name] = kind
    return covariates, doubtful


def _is_id(profile: Profile) -> bool:
    if profile.count > _FEW_LEVELS and re.search(_ID, profile.words):
        return True
    if profile.numbers is None:
        return profile.count > MAX_GROUPS  # or free text, or dates
    return len(profile.numbers) > 30 and bool(np.median(np.diff(np.sort(profile.numbers))) == 1)


def _rarer_count(outcome: Profile) -> int:
    codes = outcome.levels.codes if outcome.levels else np.zeros(0, np.intp)
    return int(np.bincount(codes[codes >= 0], minlength=2).min())


def _doubt(
    profile: Profile, kind: Kind, outcome: Profile | None, treatment: Profile | None
) -> str | None:
    """Why a column may not be a baseline covariate."""
    is_dated = profile.count == 2 and re.search(r"\D \d{2,3}$", profile.words)
    if not profile.says(EARLIER):
        if is_dated or profile.says("|".join((*OUTCOME[:2], _LATER))):
            return "may have been measured after randomisation"
        if profile.says(TREATMENT[0]):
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


def _cross(first: Codes, second: Codes) -> Floats:
    rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in (first, second))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    return counts
