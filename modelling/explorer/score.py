"""The Score page: a list of patients in, a table of their effects out."""

import csv
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from ..effects.contrasts import find_pair
from ..views import words
from ..views.comparison import model_control
from ..views.panels import Panel
from .inputs import PRIVATE, chosen_option, select, upload_ui
from .jobs import Job, job_buttons
from .shelf import Shelved
from .shell import tab
from .workspace import Workspace

_SCORES = "scores.csv"
_ROWS_SHOWN = 6


@module.ui
def score_ui() -> Tag:
    return tab(
        "score",
        "Score a list",
        tags.div(
            tags.h2("Score a list of patients"),
            ui.output_ui("columns"),
            upload_ui("patients", "Patients"),
            ui.output_ui("choices"),
            ui.input_text("keep", "Columns to carry through, such as an id, with commas between"),
            ui.input_text("question", "A question to ask of each, such as ARR > 0.01"),
            job_buttons("Score"),
            ui.output_ui("status"),
            tags.p(PRIVATE, class_="note"),
            class_="panel narrow",
        ),
    )


def _first_rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        head, *rows = islice(csv.reader(file), _ROWS_SHOWN + 1)
    return [
        head,
        *([*r[:2], *(x and words.significant(float(x)) for x in r[2:7]), *r[7:]] for r in rows),
    ]


@module.server
def score_server(
    input: Inputs, _: Outputs, __: Session, workspace: Workspace, chosen: Callable[[], Shelved]
) -> None:
    job: Job[tuple[list[str], list[str]]] = Job(workspace)
    job.follow_buttons(input)
    patients = reactive.value("")

    @render.ui
    def columns() -> TagChild:
        study = chosen().fit.study
        needed = f", with the columns {words.listed(study.covariates)}" if study.covariates else ""
        return tags.p(f"For “{words.source_of(study)}”: one row per patient{needed}.")

    @render.ui
    def choices() -> TagChild:
        fit = chosen().fit
        req(not fit.study.dose)
        arms, models = list(map(fit.study.arm_label, fit.record.arms)), model_control(fit)
        treated, control = find_pair(fit)
        return tags.div(
            select("treated", "Treatment", arms, arms[treated]),
            select("control", "Compared with", arms, arms[control]),
            ui.input_select("model", "Model", dict(models.options), selected=models.default),
            class_="assign",
        )

    @reactive.calc
    def command() -> list[str]:
        arms = [
            chosen_option(input[side](), chosen().fit.record.arms)
            for side in ("treated", "control")
        ]
        options = ["--compare", *map(str, arms), f"--model={input.model()}"]
        options += [f"--keep={name.strip()}" for name in input.keep().split(",") if name.strip()]
        options += [f"--prob={input.question()}"] * bool(input.question().strip())
        return ["predict", str(chosen().path.absolute()), patients(), f"--out={_SCORES}", *options]

    @reactive.effect
    @reactive.event(input.patients)
    def _receive() -> None:
        job.cancel()
        patients.set(str(workspace.receive(input.patients()[0], "patients")))

    @reactive.effect
    @reactive.event(input.start)
    def _start() -> None:
        if not patients():
            job.cancel("Choose a file of patients first.")
            return
        asked = command()

        async def work() -> tuple[list[str], list[str]]:
            return asked, (await workspace.run("-m", "effectlens", *asked, report=job.report))[1]

        job.start("Reading the patients", work)

    @render.ui
    def status() -> TagChild:
        if (result := job.result()) is None:
            return job.status_ui()
        if result[0] != command():
            return tags.p("The choices have changed since the list was scored. Score it again.")
        shown = Panel(
            "The first rows", text=result[1], table=_first_rows(workspace.folder / _SCORES)
        )
        download = ui.download_button("scores", "Download the scores")
        return [tags.div(download, class_="actions"), *map(ui.HTML, shown.html().values())]

    @render.download_button(
        filename=lambda: f"{'simulated-' * chosen().fit.study.simulated}{_SCORES}"
    )
    def scores() -> str:
        return str(workspace.folder / _SCORES)
