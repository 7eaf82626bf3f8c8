"""Coding the factors of a factorial trial, whose combinations are its arms."""

from collections import Counter
from itertools import combinations as pairs
from math import prod

import numpy as np

from ...arrays import Codes, Floats
from ...errors import unknown
from ..checks.chance import are_related
from ..factorial import arm_name, combinations, find_arms, margins, mismatch
from ..limits import MAX_ARMS
from ..names import column_key, level_key, match, natural, quoted
from ..spec import Treatment, TreatmentFactor, toml_key
from .arms import found_arms, listed_arms, resolve, settle_arms
from .columns import Column, Levels, Reading

_SHARE_STEPS = 20


def code_factors(
    reading: Reading, treatment: Treatment, patients: Floats, strata: Codes
) -> tuple[Treatment, Levels | None]:
    """The treatment with every factor filled in, and each row's combination.

    `patients` is per row, and `strata` are the trials or centres that each had an allocation.
    """
    before = len(reading.problems)
    columns = [column for name in treatment.columns if (column := reading.column(name))]
    if len(columns) < len(treatment.columns):
        return treatment, None
    written, unplaced = _written_factors(reading, treatment, columns)
    coded = [_code_factor(*each, patients) for each in zip(columns, written, strict=True)]
    factors, levels = [x[0] for x in coded], [x[1] for x in coded if x[1]]
    if len(reading.problems) > before:
        return treatment, None
    shape = [len(each.names) for each in levels]
    if prod(shape) > MAX_ARMS:
        reading.problems.append(
            f"treatment.columns: {prod(shape):,} combinations; the limit is {MAX_ARMS}"
        )
        return treatment, None
    named = dict(zip(treatment.columns, factors, strict=True))
    resolved = _with_arms(treatment.model_copy(update={"factors": _told_apart(named)}))
    for key, name in unplaced:
        if find_arms(resolved, [name])[0] not in resolved.levels:
            reading.problems.append(f"treatment.{key}: {_unknown_arm(resolved, name)}")
    codes = np.ravel_multi_index([each.codes for each in levels], shape)
    arms = Levels(resolved.levels, np.asarray(codes, np.intp))
    _check_design(reading, resolved, arms, levels, patients, strata)
    resolved = _with_comparison(reading, resolved)
    return resolved, arms if len(reading.problems) == before else None


def _written_factors(
    reading: Reading, treatment: Treatment, columns: list[Column]
) -> tuple[list[TreatmentFactor], list[tuple[str, str]]]:
    """Each column's own keys, with those written flat under [treatment] that are about it.

    Also the flat keys and names that fit no one factor, and so must be combinations.
    """
    keys = list(map(column_key, treatment.columns))
    own = {column_key(name): factor for name, factor in treatment.factors.items()}
    for name in treatment.factors:
        if column_key(name) not in keys:
            reading.problems.append(
                f"treatment.factors: {unknown('column', name, treatment.columns)}"
            )
    factors = [own.get(key, TreatmentFactor()) for key in keys]

    def has(position: int, name: str) -> bool:
        factor, column = factors[position], Column(Reading(reading.table), columns[position].name)
        found = column.levels(MAX_ARMS, [name], factor.labels)
        return bool(match(name, (*factor.merge.values(), *(found.names if found else ()))))

    def place(name: str) -> tuple[int, str] | None:
        prefix, _, level = name.partition("=")
        if level and column_key(prefix) in keys and has(keys.index(column_key(prefix)), level):
            return keys.index(column_key(prefix)), level.strip()
        return next(((n, name) for n in range(len(keys)) if has(n, name)), None)

    def fill(position: int, key: str, value: object) -> None:
        if not getattr(factors[position], key):
            factors[position] = factors[position].model_copy(update={key: value})

    unplaced = []
    for name, label in treatment.labels.items():
        if found := place(name):
            labels = {found[1]: label} | factors[found[0]].labels
            factors[found[0]] = factors[found[0]].model_copy(update={"labels": labels})
        else:
            unplaced.append(("labels", name))
    if (reference := treatment.reference) is not None:
        parts = [part.strip() for part in reference.split("+")]
        if found := place(reference):
            fill(found[0], "reference", found[1])
        elif len(parts) == len(keys) and all(has(*each) for each in enumerate(parts)):
            for position, part in enumerate(parts):
                fill(position, "reference", part)
        else:
            unplaced.append(("reference", reference))
    owners = (n for n in range(len(keys)) if all(has(n, x) for x in treatment.levels))
    if (owner := next(owners, None)) is not None:
        fill(owner, "levels", treatment.levels)
    elif stray := next((name for name in treatment.levels if place(name)), None):
        reading.problems.append(
            f"treatment.levels: no one factor has {stray!r} and all the others. "
            "List each factor's levels under [treatment.factors.NAME]"
        )
    else:
        unplaced += [("levels", name) for name in treatment.levels]
    return factors, unplaced


def _code_factor(
    column: Column, factor: TreatmentFactor, patients: Floats
) -> tuple[TreatmentFactor, Levels | None]:
    reading, table = column.reading, f"treatment.factors.{toml_key(column.name)}"
    alone = Treatment(column=column.name).model_copy(
        update=factor.model_dump(include={"reference", "levels", "labels"})
    )
    found = found_arms(column, alone, MAX_ARMS, *factor.merge, *factor.merge.values())
    if found is None:
        return factor, None
    spelled = (*found.names, *factor.levels)
    merge = {
        resolve(reading, f"{table}.merge", code, found.names): match(into, spelled) or into
        for code, into in factor.merge.items()
    }
    names = tuple(merge.get(name, name) for name in found.names)
    found = listed_arms(column, alone, Levels(names, found.codes).ordered(natural(set(names))))
    alone, levels = settle_arms(column, alone, found, table=table)
    if levels is None or levels.codes.min() < 0:
        return factor, None
    sizes = np.bincount(levels.codes, patients, len(levels.names))
    steps = np.maximum(np.round(_SHARE_STEPS * sizes / max(sizes.sum(), 1)), 1)
    shares = dict(zip(levels.names, (steps / _SHARE_STEPS).tolist(), strict=True))
    if len(factor.shares) == len(shares):
        shares |= zip(dict.fromkeys(factor.levels or levels.names), factor.shares, strict=True)
    elif factor.shares:
        reading.problems.append(f"{table}.shares: give one for each of {quoted(levels.names)}")
    return TreatmentFactor(
        reference=alone.reference,
        levels=levels.names,
        labels=alone.labels,
        merge=merge,
        shares=tuple(shares.values()),
    ), levels


def _told_apart(factors: dict[str, TreatmentFactor]) -> dict[str, TreatmentFactor]:
    """With the column's name before a label that two factors share, and no default label."""
    uses = Counter(level_key(label) for x in factors.values() for label in x.labels.values())

    def labels(column: str, factor: TreatmentFactor) -> dict[str, str]:
        return {
            level: label if uses[level_key(label)] == 1 else f"{column} {label}"
            for level, label in factor.labels.items()
            if label != f"{column} {level}"
        }

    return {name: x.model_copy(update={"labels": labels(name, x)}) for name, x in factors.items()}


def _with_arms(treatment: Treatment) -> Treatment:
    """With the combinations as its levels, and a label for each of them and for each margin."""
    own = margins(treatment)
    label = {(margin.factor, margin.level): margin.label for margin in own}
    arms = {
        arm_name(arm): arm_name([label[x] for x in zip(treatment.columns, arm, strict=True)])
        for arm in combinations(treatment)
    }
    labels = arms | {margin.name: margin.label for margin in own}
    update = {"levels": tuple(arms), "reference": next(iter(arms)), "labels": labels}
    return treatment.model_copy(update=update)


def _unknown_arm(treatment: Treatment, name: str) -> str:
    return unknown("name", name, [*(x.name for x in margins(treatment)), *treatment.levels])


def _with_comparison(reading: Reading, treatment: Treatment) -> Treatment:
    own = margins(treatment)
    wanted = treatment.compare
    treated, control = find_arms(treatment, wanted) if wanted else [own[1].name, own[0].name]
    if treated is None or control is None:
        assert wanted
        problem = _unknown_arm(treatment, wanted[0] if treated is None else wanted[1])
    elif treated == control:
        problem = "name two different arms"
    else:
        problem = (mismatch(treatment, treated, control) or "").removesuffix(".")
    if problem:
        reading.problems.append(f"treatment.compare: {problem}")
    return treatment.model_copy(update={"compare": (treated, control)})


def _check_design(
    reading: Reading,
    treatment: Treatment,
    arms: Levels,
    factors: list[Levels],
    patients: Floats,
    strata: Codes,
) -> None:
    """Complain unless every combination has a label of its own and came up about as chance would."""
    expected = len(combinations(treatment)) + len(margins(treatment))
    if len(set(treatment.labels.values())) < expected:
        reading.problems.append(
            "treatment.factors: two levels or combinations have one name or label; change one"
        )
        return
    sizes = np.bincount(arms.codes, patients, len(arms.names))
    if empty := [treatment.labels[x] for x, n in zip(arms.names, sizes, strict=True) if not n]:
        reading.problems.append(
            f"treatment.columns: nobody had {quoted(empty)}, and a factorial trial has every "
            "combination. Join a rare level to another with `merge` under "
            "[treatment.factors.NAME], or put the arms in one `column`"
        )
        return
    for (one, first), (other, second) in pairs(zip(treatment.columns, factors, strict=True), 2):
        if are_related(first.codes, second.codes, patients, strata):
            reading.problems.append(
                f"treatment.columns: {one!r} and {other!r} go together far more than chance "
                "allows, so they were not randomised independently. Keep the one that was "
                "randomised as `column`, or put the randomised combinations in one `column`"
            )
