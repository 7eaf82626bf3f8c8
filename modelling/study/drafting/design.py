"""Recognising a trial's centres, and anything else that it randomised."""

from collections.abc import Collection
from math import factorial

import numpy as np

from ...arrays import Floats
from ..checks.chance import are_related
from ..coding.arms import plain_control
from ..coding.groups import says_centre
from ..names import plainly_named
from . import vocabulary as words
from .profiles import Profile, combinations

_MOST_LEVELS = 4
_UNLIKELY, _TELLING = 0.02, 0.001
_DUMMIES, _UNTREATED = ("placebo", "sham"), ("none", "control", "usual care")


def divides_comparisons(profile: Profile, treatment: Profile) -> bool:
    """Whether it splits the rows into several sets, most of which have two arms."""
    is_few = profile.levels is not None and 1 < profile.count <= len(profile.codes) / 2
    return is_few and combinations(profile, treatment) > 1.5 * profile.count


def find_centres(profiles: Collection[Profile], treatment: Profile) -> Profile | None:
    """The finest column that is called a centre, a site or the like."""
    named = [p for p in profiles if says_centre(p.column) and p.is_called(words.CENTRE)]
    options = [p for p in named if divides_comparisons(p, treatment) and (p.codes >= 0).all()]
    return max(options, key=lambda profile: profile.count, default=None)


def may_be_factor(profile: Profile, treatment: Profile, patients: Floats) -> bool:
    """Whether it is crossed with the treatment, and is named or divided as arms are."""
    if (
        not 2 <= profile.count <= _MOST_LEVELS
        or min(profile.codes.min(), treatment.codes.min()) < 0
    ):
        return False
    later = "|".join((*words.OUTCOME, words.LATER, words.SINCE, "received"))
    if profile.is_earlier or profile.is_called(words.TRAIT) or profile.mentions(later):
        return False
    if combinations(profile, treatment) < profile.count * treatment.count or are_related(
        profile.codes, treatment.codes, patients, np.zeros_like(profile.codes)
    ):
        return False
    is_named = profile.says("|".join((words.CODED_ARM, *(arm.core for arm in words.ARM[:-1]))))
    if is_named or _has_control(profile, _DUMMIES):
        return True
    if _has_control(profile, _UNTREATED):
        return _is_allocated(profile, patients)
    return bool(plain_control(profile.names)) and _coincidence(profile, patients) < _UNLIKELY


def is_plain_factor(profile: Profile, treatment: Profile, patients: Floats) -> bool:
    """Whether a possible factor has an allocation's ratio, and a name or precision that shows it."""
    if not _is_allocated(profile, patients):
        return False
    coded = words.Name(words.CODED_ARM)
    if profile.is_called(coded) and treatment.is_called(coded):
        return True
    if profile.is_called(words.SECOND_ARM) or _has_control(profile, _DUMMIES):
        return True
    # A yes or no that is cut at the median is exactly even too.
    return _has_control(profile, _UNTREATED) and _coincidence(profile, patients) < _TELLING


def _has_control(profile: Profile, names: tuple[str, ...]) -> bool:
    return plainly_named(profile.names, names) is not None


def _coincidence(profile: Profile, patients: Floats) -> float:
    """About how often a patient's own trait would come as near to an allocation's ratio."""
    width = 2 * (_misallocated(profile, patients) + 1) / patients.sum()
    return float(factorial(profile.count) * width ** (profile.count - 1))


def _is_allocated(profile: Profile, patients: Floats) -> bool:
    return bool(_misallocated(profile, patients) <= 1.25 * np.sqrt(patients.sum()))


def _misallocated(profile: Profile, patients: Floats) -> float:
    """How many patients its levels are from equal shares, or from half in one and the rest equal."""
    sizes = np.sort(np.bincount(profile.codes, patients))
    equal = np.ones(len(sizes))
    ratios = (equal, np.r_[equal[1:], len(sizes) - 1])
    return float(min(np.abs(sizes - sizes.sum() * x / x.sum()).max() for x in ratios))
