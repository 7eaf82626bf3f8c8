"""Slips in the columns that lay a trial out: codes among doses and totals, and arms that are none."""

import re
from collections import Counter
from itertools import combinations

import numpy as np

from ...arrays import Codes, Mask
from ..coding.cells import cell_codes, joined, named_columns
from ..coding.columns import Column, Reading
from ..coding.reshaping import two_by_two
from ..coding.selecting import selected
from ..limits import MAX_DRUGS
from ..names import level_key, spell
from ..spec import Study, Treatment
from .suspect_values import is_nines

_IF_RIGHT = "If it is right, add `as_written = true` at the top of the study file"
_NO_ARM = re.compile(
    r"screen(ing)? ?fail\w*|scrnfail|not ?(assigned|assgn|randomi[sz]ed|allocated)"
    r"|unassigned|unknown|missing|withdr[ae]wn?|-?99+"
)
_SPACING = re.compile(r"(?<=[^\W\d])[ _-]+(?=\w)|(?<=\d)[ _-]+(?=[^\W\d])")
_BEYOND = 3
"""How many times its neighbours a run of nines must be, to be taken for a code."""


def check_slips(reading: Reading, study: Study, keep: Mask) -> None:
    """Complain of them in the rows that will be fitted, unless the study vouches for them."""
    if study.as_written or not keep.any():
        return
    reading, outcome = reading.among(keep), study.outcome
    arms = study.treatment.names if study.treatment else ()
    trial = _alike(reading, study.groups.names if study.groups else ())
    for column in named_columns(reading, [outcome.total, outcome.se, outcome.sd]):
        _check_nines(column, trial, is_design=False)
    for column in named_columns(reading, study.dose.names if study.dose else ()):
        _check_nines(column, _alike(reading, arms), is_design=True)
    if study.treatment:
        for column in named_columns(reading, arms):
            _check_arm_names(column, study.treatment)


def check_two_by_two(reading: Reading, study: Study) -> None:
    """Stop at a bad cell of such a table while it still has its own heading, and is not yet in a sum."""
    if not two_by_two(reading)[0]:
        return
    where = {name: wanted for name, wanted in study.where.items() if reading.table.find(name)}
    reading = selected(reading, where)
    columns, _ = two_by_two(reading)
    for events, rest in zip(columns[::2], columns[1::2], strict=True):
        rest.numbers(required=~np.isnan(events.numbers(whole=True)), whole=True)
    for column in [] if study.as_written else columns:
        _check_nines(column, _alike(reading, ()), is_design=False)
    reading.finish()


def _alike(reading: Reading, names: tuple[str, ...]) -> Codes:
    """Numbers that are equal for rows that agree in these columns."""
    everyone = np.zeros(len(reading.table.frame), np.intp)
    return joined(everyone, *map(cell_codes, named_columns(reading, names)))


def _check_nines(column: Column, group: Codes, *, is_design: bool) -> None:
    """Complain of 999 and its like, far above the rest of its trial or drug, or with no rest.

    Two arms may well have 99 patients each, but nobody designs a dose of 99.
    """
    values = np.nan_to_num(column.parsed.values)
    is_code = np.isin(
        values, [value for value in np.unique(values[values >= 99]) if is_nines(value)]
    )
    largest = np.zeros(group.max() + 1)
    np.maximum.at(largest, group[~is_code], values[~is_code])
    rest = np.where(largest > 0, largest, 0 if is_design else 998 / _BEYOND)[group]
    column.complain(
        "this could be a code for missing. Give the real value, or take out the row. " + _IF_RIGHT,
        is_code & (values / _BEYOND > rest),
        quote=True,
    )


def _check_arm_names(column: Column, treatment: Treatment) -> None:
    """Complain of an arm that nobody is randomised to, and of two that are a keystroke apart."""
    codes, cells = column.distinct
    if len(cells) > 20 * MAX_DRUGS:  # refused when the arms are coded
        return
    listed = set(map(level_key, (*treatment.levels, *treatment.labels)))
    shown = [column.value_labels.get(spell(cell), spell(cell)) for cell in cells]
    keys = np.array([level_key(name) for name in shown], object)
    is_listed = {
        key: key in listed or level_key(cell) in listed
        for key, cell in zip(keys, cells, strict=True)
    }
    names, sizes = dict(zip(keys, shown, strict=True)), Counter[str]()
    for key, size in zip(keys, np.bincount(codes), strict=True):
        sizes[key] += int(size)

    def complain(key: str, problem: str) -> None:
        if not is_listed[key]:
            column.complain(f"{names[key]!r} {problem}. {_IF_RIGHT}", (keys == key)[codes])

    for key in filter(_NO_ARM.fullmatch, sizes):
        complain(
            key, "does not sound like a randomised arm. Take out those rows, or give their arm"
        )
    for (common, _), (rare, _) in combinations(sizes.most_common(MAX_DRUGS + 1), 2):
        if is_slip_apart(common, rare):
            complain(rare, f"looks like another spelling of {names[common]!r}. Spell them alike")


def is_slip_apart(first: str, second: str) -> bool:
    """Whether two names differ only in their spacing, or by one keystroke within a long word.

    A word's first letter tells real arms apart (typical, atypical), and so does its last (groupA).
    """
    if _SPACING.sub("", first) == _SPACING.sub("", second):
        return True
    words = re.split(r"([^\W\d_]+)", first), re.split(r"([^\W\d_]+)", second)
    differing = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    if len(words[0]) != len(words[1]) or len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if len(short) < 5 or not (short + long).isalpha() or short[0] != long[0]:
        return False
    at = next((n for n, letter in enumerate(short) if letter != long[n]), len(short))
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    is_swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return is_swapped or (at < len(short) - 1 and short[at + 1 :] == long[at + 1 :])
