"""The Fit page's second step: the study, from the form or by hand, and what its priors imply."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from htmltools import TagChild, TagList, tags
from shiny import Inputs, Outputs, reactive, render, req, ui

from ...errors import EffectLensError
from ...study.spec import Study
from ...study.study_file import parse_study
from ...views.evidence.priors import PRIORS
from ...views.page import OpenPage
from ..pages.evidence import priors_ui
from ..shell import form
from .assignment import (
    arms_ui,
    assignment_ui,
    factor_ui,
    filter_values,
    outcome_values_ui,
    time_unit_ui,
)
from .choices import Choices
from .data import Upload, reader_of
from .editing import MAX_STUDY_CHARACTERS, editor_ui, serve_editor
from .fields import FILTERS
from .form_study import study_text
from .inputs import chosen_option


@dataclass(frozen=True)
class Description:
    """The study as the page now has it."""

    text: str = ""
    study: Study | None = None
    problem: str = ""
    """What stands in the way, if there is no study."""


def describing_ui() -> TagList:
    return TagList(
        ui.panel_conditional(
            "!input.by_hand", ui.output_ui("form_source"), ui.output_ui("assignment")
        ),
        editor_ui(),
    )


def describe_study(
    input: Inputs,
    output: Outputs,
    upload: Callable[[], Upload | None],
    forms: dict[str, OpenPage[Any]],
) -> Callable[[], Description]:
    """Serve the form and the outputs that follow it, and give the study that it describes."""
    value = reader_of(input)
    # The form's inputs must follow each upload even while the editor stands in their place.
    even_if_hidden = output(suspend_when_hidden=False)

    def shown() -> Upload:
        req(found := upload(), cancel_output=True)
        assert found
        return found

    @reactive.calc
    def on_form() -> Description:
        if (found := upload()) is None:
            return Description(problem="Upload a trial first.")
        try:
            return _parsed(study_text(Choices.on_form(value, found.preview), found.preview))
        except EffectLensError as error:
            return Description(problem=str(error))

    @reactive.calc
    def described() -> Description:
        return _parsed(str(input.study())) if input.by_hand() else on_form()

    serve_editor(input, lambda: on_form().text)

    def offer_values(field: str) -> None:
        @reactive.effect
        @reactive.event(input[field])
        def _offer() -> None:
            if found := upload():
                column = chosen_option(value(field), found.preview.filterable)
                offered = filter_values(found.preview, found.start, column)
                ui.update_checkbox_group(f"{field}_values", **offered)

    for field in FILTERS:
        offer_values(field)

    @render.ui
    def form_source() -> TagChild:
        if shown().is_carried_over:
            return tags.p(
                "Your earlier choices are kept. Check that they still hold.", class_="hint"
            )
        return tags.p("These are guesses from the columns. Check each one.", class_="hint")

    @even_if_hidden
    @render.ui
    def assignment() -> TagChild:
        return assignment_ui(shown().preview, shown().start, shown().path.stem)

    @even_if_hidden
    @render.ui
    def outcome_values() -> TagChild:
        return outcome_values_ui(value, shown().preview, shown().start)

    @even_if_hidden
    @render.ui
    def time_unit_choice() -> TagChild:
        return time_unit_ui(value, shown().preview, shown().start)

    @even_if_hidden
    @render.ui
    def arm_choice() -> TagChild:
        return arms_ui(value, shown().preview, shown().start)

    @even_if_hidden
    @render.ui
    def factor_choice() -> TagChild:
        return factor_ui(value, shown().preview, shown().start)

    @render.ui
    def priors() -> TagChild:
        for key in [key for key, each in forms.items() if each.page is PRIORS]:
            del forms[key]
        if (study := described().study) is None:
            return tags.p("They appear once the study is complete.", class_="hint")
        key, page = f"priors{secrets.token_hex(4)}", OpenPage(PRIORS, study, study)
        forms[key] = page
        return form(key, tags.div(priors_ui(page.controls), class_="whole"))

    return described


def _parsed(text: str) -> Description:
    if len(text) > MAX_STUDY_CHARACTERS:
        limit = f"A study file may have at most {MAX_STUDY_CHARACTERS:,} characters."
        return Description(problem=limit)
    try:
        return Description(text, parse_study(text, "The study file"))
    except EffectLensError as error:
        return Description(text, problem=str(error))
