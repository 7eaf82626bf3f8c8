"""The study file on the Fit page: shown, edited by hand or loaded. No upload of data changes it."""

import tomllib
from collections.abc import Callable
from pathlib import Path

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, reactive, render, ui

from ...errors import EffectLensError
from .fields import BY_HAND
from .inputs import upload_ui

MAX_STUDY_CHARACTERS = 100_000


def loading_ui() -> TagList:
    return TagList(
        upload_ui("study_upload", "Load a study file", [".toml"]), ui.output_ui("loading")
    )


def editor_ui() -> Tag:
    out_of_use = tags.p(
        "The form is out of use: this text is what will be fitted.", class_="out-of-use"
    )
    editor = ui.input_text_area("study", "Its text", rows=18, width="100%", spellcheck="false")
    restart = ui.input_action_button("restart", "Replace it with the form's choices")
    shown = tags.details(tags.summary("The study file"), ui.output_ui("study_shown"), class_="fold")
    return tags.div(
        tags.div(tags.h3("Study file"), tags.p("Every choice, as text.", class_="note")),
        tags.div(
            ui.input_checkbox("by_hand", f"{BY_HAND}, in place of the form"),
            ui.panel_conditional("input.by_hand", out_of_use, editor, restart),
            ui.panel_conditional("!input.by_hand", shown),
        ),
        class_="part",
    )


def serve_editor(input: Inputs, form_text: Callable[[], str]) -> None:
    """`form_text` gives the study file that the form describes: empty until it is complete."""
    given = {""}
    """What the editor has been given from the form, as opposed to what someone typed or loaded."""
    loaded = reactive.value[TagChild](None)

    def give(text: str) -> None:
        given.add(text)
        ui.update_text_area("study", value=text)

    @reactive.effect
    def _follow_form() -> None:
        if not input.by_hand() and input.study() in given and input.study() != form_text():
            give(form_text())

    @reactive.effect
    @reactive.event(input.restart)
    def _restart() -> None:
        if form_text():
            give(form_text())
        else:  # the form still needs an answer
            give("")
            ui.update_checkbox("by_hand", value=False)
        loaded.set(None)

    @reactive.effect
    @reactive.event(input.study_upload)
    def _load() -> None:
        upload = input.study_upload()[0]
        try:
            text = _study_in(Path(upload["datapath"]), upload["name"])
        except EffectLensError as error:
            loaded.set(tags.p(str(error), class_="banner danger", role="alert"))
            return
        given.difference_update({text} - {""})
        ui.update_checkbox("by_hand", value=True)
        ui.update_text_area("study", value=text)
        loaded.set(tags.p("Loaded, in place of the form.", class_="note", role="status"))

    @reactive.effect
    @reactive.event(input.by_hand)
    def _forget_loading() -> None:
        if not input.by_hand():
            loaded.set(None)

    @render.ui
    def loading() -> TagChild:
        return loaded()

    @render.ui
    def study_shown() -> TagChild:
        if not form_text():
            return tags.p("It appears once the form is complete.", class_="note")
        return tags.pre(form_text())


def _study_in(path: Path, name: str) -> str:
    """The text of an uploaded study file. It need only be TOML: the editor is for mending the rest."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_STUDY_CHARACTERS + 1)
        if len(text) > MAX_STUDY_CHARACTERS:
            raise EffectLensError(f"{name} is too long to be a study file.")
        tomllib.loads(text)
    except UnicodeError:
        raise EffectLensError(f"{name} is not a study file: TOML text, saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise EffectLensError(f"{name} is not a study file, which is TOML: {error}.") from None
    return text
