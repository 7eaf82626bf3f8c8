"""Turning a table's columns into numbers and levels, and noting what is wrong with them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Codes, Floats, Mask
from ...errors import unknown
from ..names import MISSING, level_key, natural, quoted, spell
from ..numbers import Numbers, as_number, parse_numbers
from ..problems import places, refusal
from ..reading.table import Table

ABSENT, UNKNOWN = -1, -2
"""The codes of a missing cell, and of one that has been reported as no known level."""

_SHOWN = 5
_EITHER_MARK = (
    "the mark could be for decimals or thousands. Write thousands with no mark (12000), and "
    "decimals to other than three places (12.0 or 1.2340)"
)
_TRUTH = {"true": ("1", "yes"), "false": ("0", "no"), "1": ("true",), "0": ("false",)}


@dataclass(frozen=True)
class Levels:
    names: tuple[str, ...]
    codes: Codes

    def ordered(self, names: Sequence[str]) -> Levels:
        """Recoded to `names`, which must include every level in use."""
        position = {name: i for i, name in enumerate(names)}
        recoded = [position.get(name, UNKNOWN) for name in self.names] + [UNKNOWN, ABSENT]
        return Levels(tuple(names), np.array(recoded, np.intp)[self.codes])

    def among(self, rows: Mask) -> Levels:
        """These rows, and only the levels that they use."""
        codes = self.codes[rows]
        used = [self.names[code] for code in np.unique(codes[codes >= 0])]
        return Levels(self.names, codes).ordered(used)


@dataclass(frozen=True)
class Reading:
    """A table being checked. Problems are gathered, so that one message can list them all."""

    table: Table
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def column(self, name: str) -> Column | None:
        found = self.table.find(name)
        if not found:
            self.problems.append(unknown("column", name, self.table.frame.columns))
        elif len(found) > 1 or found[0] in self.table.repeated:
            self.problems.append(f"several columns are called {name!r}; rename all but one")
        else:
            return Column(self, found[0])
        return None

    def among(self, rows: Mask) -> Reading:
        """Some of the rows, adding to the same problems and notes."""
        return self if rows.all() else replace(self, table=self.table.take(rows))

    def finish(self) -> None:
        if self.problems:
            raise refusal(self.table.source, list(dict.fromkeys(self.problems)))


@dataclass(frozen=True)
class Column:
    reading: Reading
    name: str
    missing_codes: tuple[str, ...] = ()
    """Cells to read as missing: numbers, text or value labels."""
    blank: str | None = None
    """What to read in other cells that hold no value."""

    @property
    def cells(self) -> pd.Series[str]:
        return self.reading.table.frame[self.name]

    @property
    def value_labels(self) -> Mapping[str, str]:
        return self.reading.table.value_labels.get(self.name, {})

    @cached_property
    def distinct(self) -> tuple[Codes, pd.Series[str]]:
        """Each row's position among the distinct cells, and those cells."""
        cells = self.cells.astype("str") if self.cells.dtype == object else self.cells
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        return codes, pd.Series(values)

    def complain(self, problem: str, rows: Mask | None = None, *, quote: bool = False) -> None:
        """Record a problem with the column, or with those of its rows that are marked."""
        where = ""
        if rows is not None:
            found = np.flatnonzero(rows)
            if not len(found):
                return
            table, first = self.reading.table, found[:_SHOWN]
            where = ", " + places(table.place, table.lines[first].tolist(), len(found))
            if quote:
                problem += f" (found {quoted(dict.fromkeys(map(spell, self.cells.iloc[first])))})"
        self.reading.problems.append(f"column {self.name!r}{where}: {problem}")

    @cached_property
    def parsed(self) -> Numbers:
        """The cells as numbers, with no complaint about those that are not."""
        return self._parse(whole=False)

    def _parse(self, *, whole: bool) -> Numbers:
        codes, cells = self.distinct
        parsed = parse_numbers(cells, self.reading.table.marks, whole=whole)
        listed = self._listed
        values, text = np.where(listed, np.nan, parsed.values), parsed.text & ~listed
        if self.blank is not None:
            values[np.isnan(values) & ~text & ~listed] = as_number(self.blank)
        return Numbers(values[codes], text[codes], (parsed.ambiguous & ~listed)[codes])

    @cached_property
    def _listed(self) -> Mask:
        """Which of the distinct cells are among the missing codes."""
        cells = self.distinct[1]
        if not self.missing_codes:
            return np.zeros(len(cells), bool)
        keys = {level_key(code) for code in self.missing_codes}
        keys |= {level_key(c) for c, label in self.value_labels.items() if level_key(label) in keys}
        values = parse_numbers(cells, self.reading.table.marks).values
        listed, is_text = np.isin(values, [as_number(key) for key in keys]), np.isnan(values)
        listed[is_text] = [level_key(c) in keys for c in cells[is_text].astype(object).fillna("")]
        return listed

    def numbers(self, *, required: Mask | bool = False, whole: bool = False) -> Floats:
        """NaN where missing or reported. `whole` numbers are counts, so never negative."""
        parsed = self._parse(whole=True) if whole else self.parsed
        values = parsed.values.copy()
        self.complain("a value is missing", np.isnan(values) & ~parsed.text & required)
        for problem, rows in (
            ("text among numbers; leave a cell empty if its value is missing", parsed.text),
            (_EITHER_MARK, parsed.ambiguous),
            ("a value is infinite or too large", np.abs(values) > 1e100),
        ):
            self.complain(problem, rows, quote=True)
            values[rows] = np.nan
        if whole:
            wrong = (values < 0) | (values % 1 > 0)
            self.complain("a count must be a whole number, 0 or more", wrong, quote=True)
            values[wrong] = np.nan
        return values

    def levels(
        self,
        limit: int,
        named: Iterable[str] = (),
        labels: Mapping[str, str] | None = None,
        *,
        missing: frozenset[str] = MISSING,
        if_too_many: Callable[[], str] | None = None,
    ) -> Levels | None:
        """The levels in use, naturally sorted; None if there are more than `limit`.

        A cell takes the spelling in `named` if it is that level's code, label or value label.
        Otherwise it takes its value label, or the commonest of the spellings that differ in case.
        """

        def refuse(count: int) -> None:
            plain = f"{count:,} different values; the limit is {limit:,}"
            self.complain(if_too_many() if if_too_many else plain)

        codes, cells = self.distinct
        if len(cells) > 20 * limit:  # too many even to be spellings of few enough
            refuse(len(cells))
            return None
        known = {level_key(name): name for name in named}
        for level, label in (labels or {}).items():
            known.setdefault(level_key(label), known.get(level_key(level), level))
        names = [self._level(cell, known, missing) for cell in cells.astype(object).fillna("")]
        blank = self._level(self.blank, known, frozenset()) if self.blank else ""
        names = [
            "" if out else name or blank for name, out in zip(names, self._listed, strict=True)
        ]
        uses: Counter[str] = Counter()
        for name, count in zip(names, np.bincount(codes), strict=True):
            uses[name] += int(count)
        spelling: dict[str, str] = {}
        for name in sorted(uses, key=lambda name: (-uses[name], name)):
            spelling.setdefault(level_key(name), name)
        if len(spelling) < len(uses):
            self.reading.notes.append(
                f"In {self.name!r}, spellings such as Yes and yes were merged."
            )
        found = natural(name for name in spelling.values() if name)
        if len(found) > limit:
            refuse(len(found))
            return None
        position = {level_key(name): i for i, name in enumerate(found)}
        recoded = np.array([position.get(level_key(name), ABSENT) for name in names], np.intp)
        return Levels(tuple(found), recoded[codes])

    def restrict(self, levels: Levels, allowed: Sequence[str]) -> Levels:
        """Recode to the allowed levels, reporting any other."""
        used = np.unique(levels.codes[levels.codes >= 0])
        strays = [code for code in used if levels.names[code] not in allowed]
        for code in strays[:_SHOWN]:
            self.complain(unknown("level", levels.names[code][:60], allowed), levels.codes == code)
        self.complain("more unknown levels", np.isin(levels.codes, strays[_SHOWN:]))
        return levels.ordered(allowed)

    def _level(self, cell: object, known: Mapping[str, str], missing: frozenset[str]) -> str:
        """The level that a cell names, or "" if it is missing."""
        code = spell(cell)
        label = self.value_labels.get(code, code)
        for key in (level_key(label), level_key(code), *_TRUTH.get(level_key(label), ())):
            if key in known:
                return known[key]
        return "" if level_key(label) in missing else label
