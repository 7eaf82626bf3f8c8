"""The study on the Fit page, from the form or typed by hand, and what its priors imply."""

import secrets
from collections.abc import Callable
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, reactive, render, ui

from ..errors import EffectLensError
from ..study.files import parse_study
from ..study.spec import Study
from ..views.page import OpenPage
from ..views.priors import PRIORS
from .assignment import FILTERS, arms_ui, event_ui, filter_values
from .evidence import priors_ui
from .form_study import study_text
from .inputs import chosen_option
from .preview import Preview
from .shell import form

_MAX_STUDY_CHARACTERS = 100_000


def editor_ui() -> Tag:
    editor = ui.input_text_area("study", "Its text", rows=14, width="100%", spellcheck="false")
    return tags.details(
        tags.summary("The study file"),
        ui.input_checkbox("by_hand", "Edit it by hand, in place of the form"),
        ui.panel_conditional("input.by_hand", editor),
        ui.panel_conditional("!input.by_hand", ui.output_ui("study_shown")),
    )


def describe_study(
    input: Inputs, preview: Callable[[], Preview], forms: dict[str, OpenPage[Any]]
) -> Callable[[], tuple[str, Study] | str]:
    """Serve the outputs that follow the form, and give the calculation that they follow."""
    seeded = ""

    def value(name: str) -> Any:
        return input[name]()

    @reactive.calc
    def described() -> tuple[str, Study] | str:
        """The study file and its study, or what stands in the way."""
        try:
            by_hand = input.by_hand.is_set() and input.by_hand()
            text = str(input.study()) if by_hand else study_text(value, preview())
            if len(text) > _MAX_STUDY_CHARACTERS:
                return f"A study file may have at most {_MAX_STUDY_CHARACTERS:,} characters."
            return text, parse_study(text, "The study file")
        except EffectLensError as error:
            return str(error)

    @reactive.effect
    @reactive.event(described)
    def _seed_editor() -> None:
        """The editor follows the form until someone has typed in it."""
        nonlocal seeded
        if (
            not isinstance(found := described(), str)
            and not input.by_hand()
            and input.study() in ("", seeded)
        ):
            seeded = found[0]
            ui.update_text_area("study", value=seeded)

    def offer_values(field: str) -> None:
        @reactive.effect
        @reactive.event(input[field])
        def _offer() -> None:
            column = chosen_option(value(field), preview().filterable)
            ui.update_checkbox_group(f"{field}_values", **filter_values(preview(), column))

    for field in FILTERS:
        offer_values(field)

    @render.ui
    def study_shown() -> TagChild:
        return None if isinstance(found := described(), str) else tags.pre(found[0])

    @render.ui
    def event_choice() -> TagChild:
        return event_ui(value, preview())

    @render.ui
    def arm_choice() -> TagChild:
        return arms_ui(value, preview())

    @render.ui
    def priors() -> TagChild:
        preview()
        for key in [key for key, each in forms.items() if each.page is PRIORS]:
            del forms[key]
        if isinstance(found := described(), str):
            return tags.p(found, class_="banner", role="status")
        key, page = f"priors{secrets.token_hex(4)}", OpenPage(PRIORS, found[1], found[1])
        forms[key] = page
        return form(
            key,
            tags.div(
                priors_ui(page.controls, "3. See what the priors imply"),
                class_="whole",
            ),
        )

    return described
