"""Turning a table with a trial per row, and its arms side by side, into one with an arm per row."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from ...arrays import Floats, Mask
from ..limits import MAX_GROUPS
from ..names import column_key, match, plainly_named
from ..reading.table import Table
from ..spec import Frozen, Study, Treatment
from .arms import plain_control
from .cells import named_columns
from .columns import Column, Reading

type Stems = dict[str, dict[str, str]]
"""By the name that the arms' columns share, each arm's own column."""

ARM = "arm"
"""The column that names the arms, where only the headings did."""

_MARKS = " _.-[](),:"
_SHORT_CONTROLS = ("c", "ctrl", "ctl", "con", "cont", "pbo", "plc", "plac", "kontrolle")
_TWO_BY_TWO = {
    ("ai", "n1i", "ci", "n2i"): True,
    ("ai", "bi", "ci", "di"): False,
    ("tpos", "tneg", "cpos", "cneg"): False,
}
"""Each arm's events, and whether what follows is its total as opposed to its other patients."""
_TOTAL = re.compile(r"n|nn|total|tot|size|sample_?size|patients|participants|randomi[sz]ed")


def tidied(table: Table) -> Table:
    """The table with an arm per row: `r1` and `r2` become `r`. Any other is returned as it is."""
    table = _with_arms_named(table)
    stems = wide_columns(table)
    if not stems:
        return table
    frame = table.frame
    arms = list(dict.fromkeys(arm for columns in stems.values() for arm in columns))
    stacked = {name for columns in stems.values() for name in columns.values()}
    shared = frame[[name for name in frame.columns if name not in stacked]]
    parts = []
    for arm in arms:
        own = pd.DataFrame({stem: frame[of[arm]] for stem, of in stems.items() if arm in of})
        is_present = ~np.all(
            [_is_empty(Column(Reading(replace(table, frame=own)), c)) for c in own.columns], 0
        )
        if ARM not in (*stems, *shared.columns) and not _names_arms(table, stems):
            own[ARM] = arm
        part = pd.concat([shared, own], axis=1).set_axis(range(len(frame)))
        parts.append(part[is_present])
    long = pd.concat(parts).sort_index(kind="stable")
    return replace(
        table,
        frame=long.reset_index(drop=True),
        lines=table.lines[long.index],
        value_labels={
            **table.value_labels,
            **{
                stem: table.value_labels[name]
                for stem, columns in stems.items()
                for name in columns.values()
                if name in table.value_labels
            },
        },
        repeated=table.repeated - stacked,
        notes=(*table.notes, "Arms that stood side by side were read as a row each."),
    )


def two_by_two(reading: Reading) -> tuple[list[Column], bool]:
    """The four columns under metafor's headings, if there are such, and whether two are totals."""
    is_free = not (reading.table.find("events") or reading.table.find("n"))
    for headings, are_totals in _TWO_BY_TWO.items() if is_free else ():
        columns = named_columns(reading, headings)
        if len(columns) == len(headings) and not any(x.parsed.text.all() for x in columns):
            return columns, are_totals
    return [], False


def _with_arms_named(table: Table) -> Table:
    """With `events` and `n` for each arm in place of a two-by-two table's cells."""
    columns, are_totals = two_by_two(Reading(table))
    if not columns:
        return table
    frame = table.frame.drop(columns=[column.name for column in columns])
    counts = [column.numbers(whole=True) for column in columns]
    for arm, (events, rest) in (("treated", counts[:2]), ("control", counts[2:])):
        frame[f"events {arm}"] = events
        frame[f"n {arm}"] = rest if are_totals else rest + events
    return replace(table, frame=frame)


def tidied_for(study: Study, table: Table) -> tuple[Study, Table]:
    """The table with an arm per row, for a study of counts that says either `r` or `r1`."""
    if not study.outcome.is_aggregate:
        return study, table
    stems = wide_columns(_with_arms_named(table))
    stem_of = {
        column_key(name): stem for stem, of in stems.items() for name in (stem, *of.values())
    }
    if column_key(study.outcome.total or study.outcome.se) not in stem_of:
        return study, table

    def renamed[P: Frozen](part: P | None, *keys: str) -> P | None:
        names = {key: getattr(part, key, None) for key in keys}
        update = {key: stem_of.get(column_key(name), name) for key, name in names.items() if name}
        return part.model_copy(update=update) if part else None

    parts = {
        "outcome": renamed(study.outcome, "column", "total", "se", "sd", "time"),
        "treatment": renamed(study.treatment, "column"),
        "dose": renamed(study.dose, "column"),
    }
    study, table = study.model_copy(update=parts), tidied(table)
    if study.dose and study.dose.column and column_key(study.dose.column) not in stem_of:
        table = _undosed_control(table, study.dose.column, study.treatment)
    return study, table


def _undosed_control(table: Table, dose: str, treatment: Treatment | None) -> Table:
    """Where arms side by side have one dose between them, it is not the control's."""
    reading = Reading(table)
    doses = named_columns(reading, [dose])
    for column in named_columns(reading, [treatment.column if treatment else None, ARM]):
        arms = column.cells.astype("str").fillna("")
        names = tuple(arms.unique())
        named = match(treatment.reference, names) if treatment and treatment.reference else None
        control = named or plain_control(names) or plainly_named(names, _SHORT_CONTROLS)
        if doses and control:
            frame = table.frame.copy()
            frame[doses[0].name] = doses[0].cells.astype("str").mask(arms == control, "0")
            note = f"{doses[0].name!r} was read as the other arms' dose, and {control!r} as none."
            return replace(table, frame=frame, notes=(*table.notes, note))
    for column in doses:
        column.complain(
            "arms that stand side by side have one dose between them, and none is plainly the "
            "control. Give each arm its own column of doses, with 0 for the control"
        )
    reading.finish()
    return table


def wide_columns(table: Table) -> Stems:
    """The columns that are repeated for each arm, or none if the arms are not side by side."""
    if len(table.frame) > MAX_GROUPS:
        return {}
    for split in (_numbered, _arm_last, _arm_first):
        stems = _stems(table, split)
        if _holds_counts(table, stems):
            return stems
    return {}


def _numbered(name: str) -> tuple[str, str]:
    found = re.fullmatch(r"(\D*)(\d{1,2})(\D*)", name)
    if not found:
        return name, ""
    return " ".join(filter(None, (found[1].strip(_MARKS), found[3].strip(_MARKS)))), found[2]


def _arm_last(name: str) -> tuple[str, str]:
    found = re.fullmatch(r"([^ _.(]+)[ _.(]+(.+?)\)?", name)
    return (found[1], found[2]) if found else (name, "")


def _arm_first(name: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.+?)[ _.(:]+([^ _.()]+)\)?", name)
    return (found[2], found[1]) if found else (name, "")


def _stems(table: Table, split: Callable[[str], tuple[str, str]]) -> Stems:
    stems: Stems = {}
    for name in table.frame.columns:
        stem, arm = (name, "1") if name in table.repeated else split(name)
        if stem and arm:
            stems.setdefault(stem, {})[arm] = name
    return {
        stem: columns
        for stem, columns in stems.items()
        if len(columns) > 1 and (stem not in table.frame.columns or stem in table.repeated)
    }


def _holds_counts(table: Table, stems: Stems) -> bool:
    """Whether two of the stems sum up arms, as opposed to a patient's measurements."""
    reading = Reading(table)
    values: dict[str, Floats] = {
        stem: np.column_stack([Column(reading, of[arm]).parsed.values for arm in sorted(of)])
        for stem, of in stems.items()
    }
    for events, total in permutations(stems, 2):
        r, n = values[events], values[total]
        if stems[events].keys() != stems[total].keys() or np.isnan(r).all() or np.isnan(n).all():
            continue
        if _TOTAL.fullmatch(column_key(total)) or column_key(total) in ("se", "sem"):
            return True
        is_counted = not ((r < 0) | (r > n) | (r % 1 > 0) | (n % 1 > 0)).any()
        has_binary = any(
            len(Column(reading, name).distinct[1]) == 2 for name in table.frame.columns
        )
        if is_counted and _names_arms(table, stems) and (len(r) < 20 or not has_binary):
            return True
    return False


def _names_arms(table: Table, stems: Stems) -> bool:
    firsts = (next(iter(columns.values())) for columns in stems.values())
    return any(Column(Reading(table), name).parsed.text.all() for name in firsts)


def _is_empty(column: Column) -> Mask:
    return np.isnan(column.parsed.values) & ~column.parsed.text
