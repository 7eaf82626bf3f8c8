"""A panel is one titled piece of a page: sentences, perhaps with a figure or a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import wrap
from typing import Any

from jinja2 import Environment, PackageLoader, Template

from ..figures.theme import Figure, as_text
from ..spreadsheets import to_csv
from ..study.trial import Floats

type Panels = dict[str, Panel]


@dataclass(frozen=True)
class Icons:
    """A thousand patients, in runs that share an outcome."""

    runs: Sequence[tuple[int, str, str]]
    """Each run's count, style and meaning."""

    COLUMNS = 50

    @property
    def paths(self) -> list[str]:
        """For each run, an SVG line along each row that it touches; dashes make the dots."""
        paths, start = [], 0
        for count, _, _ in self.runs:
            path, end = "", start + count
            while start < end:
                row, column = divmod(start, self.COLUMNS)
                length = min(end - start, self.COLUMNS - column)
                path += f"M{10 * column + 5} {10 * row + 5}h{10 * length - 9}"
                start += length
            paths.append(path)
        return paths


@dataclass(frozen=True)
class Panel:
    title: str = ""
    lead: str = ""
    """The answer, in large type."""
    warnings: Sequence[str] = ()
    text: Sequence[str] = ()
    """What a figure shows, in words: its text equivalent."""
    notes: Sequence[str] = ()
    figure: Figure | None = None
    table: Sequence[Sequence[str]] = ()
    """Headings first."""
    icons: Icons | None = None
    draws: Callable[[], Mapping[str, Floats]] | None = None

    def html(self) -> dict[str, str]:
        """What goes above the figure, and what goes below."""
        macros = template("panel.html").module
        return {part: str(getattr(macros, part)(self)) for part in ("above", "below")}

    def heading(self, source: str) -> dict[str, Any]:
        """Layout that lets the figure stand alone, under its own title and its study's."""
        assert self.figure
        layout, lines = self.figure["layout"], [*wrap(self.title, 70), *wrap(source, 70)]
        room = 24 + 20 * len(lines)
        title = {"text": "<br>".join(map(as_text, lines)), "font": {"size": 14}}
        return {
            "title": title | {"x": 0.02, "y": 1 - 22 / (layout["height"] + room), "yanchor": "top"},
            "margin": layout["margin"] | {"t": layout["margin"]["t"] + room},
            "height": layout["height"] + room,
        }

    def csv(self, kind: str, simulated: bool) -> str:
        """Its table or its draws."""
        rows: list[Sequence[object]] = [[c.replace("−", "-") for c in row] for row in self.table]
        if kind == "draws" and self.draws:
            draws = self.draws()
            columns = (values.tolist() for values in draws.values())
            rows = [list(draws), *zip(*columns, strict=True)]
        if simulated:
            rows = [[*row, "simulated" if n else "data"] for n, row in enumerate(rows)]
        return to_csv(rows)


@cache
def template(name: str) -> Template:
    loader = PackageLoader("effectlens.views")
    return Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)
