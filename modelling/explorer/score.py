"""The Score page: a list of patients in, a table of their effects out."""

from collections.abc import Callable

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from ..views import words
from .jobs import Job
from .shelf import Shelved
from .shell import tab
from .uploads import PRIVATE, upload_ui
from .workspace import Workspace

_SCORES = "scores.csv"


@module.ui
def score_ui() -> Tag:
    return tab(
        "score",
        "Score a list",
        tags.div(
            tags.h2("Score a list of patients"),
            ui.output_ui("columns"),
            upload_ui("patients", "Patients"),
            ui.input_text("keep", "Columns to carry through, such as an id, with commas between"),
            ui.input_text("question", "A question to ask of each, such as ARR > 0.01"),
            ui.output_ui("buttons"),
            ui.output_ui("status"),
            tags.p(PRIVATE, class_="note"),
            class_="panel narrow",
        ),
    )


@module.server
def score_server(
    input: Inputs, _: Outputs, __: Session, workspace: Workspace, chosen: Callable[[], Shelved]
) -> None:
    job: Job[list[str]] = Job(workspace)
    patients = reactive.value("")

    @render.ui
    def columns() -> TagChild:
        study = chosen().fit.study
        needed = f", with the columns {words.listed(study.covariates)}" if study.covariates else ""
        return tags.p(f"For “{words.source_of(study)}”: one row per patient{needed}.")

    @reactive.effect
    @reactive.event(input.patients)
    def _receive() -> None:
        patients.set(str(workspace.receive(input.patients()[0], "patients")))
        job.cancel()

    @reactive.effect
    def _forget_on_change() -> None:
        chosen()
        job.cancel()

    @reactive.effect
    @reactive.event(input.start)
    def _start() -> None:
        options = [f"--keep={name.strip()}" for name in input.keep().split(",") if name.strip()]
        options += [f"--prob={input.question()}"] * bool(input.question().strip())
        command = ["predict", str(chosen().path.absolute()), req(patients()), f"--out={_SCORES}"]

        async def work() -> list[str]:
            return (await workspace.run("-m", "effectlens", *command, *options, report=job.report))[
                1
            ]

        job.start("Reading the patients", work)

    @reactive.effect
    @reactive.event(input.cancel)
    def _cancel() -> None:
        job.cancel("Cancelled.")

    @render.ui
    def buttons() -> TagChild:
        if job.is_running():
            return ui.input_action_button("cancel", "Cancel")
        return ui.input_action_button("start", "Score", class_="primary", disabled=not patients())

    @render.ui
    def status() -> TagChild:
        if (notes := job.result()) is None:
            return job.ui()
        warnings = [tags.p(note, class_="warning") for note in notes]
        return [*warnings, ui.download_button("scores", "Download the scores")]

    @render.download_button(
        filename=lambda: f"{'simulated-' * chosen().fit.study.simulated}{_SCORES}"
    )
    def scores() -> str:
        return str(workspace.folder / _SCORES)
