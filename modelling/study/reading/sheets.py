"""Choosing among the tables of a workbook or an R workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...errors import EffectLensError, unknown
from ..names import match, quoted
from ..problems import setting
from .layout import matches
from .table import Table


@dataclass(frozen=True)
class Sheets:
    """A file's tables, by name."""

    tables: Mapping[str, Table]
    noun: str
    """What the file's own program calls one."""
    source: str

    @property
    def names(self) -> tuple[str, ...]:
        """Those that hold data."""
        return tuple(name for name, table in self.tables.items() if len(table.frame))

    def choose(self, expect: Sequence[str] = (), wanted: str | None = None) -> str:
        """The one wanted; or else the one with most of the expected columns; or else the largest."""
        if not self.names:
            raise EffectLensError(f"{self.source} holds no {self.noun} with data.")
        if wanted is not None:
            if name := wanted if wanted in self.names else match(wanted, self.names):
                return name
            raise EffectLensError(f"{self.source}: {unknown(self.noun, wanted, self.names)}")
        found = {name: matches(list(self.tables[name].frame), expect) for name in self.names}
        best = [name for name, count in found.items() if count == max(found.values())]
        if len(best) > 1 and found[best[0]]:
            raise EffectLensError(
                f"{self.source}: the {self.noun}s {quoted(best)} all have the columns needed. "
                "Save the one you mean as a file of its own or, for a trial's data, name it at "
                f"the top of the study file, as in `{setting('sheet', best[0])}`."
            )
        return max(best, key=lambda name: self.tables[name].frame.size)

    def table(self, name: str) -> Table:
        """One of them, with a note of which it is if there are others."""
        table, count = self.tables[name], len(self.names)
        notes = (f"Of {count} {self.noun}s, {name!r} was read.",) if count > 1 else ()
        return replace(table, notes=notes + table.notes)
