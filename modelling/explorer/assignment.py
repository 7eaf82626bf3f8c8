"""The Fit page's form for assigning columns."""

from collections.abc import Callable
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import ui

from ..views import words
from ..views.panels import Panel
from .fields import DOSES, LABELS, NO_ID_LABEL, OPTIONS, OUTCOME, ROWS
from .inputs import chosen_option, select
from .preview import Preview

type Read = Callable[[str], Any]
"""Gives an input's value by its id."""

ROLES = ("outcome", "total", "treatment", "dose", "groups", "id", "frequency", "split_by")
FILTERS = ("where0", "where1", "where2")
"""The fields that choose a column to keep rows by. Each appears once the one before is used."""
NO_ID = "false"

_WITH_DOSE = ("groups", "split_by")
_UNSAID = {"": "Not stated"}
_LEVELS_SHOWN = 12
_KINDS = {
    "": "Leave out",
    "linear": "Number, straight line",
    "smooth": "Number, smooth curve",
    "category": "Category",
    "ordinal": "Ordered, as listed below",
    "moderator": "Category, with its own dose curves",
}


def chosen_column(read: Read, preview: Preview, role: str) -> str | None:
    if role in _WITH_DOSE and not read("dose"):  # the field is hidden
        return None
    return chosen_option(read(role), preview.head[0])


def chosen_levels(read: Read, preview: Preview, role: str) -> tuple[str, ...]:
    return preview.levels.get(chosen_column(read, preview, role) or "", ())


def assignment_ui(preview: Preview, title: str) -> TagList:
    """The first rows of the upload, and the form with the guesses filled in."""
    shown = Panel(
        f"{preview.rows:,} rows, starting like this", table=preview.head, notes=preview.notes
    )
    covariates = [_covariate_ui(preview, *column) for column in enumerate(preview.head[0])]
    return TagList(
        tags.div(*map(ui.HTML, shown.html().values()), class_="panel"),
        tags.div(
            tags.h2("2. Assign the columns"),
            tags.p("These are guesses from the columns. Check each one."),
            _fields(ui.input_text("title", "Title", title)),
            _rows_ui(preview),
            tags.h3("The outcome"),
            _outcome_ui(preview),
            tags.h3("The treatment"),
            _treatment_ui(preview),
            tags.h3("Covariates"),
            tags.p(
                "Only what was known before randomisation. A covariate left out costs a little "
                "precision; one measured later can cost the answer.",
                class_="note",
            ),
            tags.div(covariates, class_="assign covariates"),
            class_="panel",
        ),
    )


def _fields(*fields: TagChild) -> Tag:
    return tags.div(*fields, class_="assign")


def _fold(summary: str, *content: TagChild, is_open: bool = False) -> Tag:
    return tags.details(tags.summary(summary), *content, class_="fold", open=is_open)


def _role(preview: Preview, role: str) -> Tag:
    return select(role, LABELS[role], preview.head[0], preview.roles.get(role), "None")


def _rows_ui(preview: Preview) -> Tag:
    """Open from the start where a guess changes which patients count."""
    columns, guess = preview.head[0], preview.roles["id"]
    ids = _UNSAID | {NO_ID: NO_ID_LABEL} | _by_position(columns)
    chosen = str(columns.index(guess)) if guess else ""
    guessed = [*preview.where, *[None] * len(FILTERS)]
    filters = [
        ui.panel_conditional(
            " && ".join(["true", *(f"input.{before}" for before in FILTERS[:n])]),
            select(
                field,
                "And by" if n else LABELS["where"],
                preview.filterable,
                guessed[n],
                "Nothing else" if n else "Keep every row",
            ),
            ui.panel_conditional(
                f"input.{field}",
                ui.input_checkbox_group(
                    f"{field}_values", "Values to keep", **filter_values(preview, guessed[n])
                ),
            ),
        )
        for n, field in enumerate(FILTERS)
    ]
    patient = ui.input_select("id", LABELS["id"], ids, selected=chosen)
    return _fold(
        ROWS,
        _fields(patient, _role(preview, "frequency"), filters),
        ui.input_checkbox("one_trial", LABELS["one_trial"]),
        is_open=bool(preview.where or preview.roles["frequency"]),
    )


def filter_values(preview: Preview, column: str | None) -> dict[str, Any]:
    """The `choices` of values to keep in a column, with the guessed one `selected`."""
    choices = _by_position(preview.levels.get(column or "", ()))
    guess = preview.where.get(column or "")
    return {"choices": choices, "selected": [n for n, level in choices.items() if level == guess]}


def _by_position(options: tuple[str, ...]) -> dict[str, str]:
    return {str(position): option for position, option in enumerate(options)}


def _outcome_ui(preview: Preview) -> TagList:
    harmful = {"": "Choose…", "true": "A harm, to be avoided", "false": "Wanted, such as recovery"}
    percent = _UNSAID | {"false": "Counts of patients", "true": "Percentages"}
    return TagList(
        _fields(
            _role(preview, "outcome"),
            ui.output_ui("event_choice"),
            ui.input_select("harmful", "The event is", harmful),
            ui.input_text("label", "The outcome in words", placeholder="Death within 30 days"),
            _role(preview, "total"),
        ),
        _fold(
            OUTCOME,
            _fields(
                ui.input_text("blank", LABELS["blank"], placeholder="Not known"),
                ui.panel_conditional(
                    "input.total", ui.input_select("percent", LABELS["percent"], percent)
                ),
            ),
            ui.input_checkbox("binary", LABELS["binary"]),
        ),
    )


def _treatment_ui(preview: Preview) -> TagList:
    scales = _UNSAID | {"true": "On one common scale", "false": "Each on its own scale"}
    factors = "drug a = 2.5; drug b = 0.4"
    rarer = _fold(
        DOSES,
        _fields(
            ui.input_text("equivalents", LABELS["equivalents"], placeholder=factors),
            ui.input_select("common_scale", LABELS["common_scale"], scales),
            _role(preview, "split_by"),
        ),
        ui.input_checkbox("pool_drugs", LABELS["pool_drugs"]),
        is_open=len(preview.levels.get(preview.roles["treatment"] or "", ())) > 2,
    )
    return TagList(
        _fields(
            _role(preview, "treatment"),
            ui.output_ui("arm_choice"),
            _role(preview, "dose"),
            ui.panel_conditional("input.dose", _role(preview, "groups")),
            ui.panel_conditional(
                "input.dose", ui.input_text("unit", "Dose unit", placeholder="mg/day")
            ),
        ),
        ui.panel_conditional("input.dose", rarer),
    )


def _covariate_ui(preview: Preview, position: int, name: str) -> Tag:
    """Hidden while the column has another role."""
    label = f"{name}: {preview.labels[name]}" if name in preview.labels else name
    levels = preview.levels.get(name, ())
    listed = ", ".join(levels[:_LEVELS_SHOWN]) + (", …" if len(levels) > _LEVELS_SHOWN else "")
    kind = f"kind{position}"
    scales = _UNSAID | {"log": "Logarithmic", "none": "As it is, far values too"}
    options = _fold(
        OPTIONS,
        ui.input_text(f"missing{position}", LABELS["missing"], placeholder="999; -99, or none"),
        ui.input_text(f"blank{position}", LABELS["blank"], placeholder="Not known"),
        ui.panel_conditional(
            f"['linear', 'smooth'].includes(input.{kind})",
            ui.input_select(f"transform{position}", LABELS["transform"], scales),
        ),
        ui.input_checkbox(f"baseline{position}", LABELS["baseline"]),
        ui.panel_conditional(
            "!input.dose", ui.input_checkbox(f"modifiers{position}", LABELS["modifiers"])
        ),
    )
    is_free = [
        f"({'!input.dose || ' if role in _WITH_DOSE else ''}input.{role} !== '{position}')"
        for role in ROLES
    ]
    return ui.panel_conditional(
        " && ".join(is_free),
        tags.div(
            ui.input_select(kind, label, _KINDS, selected=preview.covariates.get(name, "")),
            ui.panel_conditional(
                f"['category', 'ordinal', 'moderator'].includes(input.{kind})",
                tags.p(listed, class_="note"),
            ),
            ui.panel_conditional(
                f"!input.{kind}",
                tags.p(words.opening(preview.doubtful.get(name, "")), class_="note"),
            ),
            ui.panel_conditional(f"input.{kind}", options),
        ),
    )


def event_ui(read: Read, preview: Preview) -> Tag | None:
    if chosen_column(read, preview, "total"):
        return None
    guessed = chosen_column(read, preview, "outcome") == preview.roles["outcome"]
    event = preview.roles["event"] if guessed else None
    return select(
        "event", LABELS["event"], chosen_levels(read, preview, "outcome"), event, "Choose…"
    )


def arms_ui(read: Read, preview: Preview) -> TagList:
    levels = chosen_levels(read, preview, "treatment")
    control = select(
        "reference", LABELS["reference"], levels, preview.roles["reference"], "Choose…"
    )
    if chosen_column(read, preview, "dose"):
        return TagList(control if levels else None)
    return TagList(control, select("treated", "Treated arm", levels, None, "The first other arm"))
