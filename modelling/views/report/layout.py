"""From a screen's panels to a paper's numbered tables and figures, with nothing said twice."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..panels import Panel

_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z])")
_OF_THE_SCREEN = re.compile(r"\bslider|\bthe box\b|\b[Cc]hoose\b|\bfigures above\b|^Click|^Hover")
_REWORDED = {
    "An average is not a promise": "The spread of patients' own outcomes",
    "The pages use": "The results use",
    "; choose two combinations for one of them": "",
}


class Entry(NamedTuple):
    panel: Panel
    figure: str
    table: str
    """Such as "Table 2"; empty where the panel has none."""


class Section(NamedTuple):
    title: str
    entries: list[Entry]


@dataclass
class Layout:
    """Sections in the order that they are added."""

    once: set[str]
    """Paragraphs on the fit as a whole. Like any note or warning, each is printed only once."""
    said: set[str] = field(default_factory=set)
    sections: list[Section] = field(default_factory=list)
    _counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    _printed: list[Panel] = field(default_factory=list)

    def add(self, title: str, panels: Iterable[Panel], prefix: str = "") -> None:
        """A section, unless it is empty. Its numbers run on from the last with the same prefix."""
        entries = []
        for given in panels:
            if (panel := replace(given, draws=None)) in self._printed:
                continue
            self._printed.append(panel)
            panel = self._on_paper(panel)
            if any(vars(replace(panel, title="", subtitle="", notes=())).values()):
                figure = self._number("Figure", prefix) if panel.figure else ""
                table = self._number("Table", prefix) if panel.table else ""
                entries.append(Entry(panel, figure, table))
        if entries:
            self.sections.append(Section(title, entries))

    def _number(self, kind: str, prefix: str) -> str:
        self._counts[kind, prefix] += 1
        return f"{kind} {prefix}{self._counts[kind, prefix]}"

    def _is_new(self, words: str) -> bool:
        is_new = words not in self.said
        self.said.add(words)
        return is_new

    def _on_paper(self, panel: Panel) -> Panel:
        text = (_sentences(x) for x in panel.text if x not in self.once or self._is_new(x))
        notes = (filter(self._is_new, _sentences(x)) for x in panel.notes)
        return replace(
            panel,
            title=_REWORDED.get(panel.title, panel.title),
            warnings=list(filter(self._is_new, panel.warnings)),
            text=list(filter(None, map(" ".join, text))),
            notes=list(filter(None, map(" ".join, notes))),
        )


def _sentences(paragraph: str) -> list[str]:
    """Less those that tell a reader how to work a page."""
    for on_screen, on_paper in _REWORDED.items():
        paragraph = paragraph.replace(on_screen, on_paper)
    return [x for x in _SENTENCE_END.split(paragraph) if not _OF_THE_SCREEN.search(x)]
