"""The file chooser that the Fit and Score pages share."""

from collections.abc import Sequence

from htmltools import Tag, tags
from shiny import ui

from ..study.limits import MAX_FILE_BYTES

PRIVATE = "Files that you upload are yours alone, and are deleted when you leave this page."


def upload_ui(name: str, label: str, accept: Sequence[str] = ()) -> Tag:
    chooser = ui.input_file(name, label, accept=list(accept) or None, button_label="Choose a file")
    return tags.div(chooser, class_="upload", data_limit=str(MAX_FILE_BYTES))
