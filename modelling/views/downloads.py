"""A panel as a file that stands alone: its figure or its numbers, under its question."""

from textwrap import wrap

from ..figures.theme import AMBER, MUTED, Figure, as_text
from ..spreadsheets import to_csv
from .panels import Panel
from .question import Question
from .table_numbers import split_columns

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
        columns = [[column.heading, *column.cells] for column in split_columns(panel.table)]
    asked = {f"{label.lower()} asked": text for label, text in question.parts.items()}
    asked |= {"warnings": " ".join(question.warnings)} if question.warnings else {}
    asked |= {"data": "simulated"} if simulated else {}
    columns += [[name, *[text] * (len(columns[0]) - 1)] for name, text in asked.items()]
    return to_csv(zip(*columns, strict=True))
