"""The Fit page's form for assigning columns."""

from collections.abc import Mapping
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import ui

from ...views import words
from .choices import SHOWN_IF, Choices, Read, chosen_column, chosen_kind, chosen_levels, has_field
from .fields import (
    ANSWERS,
    DOSES,
    FILTERS,
    FOLDS,
    KINDS_WITH,
    LABELS,
    NO_ID,
    OPTIONS,
    OUTCOME,
    ROLES,
    ROWS,
)
from .inputs import select
from .preview import Preview

_LEVELS_SHOWN = 12
_UNSAID = "Not stated"


def assignment_ui(preview: Preview, start: Choices, title: str) -> TagList:
    """The form, filled in with `start`."""
    covariates = [
        _covariate_ui(preview, position, name, start.covariates[name])
        for position, name in enumerate(preview.columns)
    ]
    return TagList(
        _section(
            "The trial",
            "What to call it, and which rows count.",
            _fields(ui.input_text("title", "Title", start.plain.get("title") or title)),
            _rows_ui(preview, start),
        ),
        _section("The outcome", "What happened to each patient.", _outcome_ui(preview, start)),
        _section("The treatment", "What was randomised.", _treatment_ui(preview, start)),
        _section(
            "Trials or centres",
            "Where there are several, arms are compared within each.",
            _groups_ui(preview, start),
        ),
        _section(
            "Covariates",
            "Only what was known before randomisation. Leaving one out costs a little precision; "
            "one measured later can cost the answer.",
            tags.div(covariates, class_="assign covariates"),
        ),
    )


def _section(title: str, hint: str, *content: TagChild) -> Tag:
    heading = tags.div(tags.h3(title), tags.p(hint, class_="note"))
    return tags.div(heading, tags.div(*content), class_="part")


def _fields(*fields: TagChild) -> Tag:
    return tags.div(*fields, class_="assign")


def _fold(summary: str, *content: TagChild, is_open: bool = False) -> Tag:
    return tags.details(tags.summary(summary), *content, class_="fold", open=is_open)


def _is_used(fold: str, start: Choices) -> bool:
    return any(start.plain.get(key) or start.columns.get(key) for key in FOLDS[fold] if key != "id")


def _role(preview: Preview, start: Choices, role: str) -> Tag:
    return select(role, LABELS[role], preview.columns, start.columns[role], "None")


def _text(values: Mapping[str, Any], key: str, example: str, suffix: object = "") -> Tag:
    return ui.input_text(f"{key}{suffix}", LABELS[key], values.get(key) or "", placeholder=example)


def _tick(values: Mapping[str, Any], key: str, suffix: object = "") -> Tag:
    return ui.input_checkbox(f"{key}{suffix}", LABELS[key], bool(values.get(key)))


def _answer(values: Mapping[str, Any], key: str, blank: str, suffix: object = "") -> Tag:
    options = {"": blank} | ANSWERS[key]
    return ui.input_select(f"{key}{suffix}", LABELS[key], options, selected=values.get(key) or "")


def _rows_ui(preview: Preview, start: Choices) -> Tag:
    """Open from the start where a choice changes which patients count."""
    columns, named = preview.columns, start.columns["id"]
    ids = {"": _UNSAID} | ANSWERS["id"] | _by_position(columns)
    chosen = str(columns.index(named)) if named in columns else ""
    kept_by = [*start.where, *[None] * len(FILTERS)]
    filters = [
        ui.panel_conditional(
            " && ".join(["true", *(f"input.{before}" for before in FILTERS[:n])]),
            select(
                field,
                "And by" if n else LABELS["where"],
                preview.filterable,
                kept_by[n],
                "Nothing else" if n else "Keep every row",
            ),
            ui.panel_conditional(
                f"input.{field}",
                ui.input_checkbox_group(
                    f"{field}_values", "Values to keep", **filter_values(preview, start, kept_by[n])
                ),
            ),
        )
        for n, field in enumerate(FILTERS)
    ]
    patient = ui.input_select(
        "id", LABELS["id"], ids, selected=NO_ID if start.plain.get("no_id") else chosen
    )
    return _fold(
        ROWS,
        _fields(patient, _role(preview, start, "frequency"), filters),
        _tick(start.plain, "one_trial"),
        _tick(start.plain, "as_written"),
        is_open=bool(start.where) or _is_used(ROWS, start),
    )


def filter_values(preview: Preview, start: Choices, column: str | None) -> dict[str, Any]:
    """The `choices` of values to keep in a column, and those `selected` to begin with."""
    choices = _by_position(preview.levels.get(column or "", ()))
    kept = start.where.get(column or "", ())
    return {"choices": choices, "selected": [n for n, level in choices.items() if level in kept]}


def _by_position(options: tuple[str, ...]) -> dict[str, str]:
    return {str(position): option for position, option in enumerate(options)}


def _is_kind_with(name: str) -> str:
    """In JavaScript, whether the chosen kind of outcome has this field."""
    return f"{list(KINDS_WITH[name])}.includes(input.outcome_kind)"


def _if_kind_has(name: str, *fields: TagChild) -> Tag:
    return ui.panel_conditional(_is_kind_with(name), *fields)


def _outcome_ui(preview: Preview, start: Choices) -> TagList:
    plain, kinds = start.plain, ANSWERS["outcome_kind"]
    harmful = ui.input_select(
        "harmful",
        TagList(
            _if_kind_has("event", LABELS["harmful"]),
            ui.panel_conditional(f"!{_is_kind_with('event')}", "A higher value or later level is"),
        ),
        {"": "Choose…"} | ANSWERS["harmful"],
        selected=plain.get("harmful") or "",
    )
    return TagList(
        _fields(
            ui.input_select("outcome_kind", LABELS["outcome_kind"], kinds, selected=start.kind),
            _role(preview, start, "outcome"),
            ui.output_ui("outcome_values"),
            _if_kind_has("time", _role(preview, start, "time")),
            ui.output_ui("time_unit_choice"),
            _if_kind_has("outcome_unit", _text(plain, "outcome_unit", "Such as: mmHg")),
            harmful.add_class("needed"),
            _text(plain, "label", "Such as: Death, or Pain score"),
            _if_kind_has("missing", _text(plain, "missing", "999; -99, or none")),
            *(_if_kind_has(role, _role(preview, start, role)) for role in ("total", "se", "sd")),
        ),
        ui.panel_conditional(
            "input.outcome_kind !== 'continuous'",
            _fold(
                OUTCOME,
                _fields(
                    _if_kind_has("blank", _text(plain, "blank", "Not known")),
                    _if_kind_has("at", _text(plain, "at", "Taken from the data")),
                    ui.panel_conditional(
                        f"input.total && {_is_kind_with('percent')}",
                        _answer(plain, "percent", _UNSAID),
                    ),
                ),
                _if_kind_has("binary", _tick(plain, "binary")),
                _if_kind_has("competing", _tick(plain, "censoring")),
                is_open=_is_used(OUTCOME, start),
            ),
        ),
    )


def _treatment_ui(preview: Preview, start: Choices) -> TagList:
    has_several_drugs = len(preview.levels.get(start.columns["treatment"] or "", ())) > 2
    rarer = _fold(
        DOSES,
        _fields(
            _text(start.plain, "equivalents", "drug a = 2.5; drug b = 0.4"),
            _answer(start.plain, "common_scale", _UNSAID),
        ),
        _tick(start.plain, "pool_drugs"),
        is_open=has_several_drugs or _is_used(DOSES, start),
    )
    return TagList(
        _fields(
            _role(preview, start, "treatment"),
            ui.output_ui("arm_choice"),
            _text(start.plain, "labels", "0 = Placebo; 1 = Aspirin"),
            ui.panel_conditional(
                _is_shown("factor"),
                _role(preview, start, "factor"),
                _suggestion("factor", preview.possible_factors, "may have been randomised too"),
            ),
            ui.output_ui("factor_choice"),
            _role(preview, start, "dose"),
            ui.panel_conditional("input.dose", _text(start.plain, "unit", "mg/day")),
        ),
        ui.panel_conditional("input.dose", rarer),
    )


def _groups_ui(preview: Preview, start: Choices) -> Tag:
    centres = tuple(filter(None, [preview.roles["centres"]]))
    details = (
        _answer(start.plain, "between_trials", "May vary between them"),
        _answer(start.plain, "intercepts", "The data suggests"),
        _role(preview, start, "split_by"),
    )
    return _fields(
        tags.div(
            _role(preview, start, "groups"), _suggestion("groups", centres, "may name centres")
        ),
        *(ui.panel_conditional(_is_shown("split_by"), field) for field in details),
    )


def _suggestion(role: str, columns: tuple[str, ...], reason: str) -> Tag | None:
    """Columns that might fill a role, shown while none does."""
    note = tags.p(f"{' or '.join(columns)} {reason}.", class_="note")
    return ui.panel_conditional(f"!input.{role}", note) if columns else None


def _is_shown(role: str) -> str:
    """In JavaScript, whether this role is offered."""
    other, is_chosen = SHOWN_IF[role]
    return f"{'' if is_chosen else '!'}input.{other}"


def _covariate_ui(preview: Preview, position: int, name: str, start: Mapping[str, Any]) -> Tag:
    """Hidden while the column has another role."""
    label = f"{name}: {preview.labels[name]}" if name in preview.labels else name
    levels = preview.levels.get(name, ())
    listed = ", ".join(levels[:_LEVELS_SHOWN]) + (", …" if len(levels) > _LEVELS_SHOWN else "")
    kind, kinds = f"kind{position}", {"": "Leave out"} | ANSWERS["kind"]
    options = _fold(
        OPTIONS,
        _text(start, "missing", "999; -99, or none", position),
        _text(start, "blank", "Not known", position),
        ui.panel_conditional(
            f"['linear', 'smooth'].includes(input.{kind})",
            _answer(start, "transform", _UNSAID, position),
        ),
        _tick(start, "baseline", position),
        ui.panel_conditional("!input.dose", _tick(start, "modifiers", position)),
        is_open=any(value for key, value in start.items() if key not in ("kind", "order")),
    )
    is_hidden = {role: f"!({_is_shown(role)})" for role in SHOWN_IF}
    is_hidden |= {name: f"!{_is_kind_with(name)}" for name in KINDS_WITH}
    is_free = [
        f"({is_hidden.get(role, 'false')} || input.{role} !== '{position}')" for role in ROLES
    ]
    return ui.panel_conditional(
        " && ".join(is_free),
        tags.div(
            ui.input_select(kind, label, kinds, selected=start["kind"] or ""),
            ui.panel_conditional(
                f"['category', 'moderator'].includes(input.{kind})", tags.p(listed, class_="note")
            ),
            ui.panel_conditional(
                f"input.{kind} === 'ordinal'",
                _ordering_ui(f"order{position}", levels, start["order"]) if levels else None,
            ),
            ui.panel_conditional(
                f"!input.{kind}",
                tags.p(words.opening(preview.doubtful.get(name, "")), class_="note"),
            ),
            ui.panel_conditional(f"input.{kind}", options),
            class_="covariate",
        ),
    )


def _ordering_ui(name: str, levels: tuple[str, ...], order: tuple[str, ...]) -> Tag:
    """A list that ordering.js rearranges. Its hidden input holds the levels' positions, in order."""
    positions = [str(levels.index(level)) for level in order]
    items = [
        tags.li(
            tags.span(level),
            tags.button("↑", type="button", data_move="up", aria_label=f"Move {level} up"),
            tags.button("↓", type="button", data_move="down", aria_label=f"Move {level} down"),
            data_position=position,
        )
        for position, level in zip(positions, order, strict=True)
    ]
    return tags.div(
        tags.p("Lowest first:", class_="note"),
        tags.ol(items),
        tags.div(ui.input_text(name, None, " ".join(positions)), hidden=True),
        class_="ordering",
    )


def outcome_values_ui(read: Read, preview: Preview, start: Choices) -> TagChild:
    """What the outcome's values mean: their order, or which is the event and which compete."""
    kind, column = chosen_kind(read), chosen_column(read, preview, "outcome")
    levels = chosen_levels(read, preview, "outcome")
    if has_field(kind, "levels") and column and column in preview.codes:
        order = _ordering_ui("levels", levels, start.order_for(preview, column))
        return tags.div(tags.p(LABELS["levels"], class_="heading"), order, class_="tall")
    if not has_field(kind, "event") or chosen_column(read, preview, "total"):
        return None
    is_kept = column == start.columns["outcome"]
    event = start.levels["event"] if is_kept else preview.events.get(column or "")
    choices = _by_position(levels)
    competing = ui.input_checkbox_group(
        "competing",
        LABELS["competing"],
        choices,
        selected=[n for n, level in choices.items() if is_kept and level in start.competing],
    )
    return TagList(
        select("event", LABELS["event"], levels, event, "Choose…").add_class("needed"),
        competing.add_class("tall")
        if has_field(kind, "competing") and column in preview.codes
        else None,
    )


def time_unit_ui(read: Read, preview: Preview, start: Choices) -> Tag | None:
    if not (column := chosen_column(read, preview, "time")):
        return None
    kept = start.plain.get("time_unit") if column == start.columns["time"] else None
    return _text({"time_unit": kept or preview.time_units[column]}, "time_unit", "Such as: days")


def arms_ui(read: Read, preview: Preview, start: Choices) -> TagList:
    levels = chosen_levels(read, preview, "treatment")
    control = select("reference", LABELS["reference"], levels, start.levels["reference"], "Choose…")
    if chosen_column(read, preview, "dose"):
        return TagList(control if levels else None)
    treated = start.level("treated", chosen_column(read, preview, "treatment"))
    return TagList(
        control.add_class("needed"),
        select("treated", LABELS["treated"], levels, treated, "The first other arm"),
    )


def factor_ui(read: Read, preview: Preview, start: Choices) -> Tag | None:
    """The second factor's control."""
    if not (column := chosen_column(read, preview, "factor")):
        return None
    name, levels = "factor_reference", preview.levels.get(column, ())
    control = select(name, LABELS[name], levels, start.level(name, column), "Choose…")
    return control.add_class("needed")
