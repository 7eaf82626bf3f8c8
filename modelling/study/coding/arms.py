"""Coding the arms of a study without doses."""

from collections.abc import Callable

import numpy as np

from ...errors import unknown
from ..limits import MAX_ARMS
from ..names import level_key, match, plainly_named
from ..spec import Treatment
from .columns import ABSENT, Column, Levels, Reading

_CONTROLS = (
    *("placebo", "pbo", "control", "sham", "usual care", "no treatment", "no intervention"),
    *("none", "no", "n", "false", "0"),
)


def plain_control(names: tuple[str, ...]) -> str | None:
    """The level whose name says that it is the control."""
    return plainly_named(names, _CONTROLS)


def first_control(arms: Levels) -> str:
    return plain_control(arms.names) or arms.names[0]


def found_arms(column: Column, treatment: Treatment, limit: int, *named: str) -> Levels | None:
    """The treatment column's levels, spelled as the study spells them."""
    reference = [treatment.reference] if treatment.reference else []
    names = [*named, *treatment.labels, *(treatment.compare or ()), *reference, *treatment.levels]
    levels = column.levels(limit, names, treatment.labels)
    if levels:
        column.complain("the arm is missing", levels.codes == ABSENT)
    return levels


def listed_arms(column: Column, treatment: Treatment, found: Levels) -> Levels:
    """The levels that the study lists, if it lists any. Any other is a problem."""
    listed = tuple(dict.fromkeys(treatment.levels))
    return column.restrict(found, listed) if listed else found


def read_arms(column: Column, treatment: Treatment, limit: int, *named: str) -> Levels | None:
    """The treatment column's levels: those listed, or else those found."""
    found = found_arms(column, treatment, limit, *named)
    return found and listed_arms(column, treatment, found)


def resolve(reading: Reading, key: str, name: str, known: tuple[str, ...]) -> str:
    """`name` as `known` spells it; `key` says where in the study file it stands."""
    found = match(name, known)
    if found is None:
        reading.problems.append(f"{key}: {unknown('name', name, known)}")
    return found or name


def resolve_labels(
    column: Column, key: str, labels: dict[str, str], levels: tuple[str, ...]
) -> dict[str, str]:
    """The study's labels, and the file's for levels that the study names by their code."""
    given = {resolve(column.reading, key, name, levels): text for name, text in labels.items()}
    return {code: text for code, text in column.value_labels.items() if code in levels} | given


def code_arms(reading: Reading, treatment: Treatment) -> tuple[Treatment, Levels | None]:
    """The treatment with its defaults filled in, and the arms with the reference first."""
    column = reading.column(treatment.names[0])
    levels = read_arms(column, treatment, MAX_ARMS) if column else None
    return settle_arms(column, treatment, levels) if column and levels else (treatment, None)


def settle_arms(
    column: Column,
    treatment: Treatment,
    levels: Levels,
    control: Callable[[Levels], str] = first_control,
    *,
    table: str = "treatment",
) -> tuple[Treatment, Levels | None]:
    """As `code_arms`, from the levels. `control` chooses a reference where the study names none.

    `table` is where the keys stand in the study file.
    """
    reading = column.reading
    names = levels.names
    if len(names) < 2 or not np.any(levels.codes >= 0):
        column.complain("a comparison needs at least two arms")
        return treatment, None
    labels = resolve_labels(column, f"{table}.labels", treatment.labels, names)
    shown = {level_key(label): level for level, label in labels.items()}

    def arm(key: str, name: str) -> str:
        return match(name, names) or resolve(reading, key, shown.get(level_key(name), name), names)

    compare = [arm("treatment.compare", name) for name in treatment.compare or ()]
    if compare and compare[0] == compare[1]:
        reading.problems.append("treatment.compare: name two different arms")
    if treatment.reference is not None:
        reference = arm(f"{table}.reference", treatment.reference)
    elif compare:
        reference = compare[1]
    else:
        reference = control(levels)
        what = "arm" if table == "treatment" else f"for {column.name!r}"
        reading.notes.append(
            f"The study names no reference {what}, so {reference!r} is the control."
        )
    if reference not in names:
        return treatment, None
    arms = (reference, *(name for name in names if name != reference))
    resolved = {"reference": reference, "levels": arms, "labels": labels}
    resolved["compare"] = tuple(compare) or (arms[1], reference)
    return treatment.model_copy(update=resolved), levels.ordered(arms)
