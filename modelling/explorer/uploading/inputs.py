"""The inputs that the Fit and Score pages share."""

from collections.abc import Sequence

from htmltools import Tag, tags
from shiny import ui

from ...study.limits import MAX_FILE_BYTES

PRIVATE = (
    "Your uploads and their results are yours alone. They are deleted when you close or reload "
    "this tab, though a finished fit waits two minutes for the tab to return. Download what you want to keep."
)


def upload_ui(name: str, label: str, accept: Sequence[str] = ()) -> Tag:
    chooser = ui.input_file(name, label, accept=list(accept) or None, button_label="Choose a file")
    return tags.div(chooser, class_="upload", data_limit=str(MAX_FILE_BYTES))


def select(
    name: str, label: str, options: Sequence[str], chosen: str | None, blank: str = ""
) -> Tag:
    """Its values are positions in `options`, which `chosen_option` reads back."""
    choices = {str(position): option for position, option in enumerate(options)}
    selected = str(options.index(chosen)) if chosen in options else ""
    return ui.input_select(name, label, ({"": blank} if blank else {}) | choices, selected=selected)


def chosen_option(value: object, options: Sequence[str]) -> str | None:
    position = str(value)
    return options[int(position)] if position.isdecimal() and int(position) < len(options) else None
