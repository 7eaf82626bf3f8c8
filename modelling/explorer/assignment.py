"""The Fit page's form for assigning columns, and the study file that it describes."""

from collections.abc import Callable, Sequence
from typing import Any

import tomli_w
from htmltools import Tag, TagList, tags
from shiny import ui

from ..errors import EffectLensError
from ..views.panels import Panel
from .preview import Preview

type Read = Callable[[str], Any]
"""Gives an input's value by its id."""

_ROLES = {
    "outcome": "Outcome",
    "total": "Patients per row, if the outcome is a count",
    "treatment": "Treatment arm or drug",
    "dose": "Dose, for a dose-response study",
    "groups": "Trial, in a dose-response study",
}
_KINDS = {
    "": "Leave out",
    "linear": "Number, straight line",
    "smooth": "Number, smooth curve",
    "category": "Category",
    "ordinal": "Ordered category",
    "moderator": "Category that moderates the dose curve",
}


def _select(name: str, label: str, options: Sequence[str], chosen: str | None, blank: str) -> Tag:
    """Values are positions: Shiny would read a label that is a dictionary key as HTML."""
    items = (
        tags.option(text, value=str(n), selected=text == chosen) for n, text in enumerate(options)
    )
    select = ui.input_select(name, label, {"": blank})
    _find_select(select).children.extend(items)
    return select


def _find_select(tag: Tag) -> Tag:
    inner = [child for child in tag.children if isinstance(child, Tag) and child.name != "label"]
    return tag if tag.name == "select" else _find_select(inner[0])


def _chosen(read: Read, name: str, options: Sequence[str]) -> str | None:
    position = str(read(name))
    return options[int(position)] if position.isdecimal() and int(position) < len(options) else None


def _column(read: Read, preview: Preview, role: str) -> str | None:
    return _chosen(read, role, preview.head[0])


def _levels(read: Read, preview: Preview, role: str) -> tuple[str, ...]:
    return preview.levels.get(_column(read, preview, role) or "", ())


def assignment_ui(preview: Preview, title: str) -> TagList:
    columns, shown = (
        preview.head[0],
        Panel(f"The first of {preview.rows:,} rows", table=preview.head, notes=preview.notes),
    )
    harmful = {"": "Choose…", "true": "A harm, to be avoided", "false": "Wanted, such as recovery"}
    kinds = [
        tags.div(
            ui.input_select(f"kind{n}", name, _KINDS, selected=preview.covariates.get(name, "")),
            tags.span(preview.doubtful.get(name), class_="note"),
        )
        for n, name in enumerate(columns)
    ]
    return TagList(
        tags.div(*map(ui.HTML, shown.html().values()), class_="panel"),
        tags.div(
            tags.h2("2. Assign the columns"),
            tags.p("These are guesses from the columns. Check each one."),
            tags.div(
                ui.input_text("title", "Title", title),
                *(
                    _select(role, label, columns, preview.roles[role], "None")
                    for role, label in _ROLES.items()
                ),
                ui.input_text("label", "The outcome in words", placeholder="Death within 30 days"),
                ui.input_select("harmful", "The event is", harmful),
                ui.output_ui("event_choice"),
                ui.output_ui("arm_choice"),
                class_="assign",
            ),
            tags.h3("Covariates: only what was known before randomisation"),
            tags.div(kinds, class_="assign"),
            class_="panel",
        ),
    )


def event_ui(read: Read, preview: Preview) -> Tag | None:
    if _column(read, preview, "total"):
        return None
    guessed = _column(read, preview, "outcome") == preview.roles["outcome"]
    event = preview.roles["event"] if guessed else None
    return _select(
        "event", "The value that is the event", _levels(read, preview, "outcome"), event, "Choose…"
    )


def arms_ui(read: Read, preview: Preview) -> TagList:
    levels = _levels(read, preview, "treatment")
    control = _select("reference", "Control arm", levels, preview.roles["reference"], "Choose…")
    if not _column(read, preview, "dose"):
        return TagList(
            control, _select("treated", "Treated arm", levels, None, "The first other arm")
        )
    return TagList(
        control if levels else None,
        ui.input_text("unit", "Dose unit", placeholder="mg/day"),
        ui.input_text("equivalents", "Dose equivalents", placeholder="drug a = 2.5; drug b = 0.4"),
        ui.input_checkbox("pool", "One curve for all the drugs"),
    )


def _equivalents(typed: str) -> dict[str, float]:
    try:
        pairs = (part.rsplit("=", 1) for part in typed.split(";") if part.strip())
        return {drug.strip(): float(factor) for drug, factor in pairs}
    except ValueError:
        raise EffectLensError("Write dose equivalents like: drug a = 2.5; drug b = 0.4") from None


def study_text(read: Read, preview: Preview) -> str:
    """The study file that the form describes."""
    column = {role: _column(read, preview, role) for role in _ROLES}
    if not column["outcome"] or not (column["treatment"] or column["dose"]):
        raise EffectLensError("Choose the outcome, and the treatment arm or the dose.")
    if not read("harmful"):
        raise EffectLensError("Say whether the event is a harm or is wanted. It is never guessed.")
    kinds = {
        name: kind
        for n, name in enumerate(preview.head[0])
        if name not in column.values() and (kind := read(f"kind{n}"))
    }
    study: dict[str, Any] = {
        "title": read("title"),
        "outcome": {
            "column": column["outcome"],
            "total": column["total"],
            "event": None
            if column["total"]
            else _chosen(read, "event", _levels(read, preview, "outcome")),
            "label": read("label").strip() or None,
            "harmful": read("harmful") == "true",
        },
        "covariates": {
            x: {"kind": kind.replace("moderator", "category")} for x, kind in kinds.items()
        },
    }
    if column["treatment"]:
        levels = _levels(read, preview, "treatment")
        control = _chosen(read, "reference", levels)
        treated = None if column["dose"] else _chosen(read, "treated", levels)
        if levels and not control and not column["dose"]:
            raise EffectLensError("Choose the control arm.")
        compare = [treated, control] if treated else None
        study["treatment"] = {
            "column": column["treatment"],
            "reference": control,
            "compare": compare,
        }
    if column["groups"]:
        study["groups"] = {"column": column["groups"]}
    if column["dose"]:
        study["dose"] = {
            "column": column["dose"],
            "unit": read("unit").strip() or None,
            "equivalents": _equivalents(read("equivalents")) or None,
            "pool_drugs": bool(read("pool")) or None,
            "moderators": [name for name, kind in kinds.items() if kind == "moderator"] or None,
        }
    return tomli_w.dumps(_without_blanks(study))


def _without_blanks(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_blanks(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }
