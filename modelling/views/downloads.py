"""A panel as a file that stands alone: its figure or its numbers, under its question."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

from ..figures.theme import AMBER, MUTED, Figure, as_text
from ..spreadsheets import to_csv
from .panels import Panel
from .question import Question

_NUMBER = r"[-−]?\d[\d,]*(?:\.\d+)?(?:e[-+−]\d+)?"
_CELL = re.compile(
    rf"(?P<bound>under |over |median )?(?P<value>{_NUMBER})(?P<unit>%)?"
    rf"(?: \((?P<lower>{_NUMBER})%? to (?P<upper>{_NUMBER})%?\)"
    rf"| \((?P<second>{_NUMBER})%?\)| ± (?P<se>{_NUMBER}))?(?P<rest>[ ,].*)?"
)
_HEADINGS = {"value": "", "lower": "lower", "upper": "upper", "second": "in brackets", "se": "SE"}
_LINE_LETTERS = 105


def standing_alone(panel: Panel, question: Question) -> Figure:
    """The panel's figure, under its title, its question and any warnings."""
    assert panel.figure
    asked = " · ".join(f"{label}: {text}" for label, text in question.parts.items())
    lines = [f"<b>{as_text(line)}</b>" for line in wrap(panel.title, _LINE_LETTERS - 15)]
    for colour, text in ((MUTED, asked), *((AMBER, each) for each in question.warnings)):
        lines += [
            f'<span style="color:{colour}">{as_text(x)}</span>' for x in wrap(text, _LINE_LETTERS)
        ]
    layout, room = panel.figure["layout"], 24 + 18 * len(lines)
    title = {"text": "<br>".join(lines), "font": {"size": 13}, "x": 0.02, "yanchor": "top"}
    heading = {
        "title": title | {"y": 1 - 22 / (layout["height"] + room)},
        "margin": layout["margin"] | {"t": layout["margin"]["t"] + room},
        "height": layout["height"] + room,
    }
    return {"data": panel.figure["data"], "layout": layout | heading}


def as_csv(panel: Panel, question: Question, kind: str, simulated: bool) -> str:
    """The panel's `table` or its `draws`, with the question in further columns."""
    if kind == "draws" and panel.draws:
        columns = [[name, *values.tolist()] for name, values in panel.draws().items()]
    else:
        labels, *shown = zip(*panel.table, strict=True)
        columns = [list(labels), *(each for column in shown for each in _numeric(column))]
    asked = {f"{label.lower()} asked": text for label, text in question.parts.items()}
    asked |= {"warnings": " ".join(question.warnings)} if question.warnings else {}
    asked |= {"data": "simulated"} if simulated else {}
    columns += [[name, *[text] * (len(columns[0]) - 1)] for name, text in asked.items()]
    return to_csv(zip(*columns, strict=True))


def _numeric(column: Sequence[str]) -> Iterator[list[object]]:
    """A column as it is shown, split so that each number has a cell, and words have their own."""
    heading, *cells = column
    found = [_CELL.fullmatch(cell) for cell in cells]
    if not any(found):
        yield list(column)
        return
    for part, suffix in _HEADINGS.items():
        if any(texts := [each and each[part] for each in found]):
            numbers = ((text or "").replace(",", "").replace("−", "-") for text in texts)
            yield [f"{heading}, {suffix}" if suffix else heading, *numbers]
    notes = [
        " ".join(filter(None, (x.strip(" ,()") for x in each.group("bound", "unit", "rest") if x)))
        if each
        else cell
        for each, cell in zip(found, cells, strict=True)
    ]
    if any(notes):
        yield [f"{heading}, note", *notes]
