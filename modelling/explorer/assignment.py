"""The Fit page's form for assigning columns, and the study file that it describes."""

from collections.abc import Callable
from typing import Any

import tomli_w
from htmltools import Tag, TagList, tags
from shiny import ui

from ..errors import EffectLensError
from ..views import words
from ..views.panels import Panel
from .inputs import chosen_option, select
from .preview import Preview

type Read = Callable[[str], Any]
"""Gives an input's value by its id."""

_ROLES = {
    "outcome": "Outcome",
    "total": "Patients per row, for counts",
    "treatment": "Arm or drug",
    "dose": "Dose, for dose-response",
    "groups": "Trial",
}
_LEVELS_SHOWN = 12
_KINDS = {
    "": "Leave out",
    "linear": "Number, straight line",
    "smooth": "Number, smooth curve",
    "category": "Category",
    "ordinal": "Ordered, as listed below",
    "moderator": "Category, with its own dose curves",
}


def _column(read: Read, preview: Preview, role: str) -> str | None:
    return chosen_option(read(role), preview.head[0])


def _levels(read: Read, preview: Preview, role: str) -> tuple[str, ...]:
    return preview.levels.get(_column(read, preview, role) or "", ())


def _kind_ui(preview: Preview, position: int, name: str) -> Tag:
    """Hidden while the column has another role."""
    label = f"{name}: {preview.labels[name]}" if name in preview.labels else name
    levels = ", ".join(preview.levels.get(name, ())[:_LEVELS_SHOWN])
    more = ", …" * (len(preview.levels.get(name, ())) > _LEVELS_SHOWN)
    kind = tags.div(
        ui.input_select(
            f"kind{position}", label, _KINDS, selected=preview.covariates.get(name, "")
        ),
        tags.span(levels + more, class_="note"),
        tags.span(words.opening(preview.doubtful.get(name, "")), class_="note doubt"),
    )
    return ui.panel_conditional(
        " && ".join(f"input.{role} !== '{position}'" for role in _ROLES), kind
    )


def assignment_ui(preview: Preview, title: str) -> TagList:
    columns = preview.head[0]
    shown = Panel(
        f"{preview.rows:,} rows, starting like this", table=preview.head, notes=preview.notes
    )
    role = {x: select(x, label, columns, preview.roles[x], "None") for x, label in _ROLES.items()}
    harmful = {"": "Choose…", "true": "A harm, to be avoided", "false": "Wanted, such as recovery"}
    for_doses = ui.panel_conditional(
        "input.dose",
        role["groups"],
        ui.input_text("unit", "Dose unit", placeholder="mg/day"),
        ui.input_text("equivalents", "Dose equivalents", placeholder="drug a = 2.5; drug b = 0.4"),
        ui.input_checkbox("pool", "One curve for all the drugs"),
    )
    return TagList(
        tags.div(*map(ui.HTML, shown.html().values()), class_="panel"),
        tags.div(
            tags.h2("2. Assign the columns"),
            tags.p("These are guesses from the columns. Check each one."),
            tags.div(ui.input_text("title", "Title", title), class_="assign"),
            tags.h3("The outcome"),
            tags.div(
                role["outcome"],
                ui.output_ui("event_choice"),
                ui.input_select("harmful", "The event is", harmful),
                ui.input_text("label", "The outcome in words", placeholder="Death within 30 days"),
                role["total"],
                class_="assign",
            ),
            tags.h3("The treatment"),
            tags.div(
                role["treatment"],
                ui.output_ui("arm_choice"),
                role["dose"],
                for_doses,
                class_="assign",
            ),
            tags.h3("Covariates: only what was known before randomisation"),
            tags.div(
                [_kind_ui(preview, *column) for column in enumerate(columns)], class_="assign"
            ),
            class_="panel",
        ),
    )


def event_ui(read: Read, preview: Preview) -> Tag | None:
    if _column(read, preview, "total"):
        return None
    guessed = _column(read, preview, "outcome") == preview.roles["outcome"]
    event = preview.roles["event"] if guessed else None
    return select(
        "event", "The value that is the event", _levels(read, preview, "outcome"), event, "Choose…"
    )


def arms_ui(read: Read, preview: Preview) -> TagList:
    levels = _levels(read, preview, "treatment")
    control = select("reference", "Control arm", levels, preview.roles["reference"], "Choose…")
    if _column(read, preview, "dose"):
        return TagList(control if levels else None)
    return TagList(control, select("treated", "Treated arm", levels, None, "The first other arm"))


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
    if not column["total"] and not _levels(read, preview, "outcome"):
        raise EffectLensError(
            "That outcome has too many values: it must have two, or be a count of events."
        )
    if not read("harmful"):
        raise EffectLensError("Say whether the event is a harm or is wanted. It is never guessed.")
    kinds = {
        name: kind
        for n, name in enumerate(preview.head[0])
        if name not in column.values() and (kind := read(f"kind{n}"))
    }
    if not column["dose"] and "moderator" in kinds.values():
        raise EffectLensError(
            "Only a study with a dose has dose curves. Choose the dose, or Category."
        )
    covariates = {
        name: {
            "kind": kind.replace("moderator", "category"),
            "levels": preview.levels.get(name) if kind == "ordinal" else None,
        }
        for name, kind in kinds.items()
    }
    study: dict[str, Any] = {
        "title": read("title"),
        "outcome": {
            "column": column["outcome"],
            "total": column["total"],
            "event": None
            if column["total"]
            else chosen_option(read("event"), _levels(read, preview, "outcome")),
            "label": read("label").strip() or None,
            "harmful": read("harmful") == "true",
        },
        "covariates": covariates,
    }
    if column["treatment"]:
        levels = _levels(read, preview, "treatment")
        control = chosen_option(read("reference"), levels)
        treated = None if column["dose"] else chosen_option(read("treated"), levels)
        if levels and not control and not column["dose"]:
            raise EffectLensError("Choose the control arm.")
        compare = [treated, control] if treated else None
        study["treatment"] = {
            "column": column["treatment"],
            "reference": control,
            "compare": compare,
        }
    if column["dose"] and column["groups"]:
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
