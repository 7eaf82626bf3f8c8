"""A table as it is shown, split so that each number has a cell and words have their own."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_NUMBER = r"[-−]?\d[\d,]*(?:\.\d+)?(?:e[-+−]\d+)?"
_CELL = re.compile(
    rf"(?P<bound>under |over |median )?(?P<value>{_NUMBER})(?P<unit>%)?"
    rf"(?: \((?P<lower>{_NUMBER})%? to (?P<upper>{_NUMBER})%?\)"
    rf"| \((?P<second>{_NUMBER})%?\)| ± (?P<se>{_NUMBER}))?(?P<rest>[ ,].*)?"
)
_HEADINGS = {"value": "", "lower": "lower", "upper": "upper", "second": "in brackets", "se": "SE"}
_OF_NAMES = ("Subgroup", "Extends")
"""Columns of names that may start with a digit, such as "18 to 64"."""


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_numeric: bool = False
    """Whether each cell is empty, or else a number as `float` reads it."""


def split_columns(table: Sequence[Sequence[str]]) -> list[Column]:
    """From rows, headings first. The first column names the rows, and stays as it is."""
    (heading, *labels), *shown = zip(*table, strict=True)
    return [
        Column(heading, labels),
        *(each for name, *cells in shown for each in _split(name, cells)),
    ]


def _split(heading: str, cells: list[str]) -> Iterator[Column]:
    found = [_CELL.fullmatch(cell) for cell in cells]
    if heading in _OF_NAMES or not any(found):
        yield Column(heading, cells)
        return
    for part, suffix in _HEADINGS.items():
        if any(texts := [each and each[part] for each in found]):
            numbers = ((text or "").replace(",", "").replace("−", "-") for text in texts)
            yield Column(f"{heading}, {suffix}" if suffix else heading, list(numbers), True)
    notes = [
        " ".join(filter(None, (x.strip(" ,()") for x in each.group("bound", "unit", "rest") if x)))
        if each
        else cell
        for each, cell in zip(found, cells, strict=True)
    ]
    if any(notes):
        yield Column(f"{heading}, note", notes)
