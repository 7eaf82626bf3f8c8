"""A panel is one titled piece of a page: sentences, perhaps with a figure or a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from ..arrays import Floats
from ..figures.theme import Figure

if TYPE_CHECKING:
    from jinja2 import Template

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


class Stat(NamedTuple):
    """A large figure, under its name and over a line of detail."""

    name: str
    value: str
    detail: str = ""
    style: str = ""
    """control or treated for an arm; helped, harmed or unsure for a difference."""


@dataclass(frozen=True)
class Panel:
    title: str = ""
    subtitle: str = ""
    stats: Sequence[Stat] = ()
    lead: str = ""
    """The answer, in large type."""
    warnings: Sequence[str] = ()
    text: Sequence[str] = ()
    """What a figure shows, in words: its text equivalent."""
    notes: Sequence[str] = ()
    figure: Figure | None = None
    facts: Sequence[tuple[str, str]] = ()
    """Short lines, each under a label."""
    table: Sequence[Sequence[str]] = ()
    """Headings first."""
    icons: Icons | None = None
    draws: Callable[[], Mapping[str, Floats]] | None = None
    about: Mapping[str, Any] = field(default_factory=dict)
    """Parts of its `Question` that are not what the page's settings say, such as another drug."""

    def html(self) -> dict[str, str]:
        """What goes above the figure, and what goes below."""
        macros = template("panel.html").module
        return {part: str(getattr(macros, part)(self)) for part in ("above", "below")}


@cache
def template(name: str) -> Template:
    from jinja2 import Environment, PackageLoader  # Slow to import, and most commands need none.

    loader = PackageLoader("effectlens.views")
    return Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)
