"""Noticing patients who are counted twice where no id shows it: sums, reprints and copies."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ...arrays import Codes, Floats
from ..coding.cells import cell_codes, count_of, every_column, first_known, joined, named_columns
from ..coding.columns import Column, Reading
from ..limits import MAX_LEVELS
from ..names import level_key, plainly_named, quoted, spell
from ..problems import setting
from ..response import Response
from ..spec import Study

_SUMS = (
    *("total", "totals", "all", "all patients", "overall", "pooled", "combined", "both", "sum"),
    *("gesamt", "alle", "summe", "tous", "ensemble", "todos", "totale", "totaal"),
)
_IF_DIFFERENT = "If they are different patients, add `id = false` at the top of the study file"
_LEAST_TELLING_ARM = 50
"""Smaller arms are often identical by chance."""
_FEWEST_PATTERNS = 30
_MOST_COPIES = 6


def check_sums(reading: Reading, study: Study, arms: Codes, response: Response) -> None:
    """Complain if, in a table of arms, some trials, strata or arms add up to others."""
    if study.id is False:
        return
    events = response.value if response.se is None else np.zeros(len(response))
    treatment = named_columns(reading, study.treatment.names if study.treatment else ())
    trials = [study.groups.column] if study.groups else []
    strata = named_columns(reading, [*study.covariates, *trials])
    for column in (*treatment, *strata):
        levels = joined(cell_codes(column))
        if not 3 <= count_of(levels) <= MAX_LEVELS:
            continue
        within = joined(arms) if column in strata else np.zeros_like(arms)
        counts = np.zeros((count_of(levels), 2, count_of(within)))
        for position, each in enumerate((events, response.total)):
            np.add.at(counts[:, position], (levels, within), each)
        names = _level_names(column, levels)
        sums = _equal_sums(counts) if study.outcome.counts_patients else _named_sums(names)
        for parts, again in sums:
            is_named = plainly_named((names[level] for level in again), _SUMS)
            is_telling = _is_telling(counts[[*parts, *again], 1], least=10)
            if is_named or (is_telling and _means_agree(response, levels, parts, again)):
                kept = [name for level, name in enumerate(names) if level not in again]
                column.complain(
                    f"the counts of {quoted(names[level] for level in again)} add up to the same "
                    f"as those of {quoted(names[level] for level in parts)}, so the patients would "
                    f"count twice. Add `{setting('where', study.where | {column.name: kept})}` at "
                    f"the top of the study file. {_IF_DIFFERENT}",
                    np.isin(levels, again),
                )
                return


def check_reprints(reading: Reading, study: Study, arms: Codes, response: Response) -> None:
    """Complain of one trial under two names: all of its arms alike, or one and the name's stem."""
    events, totals = response.value, response.total
    columns = named_columns(reading, [study.groups.column] if study.groups else [])
    if study.id is False or not columns or len(totals) > 5 * MAX_LEVELS:
        return
    trials = joined(cell_codes(columns[0]))
    names = _level_names(columns[0], trials)
    stems = [level_key(name).replace("_", " ").partition(" ")[0] for name in names]
    rows = [
        set(zip(arms[own], events[own], totals[own], strict=True))
        for own in (trials == trial for trial in range(len(names)))
    ]
    for first, second in combinations(range(len(names)), 2):
        if not (shared := rows[first] & rows[second]):
            continue
        sizes = np.array([total for _, _, total in shared])
        is_whole = rows[first] == rows[second] and np.ptp(sizes) > 0
        is_split = stems[first] == stems[second] and stems.count(stems[first]) < len(stems)
        if (is_whole or is_split) and _is_telling(sizes, least=_LEAST_TELLING_ARM):
            columns[0].complain(
                f"{names[first]!r} and {names[second]!r} have "
                f"{'the same counts in every arm' if is_whole else 'an arm with the same counts'}. "
                "If they are one trial, give them one name and list each arm once. "
                + _IF_DIFFERENT,
                np.isin(trials, (first, second)),
            )
            return


def check_copies(reading: Reading, study: Study, arms: Codes) -> None:
    """Complain if every kind of patient comes in twos, or threes, as eyes and visits do."""
    if study.id is not None or reading.problems:
        return
    for columns in (named_columns(reading, study.covariates), every_column(reading)):
        sizes = np.bincount(joined(arms, *map(cell_codes, columns)))
        copies = int(np.gcd.reduce(sizes))
        # A designed grid has each combination equally often too, but has few of them.
        fewest = _FEWEST_PATTERNS if np.ptp(sizes) else 5 * _FEWEST_PATTERNS
        if 2 <= copies <= _MOST_COPIES and len(sizes) >= fewest:
            reading.problems.append(
                f"rows come in sets of {copies} with the same arm and baseline values, so each "
                f"patient seems to have {copies} rows. Keep one with `where`, or name the column "
                f"of patients as `id`. {_IF_DIFFERENT}"
            )
            return


def _level_names(column: Column, levels: Codes) -> list[str]:
    cells = column.cells.iloc[first_known(levels, levels)].astype(object).fillna("")
    return [spell(cell) for cell in cells]


def _equal_sums(counts: Floats) -> Iterator[tuple[list[int], list[int]]]:
    """Levels, and others with the same sum: one against the rest, or one run against the next."""
    levels, whole = list(range(len(counts))), counts.sum(axis=0)
    for level in levels:
        if np.array_equal(2 * counts[level], whole):
            yield [other for other in levels if other != level], [level]
    running = np.cumsum(counts, axis=0)
    for end in levels[:-1]:
        for last in np.flatnonzero((running == 2 * running[end]).all(axis=(1, 2))):
            if last > 1:
                yield levels[: end + 1], levels[end + 1 :]


def _named_sums(names: list[str]) -> Iterator[tuple[list[int], list[int]]]:
    """Where arms' sizes are unknown, only a name can show that a level sums up the rest."""
    if name := plainly_named(names, ("total", "all patients", "overall", "pooled")):
        yield [level for level, other in enumerate(names) if other != name], [names.index(name)]


def _means_agree(response: Response, levels: Codes, *sides: list[int]) -> bool:
    """Whether two sets of levels have one mean but for rounding. Events are compared as sums."""
    if response.se is None:
        return True
    first, second = (
        np.average(response.value, weights=response.total * np.isin(levels, side)) for side in sides
    )
    return bool(abs(first - second) < 0.1 * response.se.min())


def _is_telling(sizes: Floats, *, least: int) -> bool:
    """Whether arms of these sizes would seldom agree by design or by chance."""
    sizes = sizes[sizes > 0]
    is_irregular = (sizes % 5).any() or len(np.unique(sizes)) > 5
    return bool(is_irregular and sizes.min() >= least)
