"""The Fit page's first step: reading a trial's data, and one of its sheets."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, reactive, render, ui

from ...views.panels import Panel
from .choices import Choices, Read
from .fields import LABELS
from .inputs import chosen_option, select, upload_ui
from .jobs import Job
from .preview import Preview
from .workspace import Workspace


@dataclass(frozen=True)
class Upload:
    path: Path
    serial: int
    """Tells apart the uploads of a visit, which may all have one name."""
    preview: Preview
    start: Choices
    """What the form starts with: guesses, or what was chosen for an earlier upload."""

    @property
    def is_carried_over(self) -> bool:
        return bool(self.start.plain)


def uploading_ui() -> TagList:
    return TagList(
        upload_ui("data", "CSV, Excel, Stata, SAS, SPSS, R or Parquet").add_class("main"),
        ui.panel_conditional("!input.by_hand", ui.output_ui("sheet_choice")),
        ui.output_ui("reading"),
    )


def reader_of(input: Inputs) -> Read:
    """An input that has not been on the page yet reads as empty."""
    return lambda name: input[name]() if input[name].is_set() else ""


def serve_uploads(input: Inputs, workspace: Workspace) -> Callable[[], Upload | None]:
    """Read each upload, and give the one in use: none while it is being read, or if it cannot be."""
    job: Job[Upload] = Job(workspace)
    last_read = reactive.value[Upload | None](None)
    earlier: list[Choices] = []
    received = reactive.value(0)

    def read(path: Path, sheet: str | None) -> None:
        if shown := job.result():
            earlier.append(_as_left(reader_of(input), shown))
        serial = received()

        async def work() -> Upload:
            arguments = [str(path), *([sheet] if sheet else [])]
            output, _ = await workspace.run("-m", f"{__package__}.preview", *arguments)
            preview = Preview.model_validate_json(output)
            kept = next((each for each in reversed(earlier) if each.suit(preview)), None)
            start = kept.carried_to(preview) if kept else Choices.guessed(preview)
            return Upload(path, serial, preview, start)

        job.start("Reading the file", work)

    @reactive.effect
    @reactive.event(input.data)
    def _read_file() -> None:
        received.set(received() + 1)
        before = last_read()
        read(workspace.receive(input.data()[0], "data"), before.preview.sheet if before else None)

    @reactive.effect
    @reactive.event(input.sheet)
    def _read_sheet() -> None:
        if (before := last_read()) and before.serial == received():
            sheet = chosen_option(input.sheet(), before.preview.sheets)
            if sheet and (sheet != before.preview.sheet or not job.result()):
                read(before.path, sheet)

    @reactive.effect
    def _remember() -> None:
        last_read.set(job.finished())

    @render.ui
    def sheet_choice() -> TagChild:
        upload = last_read()
        if not upload or upload.serial != received() or not upload.preview.sheets:
            return None
        return select("sheet", LABELS["sheet"], upload.preview.sheets, upload.preview.sheet)

    @render.ui
    def reading() -> TagChild:
        return job.status_ui()

    @render.ui
    def first_rows() -> TagChild:
        return _first_rows_ui(upload) if (upload := job.result()) else None

    return job.result


def _as_left(read: Read, upload: Upload) -> Choices:
    """The form's choices, without a title that is only the file's name."""
    choices = Choices.on_form(read, upload.preview)
    if choices.plain["title"] == upload.path.stem:
        choices.plain["title"] = ""
    return choices


def _first_rows_ui(upload: Upload) -> Tag:
    preview = upload.preview
    title = f"{upload.path.name}: {preview.rows:,} rows, starting like this"
    shown = Panel(title, table=preview.head, notes=preview.notes)
    return tags.div(*map(ui.HTML, shown.html().values()), class_="first-rows")
