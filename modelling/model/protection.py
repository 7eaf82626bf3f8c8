"""The step between a trial's sample and its model: nothing that marks a few patients goes past it."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..disclosure import SMALLEST_COUNT, centre_and_scale, merged_bins
from ..errors import EffectLensError
from ..study.checks.suspect_values import is_code, is_round
from ..study.names import level_key, quoted
from ..study.numbers import as_number
from ..study.spec import NOT_RECORDED, OTHER_CENTRES, Covariate, Study
from ..study.trial import Trial

OTHER = "Other"

_FEW = f"under {SMALLEST_COUNT} patients"
_WITHHELD = "(withheld)"


def protected(trial: Trial, written: Study) -> Trial:
    """Merge rare levels, and leave out covariates in which hardly anyone differs.

    `written` is the study as its file gives it: a level that it names stays, however rare.
    """
    _check_arms(trial, written)
    trial = _without_small_centres(trial)
    covariates, values, notes = {}, {}, list(trial.notes)
    for name, covariate in trial.study.covariates.items():
        given = trial.rows.covariates[name]
        if covariate.is_numeric:
            kept, note = _protected_numbers(given, trial.patients)
        else:
            named = _named_levels(written, name, covariate)
            covariate, kept, note = _protected_levels(covariate, given, trial.patients, named)
        if kept is None:
            notes.append(
                f"{name!r} was left out: it sets apart {_FEW}, whom the fit would describe."
            )
            continue
        covariates[name], values[name] = _without_own_values(covariate), kept
        if note:
            notes.append(f"In {name!r}, {note}.")
    study = _with_covariates(trial.study, covariates)
    study = _without_ids(study, trial.patients.sum())
    rows = replace(trial.rows, covariates=values)
    return replace(trial, study=study, rows=rows, notes=tuple(notes))


def _without_small_centres(trial: Trial) -> Trial:
    """Centres of a few patients as one. If they are still few, the next smallest joins them."""
    if not (trial.study.has_centres and trial.study.outcome.counts_patients):
        return trial
    sizes = np.bincount(trial.rows.group, trial.patients)
    is_merged = sizes < SMALLEST_COUNT
    if not is_merged.any():
        return trial
    is_merged |= np.array(trial.groups) == OTHER_CENTRES
    if sizes[is_merged].sum() < SMALLEST_COUNT:
        is_merged[np.where(is_merged, np.inf, sizes).argmin()] = True
    kept = [name for name, merged in zip(trial.groups, is_merged, strict=True) if not merged]
    group = np.where(is_merged, len(kept), np.cumsum(~is_merged) - 1)[trial.rows.group]
    note = (
        f"So that none describes {_FEW}, the {is_merged.sum():,} smallest centres count as one, "
        f"{OTHER_CENTRES!r}."
    )
    merged = replace(
        trial,
        rows=replace(trial.rows, group=group),
        groups=(*kept, OTHER_CENTRES),
        notes=(*trial.notes, note),
    )
    return merged.take(np.argsort(group, kind="stable"))


def _without_ids(study: Study, patients: float) -> Study:
    """Withhold what `where` lists of the id, or of any column with few patients to a value."""

    def names_patients(column: str, wanted: str | tuple[str, ...]) -> bool:
        is_id = isinstance(study.id, str) and level_key(column) == level_key(study.id)
        return is_id or (isinstance(wanted, tuple) and SMALLEST_COUNT * len(wanted) > patients)

    where = {k: _WITHHELD if names_patients(k, v) else v for k, v in study.where.items()}
    return study.model_copy(update={"where": where})


def _check_arms(trial: Trial, written: Study) -> None:
    treatment = written.treatment
    if written.dose or treatment is None or not written.outcome.counts_patients:
        return
    listed = (*treatment.levels, *treatment.labels, *(treatment.compare or ()), treatment.reference)
    named, sizes = set(map(level_key, listed)), np.bincount(trial.rows.arm, trial.patients)
    small = [arm for arm, n in zip(trial.arms, sizes, strict=True) if n < SMALLEST_COUNT]
    if small := [arm for arm in small if level_key(arm) not in named]:
        columns = " by ".join(map(repr, treatment.names))
        raise EffectLensError(
            f"column {columns}: {quoted(small)} has {_FEW}, whose outcomes the fit would "
            "give away. Mend a misspelt arm, leave it out with `where`, or name it in "
            "`levels = [...]` under [treatment]."
        )


def _protected_numbers(values: Floats, patients: Floats) -> tuple[Floats | None, str]:
    """None if under a few patients differ from the commonest value."""
    absent, note = np.isnan(values), ""
    sizes = np.bincount(np.unique(values[~absent], return_inverse=True)[1], patients[~absent])
    if sizes.sum() - sizes.max() < SMALLEST_COUNT:
        return None, note
    if 0 < patients[absent].sum() < SMALLEST_COUNT:
        centre = max(centre_and_scale(values, patients)[0], np.nanmin(values))
        values, note = (
            np.where(absent, centre, values),
            "so few are missing that they take the mean alone",
        )
    return values, note


def _named_levels(written: Study, name: str, covariate: Covariate) -> Floats:
    """Whether the study file mentions each level anywhere."""
    own = written.covariates.get(name, Covariate())
    parts = [
        x
        for part in written.models.subgroups.get(name, ())
        if isinstance(part, tuple)
        for x in part
    ]
    examples = [values[name] for values in written.patients.values() if name in values]
    named = set(map(level_key, (*own.levels, *own.labels, *parts, *examples)))
    spellings = ((level, covariate.labels.get(level, level)) for level in covariate.levels)
    return np.array([not named.isdisjoint(map(level_key, each)) for each in spellings], float)


def _protected_levels(
    covariate: Covariate, values: Floats, patients: Floats, named: Floats
) -> tuple[Covariate, Floats | None, str]:
    """None for the values if one level is left."""
    codes, levels = values.astype(np.intp), np.array(covariate.levels, object)
    sizes = np.bincount(codes, patients, len(levels))
    is_rare = (sizes < SMALLEST_COUNT) & (named == 0)
    if not is_rare.any():
        return covariate, values, ""
    is_recorded, merged = levels != NOT_RECORDED, levels.copy()
    if covariate.kind == "ordinal":
        runs = merged_bins((sizes + SMALLEST_COUNT * named)[is_recorded, None])
        for run in np.split(np.arange(len(runs)), np.flatnonzero(np.diff(runs)) + 1):
            merged[run] = levels[run[np.argmax(sizes[run] + sizes.sum() * named[run])]]
        merged[is_rare & ~is_recorded], into = merged[sizes.argmax()], "a neighbouring level"
    elif sizes[is_rare].sum() >= SMALLEST_COUNT:
        other = next((level for level in levels if level_key(level) == level_key(OTHER)), OTHER)
        merged[is_rare], into = other, repr(other)
    else:
        merged[is_rare], into = levels[sizes.argmax()], "the commonest level"
    kept = sorted(dict.fromkeys(merged), key=lambda level: (level == NOT_RECORDED, level == OTHER))
    if len(set(merged[sizes > 0])) < 2:
        return covariate, None, ""
    labels = {level: label for level, label in covariate.labels.items() if level in kept}
    covariate = covariate.model_copy(update={"levels": tuple(kept), "labels": labels})
    recoded = np.array([kept.index(level) for level in merged], float)[codes]
    return (
        covariate,
        recoded,
        f"levels of {_FEW} count as {into}; list them in `levels` to keep them",
    )


def _without_own_values(covariate: Covariate) -> Covariate:
    """A number listed as missing that is neither round nor a code is some patient's own value."""
    numbers = {code: as_number(code) for code in covariate.missing or ()}
    codes = [code for code, x in numbers.items() if np.isnan(x) or is_code(x) or is_round(x)]
    if not covariate.is_numeric:
        codes = list(numbers)
    return (
        covariate.model_copy(update={"missing": tuple(codes)}) if covariate.missing else covariate
    )


def _with_covariates(study: Study, covariates: dict[str, Covariate]) -> Study:
    """The study with these covariates, and no mention of any other."""

    def among(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name in covariates)

    models, dose = study.models, study.dose
    subgroups = {name: models.subgroups[name] for name in among(tuple(models.subgroups))}
    update = {"modifiers": among(models.modifiers), "ordinal": among(models.ordinal)}
    return study.model_copy(
        update={
            "covariates": covariates,
            "models": models.model_copy(update=update | {"subgroups": subgroups}),
            "dose": dose and dose.model_copy(update={"moderators": among(dose.moderators)}),
            "patients": {
                patient: {name: values[name] for name in among(tuple(values))}
                for patient, values in study.patients.items()
            },
        }
    )
