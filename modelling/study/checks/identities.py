"""Finding patients who have several rows, and making one row of those that never disagree."""

from dataclasses import replace
from math import lgamma, log

import numpy as np
import pandas as pd

from ...arrays import Codes, Mask
from ..coding.cells import (
    cell_codes,
    count_of,
    every_column,
    first_known,
    is_called,
    is_unique,
    joined,
    mentions,
    named_columns,
    used_columns,
)
from ..coding.columns import ABSENT, Column, Reading
from ..coding.selecting import selected
from ..names import quoted, spell
from ..problems import setting
from ..spec import Study

_PERSON = (
    r"u?subj(ect|ekt)?|sujet|sujeto|pat(ient(en)?)?|pt|pa[cz]iente|participante?|person|record"
    r"|proband|teilnehmer|case"
)
_NUMBER = r"id|no|nr|num|number|nummer|code|identifier"
_ID = rf"(unique )?({_PERSON}) ?({_NUMBER})?|({_NUMBER}) ?({_PERSON})|p?id ?(num)?|mrn"
_TRAIT = r"age|alter|âge|edad|idade|sex\w?|gender|geschlecht|dob|birth\w*|brthdt\w*"
_LOG_CHANCE = log(1e-7)
_MOST_VISITS = 20
_FEWEST_PATIENTS = 8


def chosen_patients(reading: Reading, study: Study) -> Reading:
    """The rows that `where` allows, with one for each patient.

    Where a patient's baseline and outcome have a row each, a condition on the baseline chooses both.
    """
    armless = _arms(reading, study) == ABSENT if study.where else np.zeros(0, bool)
    later = {
        name: wanted
        for name, wanted in study.where.items()
        for column in named_columns(reading, [name])
        if 2 * armless.sum() >= len(armless) and (cell_codes(column)[armless] == ABSENT).all()
    }
    first = {name: wanted for name, wanted in study.where.items() if name not in later}
    return selected(_one_row_each(selected(reading, first), study), later)


def _one_row_each(reading: Reading, study: Study) -> Reading:
    """The table with a row for each patient. Rows of one patient that disagree are a problem."""
    if study.id is False or study.outcome.is_aggregate or study.outcome.frequency:
        return reading
    column = reading.column(study.id) if study.id else _repeated_id(reading, study)
    if column is None:
        return reading
    patient = _patients(column, study)
    if is_unique(patient):
        return reading
    if not study.id and _is_mistyped(reading, patient):
        reading.notes.append(
            f"A few rows share a value of {column.name!r} but differ in age or sex, "
            "and were read as different patients."
        )
        return reading
    sources, disputed, clashes = {}, [], np.zeros(len(patient), bool)
    for used in named_columns(reading, used_columns(study)):
        codes = _stated(used, study, patient)
        sources[used.name] = first_known(patient, codes)
        if (differs := _differs(patient, codes)).any():
            disputed.append(used.name)
            clashes |= differs
    if disputed:
        column.complain(
            f"a patient has several rows, which disagree in {quoted(disputed)}. "
            + _advice(column, study, patient),
            np.isin(patient, patient[clashes]),
        )
    elif not study.id and _has_outcome_at_visits(column, study, patient):
        column.complain(
            "a patient has an outcome on several rows. They agree, so to count each patient once, "
            f"add `{setting('id', column.name)}` at the top of the study file. "
            + _advice(column, study, patient),
            np.bincount(patient)[patient] > 1,
        )
    reading.notes.append(f"Rows with the same {column.name!r} agree, and were read as one patient.")
    table, first = reading.table, first_known(patient, patient)
    for other in every_column(reading, but=sources):
        sources[other.name] = first_known(patient, cell_codes(other))
    frame = pd.DataFrame(
        {name: cells.array[sources[str(name)]] for name, cells in table.frame.items()}
    )
    return replace(reading, table=replace(table, frame=frame, lines=table.lines[first]))


def _is_mistyped(reading: Reading, patient: Codes) -> bool:
    """Whether an id is repeated only by a rare slip, on rows that are plainly different people."""
    traits = [cell_codes(column) for column in every_column(reading) if mentions(column, _TRAIT)]
    repeats = len(patient) - count_of(patient)
    differ = np.any([_differs(patient, codes) for codes in traits], axis=0)
    return bool(200 * repeats <= len(patient) and differ.sum() == repeats)


def _has_outcome_at_visits(column: Column, study: Study, patient: Codes) -> bool:
    """Whether a patient's outcome stands on several rows that are not mere copies."""
    outcomes = named_columns(column.reading, [study.outcome.column])
    rows = np.any([cell_codes(outcome) != ABSENT for outcome in outcomes], axis=0)
    if not outcomes or is_unique(patient[rows]):
        return False
    whole = joined(patient, *map(cell_codes, every_column(column.reading)))
    return count_of(joined(whole[rows])) > count_of(joined(patient[rows]))


def _patients(column: Column, study: Study) -> Codes:
    """Who each row is. Ids count within a trial, and a row with none stands alone."""
    ids = cell_codes(column)
    ids = np.where(ids == ABSENT, len(ids) + np.arange(len(ids)), ids)
    trials = named_columns(column.reading, study.groups.names if study.groups else ())
    return joined(ids, *map(cell_codes, trials))


def _stated(column: Column, study: Study, patient: Codes) -> Codes:
    """Its codes. A blank that has a meaning is a value too, if the patient's rows are all whole."""
    codes = cell_codes(column)
    ticked = [o for o in (study.outcome, *study.further_outcomes) if o.blank is not None]
    flags = [name for outcome in ticked for name in (outcome.column, *outcome.or_columns)]
    if column.name not in [flag.name for flag in named_columns(column.reading, flags)]:
        return codes
    is_split = np.isin(patient, patient[_arms(column.reading, study) == ABSENT])
    return np.where((codes == ABSENT) & ~is_split, count_of(codes), codes)


def _differs(patient: Codes, codes: Codes) -> Mask:
    """The rows that contradict an earlier one of the same patient."""
    return np.asarray((codes != ABSENT) & (codes != codes[first_known(patient, codes)][patient]))


def _arms(reading: Reading, study: Study) -> Codes:
    names = study.treatment.names if study.treatment else study.dose.names if study.dose else ()
    codes = [cell_codes(column) for column in named_columns(reading, names)]
    if not codes:
        return np.zeros(len(reading.table.frame), np.intp)
    return np.where(np.max(codes, axis=0) == ABSENT, ABSENT, joined(*codes))


def _repeated_id(reading: Reading, study: Study) -> Column | None:
    """A column that looks as if it names patients, some of them more than once."""
    arms = _arms(reading, study)
    others = every_column(reading, but=used_columns(study))
    for column in sorted(others, key=lambda column: not is_called(column, _ID)):
        distinct = len(column.distinct[1])
        least = 2 if is_called(column, _ID) else _FEWEST_PATIENTS
        if least <= distinct < len(arms) and _names_patients(column, study, arms):
            return column
    return None


def _names_patients(column: Column, study: Study, arms: Codes) -> bool:
    """Whether rows that share a value look like one person: above all, they share an arm."""
    patient = _patients(column, study)
    sizes = np.bincount(patient)
    repeats = len(patient) - len(sizes)
    if not repeats or sizes.max() > max(3, len(patient) / 5):
        return False
    changes = int(_differs(patient, arms).sum())
    shares = np.bincount(arms[arms != ABSENT]) / max((arms != ABSENT).sum(), 1)
    alike = float(np.square(shares).sum())
    keeps_arm = _beyond_chance(repeats, changes, alike)
    crosses_over = _beyond_chance(
        repeats, len(patient) - count_of(joined(patient, arms)), 1 - alike
    )
    is_named = is_called(column, _ID)
    if not (is_named or keeps_arm or crosses_over):
        return not changes and 10 * repeats <= len(patient) and _is_serial(column)
    covariates = named_columns(column.reading, study.covariates)
    steady = [not _differs(patient, cell_codes(covariate)).any() for covariate in covariates]
    if is_named:  # unless the numbering starts again, as it may in each centre
        return keeps_arm or crosses_over or not changes or all(steady or [False]) or repeats < 10
    if (column.parsed.values > np.floor(column.parsed.values)).any() or 2 * (
        cell_codes(column) == ABSENT
    ).sum() > len(arms):
        return False
    has_visits = _visit(column, patient) is not None
    if crosses_over and not keeps_arm:
        return has_visits and all(steady or [False])
    return has_visits or (bool(np.median(sizes) <= _MOST_VISITS) and any(steady or [True]))


def _beyond_chance(tries: int, misses: int, chance: float) -> bool:
    """Whether nearly all the tries succeeded, and too many for a success to have this chance."""
    if 20 * misses > tries or not 0 < chance < 1:
        return False
    ways = lgamma(tries + 1) - lgamma(misses + 1) - lgamma(tries - misses + 1)
    return ways + (tries - misses) * log(chance) < _LOG_CHANCE


def _is_serial(column: Column) -> bool:
    """Whether its values run like 1, 2, 3 or P001, P002, P003, with few gaps."""
    cells = column.distinct[1].dropna().astype("str").str.removesuffix(".0")
    if len(cells) < 20 or not cells.str.fullmatch(r"([A-Za-z][\w-]*?)?\d{1,15}").all():
        return False
    parts = cells.str.extract(r"^(.*?)(\d{1,15})$")
    runs = parts[1].astype(float).groupby(parts[0]).agg(["min", "max"])
    span = (runs["max"] - runs["min"] + 1).sum()
    return bool(span <= 1.2 * len(cells) and 5 * len(runs) <= len(cells))


def _visit(column: Column, patient: Codes) -> Column | None:
    """The column of fewest values that tells a patient's rows apart, such as a visit's name."""
    most = 2 * np.bincount(patient).max()
    few = [c for c in every_column(column.reading) if 1 < len(c.distinct[1]) <= most]
    few.sort(key=lambda other: len(other.distinct[1]))
    return next((other for other in few if is_unique(patient, cell_codes(other))), None)


def _advice(column: Column, study: Study, patient: Codes) -> str:
    """The lines that settle it: `where` on the columns that tell a patient's rows apart."""
    others = every_column(column.reading, but=(*used_columns(study), column.name))
    few = [other for other in others if 1 < len(other.distinct[1]) <= 5 * _MOST_VISITS]
    key, choice, found = patient, {}, []
    for other in sorted(
        few, key=lambda c: (-count_of(joined(patient, cell_codes(c))), len(c.distinct[1]))
    ):
        finer = joined(key, cell_codes(other))
        if count_of(finer) > count_of(key):
            key, choice[other.name] = finer, spell(other.cells.iloc[-1])
            found.append(f"{other.name!r} has {quoted(map(spell, other.distinct[1]))}")
    keep = "Choose one row for each patient"
    if choice and is_unique(key):
        line = setting("where", study.where | choice)
        keep += f" ({'; '.join(found)}): add, say, `{line}` at the top of the study file"
    return f"{keep}. If every row is a different patient, add `id = false` at the top"
