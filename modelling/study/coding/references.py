"""Checking the parts of a study file that refer to its covariates and their levels."""

from itertools import pairwise
from math import isfinite

from ...errors import unknown
from ..names import match
from ..numbers import as_number
from ..spec import NOT_RECORDED, Covariate, Study, as_label


def resolve_references(study: Study, problems: list[str]) -> Study:
    """Check [models] and [patients] against resolved covariates, and respell their levels."""

    def covariate(key: str, name: str) -> Covariate | None:
        found = study.covariates.get(name)
        if found is None:
            problems.append(f"{key}: {unknown('covariate', name, study.covariates)}")
        # One that could not be read has been reported already.
        return found if found and (found.is_numeric or found.levels) else None

    for name in study.models.ordinal:
        if (found := covariate("models.ordinal", name)) and found.is_numeric:
            problems.append(f"models.ordinal: {name!r} is a number, not a category")
    for name in study.models.modifiers:
        covariate("models.modifiers", name)
    subgroups = {
        name: _parts(f"models.subgroups.{name}", found, parts, problems)
        for name, parts in study.models.subgroups.items()
        if (found := covariate("models.subgroups", name))
    }
    patients = {
        patient: {
            name: _value(f"patients.{patient}.{name}", found, value, problems)
            for name, value in values.items()
            if (found := covariate(f"patients.{patient}", name))
        }
        for patient, values in study.patients.items()
    }
    models = study.models.model_copy(update={"subgroups": subgroups})
    return study.model_copy(update={"models": models, "patients": patients})


def _level(key: str, covariate: Covariate, value: object, problems: list[str]) -> str:
    by_label = {label: level for level, label in covariate.labels.items()}
    level = match(value, covariate.levels) or by_label.get(match(value, by_label) or "")
    if level is None:
        problems.append(f"{key}: {unknown('level', str(as_label(value)), covariate.levels)}")
    return level or str(value)


def _value(key: str, covariate: Covariate, value: float | str, problems: list[str]) -> float | str:
    if not covariate.is_numeric:
        return _level(key, covariate, value, problems)
    number = as_number(str(value))
    if not isfinite(number):
        problems.append(f"{key}: should be a number")
    elif covariate.limits and not covariate.limits[0] <= number <= covariate.limits[1]:
        problems.append(f"{key}: {number:g} is outside the limits {list(covariate.limits)}")
    return number


def _parts(
    key: str, covariate: Covariate, parts: tuple[float | tuple[str, ...], ...], problems: list[str]
) -> tuple[float, ...] | tuple[tuple[str, ...], ...]:
    cuts = tuple(part for part in parts if not isinstance(part, tuple))
    if covariate.is_numeric:
        if not cuts or any(low >= high for low, high in pairwise(cuts)):
            problems.append(f"{key}: give cut points in rising order, such as [60, 75]")
        return cuts
    sets = tuple(
        tuple(_level(key, covariate, level, problems) for level in part)
        for part in parts
        if isinstance(part, tuple)
    )
    listed = [level for part in sets for level in part]
    if sets and NOT_RECORDED in covariate.levels and NOT_RECORDED not in listed:
        sets, listed = (*sets, (NOT_RECORDED,)), [*listed, NOT_RECORDED]
    if cuts or not all(sets) or (sets and any(listed.count(x) != 1 for x in covariate.levels)):
        problems.append(f'{key}: put each level in one set, such as [["a", "b"], ["c"]]')
    return sets
