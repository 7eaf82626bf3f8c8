"""The Score page: a list of patients in, a table of their effects out."""

import asyncio
from collections.abc import Callable, Iterator
from typing import NamedTuple

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from ...effects.contrasts import find_pair
from ...effects.template import template_csv
from ...model.stored_fit import StoredFit
from ...views import words
from ...views.comparison import Comparison, model_control
from ...views.panels import Panel
from ...views.question import Question
from ...views.scores import ScoredList, needs
from ..shelf import Shelved
from ..shell import tab
from ..uploading.inputs import PRIVATE, chosen_option, select, upload_ui
from ..uploading.jobs import Job, job_buttons
from ..uploading.workspace import Workspace

_SCORES = "scores.csv"


class _Result(NamedTuple):
    command: list[str]
    scored: ScoredList
    panel: Panel


@module.ui
def score_ui() -> Tag:
    return tab(
        "score",
        "Score a list",
        tags.div(
            tags.div(
                tags.h2("Score a list of patients"),
                _step(1, "Prepare your list"),
                tags.p("Use your own sheet, or fill in this one.", class_="note"),
                ui.download_button("template", "Download a template"),
                _step(2, "Upload it"),
                upload_ui("patients", "CSV, Excel, SPSS, Stata, SAS or R"),
                _step(3, "Choose what to compare"),
                ui.output_ui("choices"),
                ui.input_text("keep", "Columns to carry through", placeholder="Such as id, ward"),
                ui.input_text(
                    "question", "A question to ask of each", placeholder="Such as ARR > 1 point"
                ),
                job_buttons("Score"),
                tags.p(PRIVATE, class_="note"),
                class_="panel steps",
            ),
            tags.div(ui.output_ui("status"), ui.output_ui("columns"), class_="results"),
            class_="scoring",
        ),
    )


def _step(number: int, title: str) -> Tag:
    return tags.h3(tags.span(number), title)


def _panel_ui(panel: Panel, *between: TagChild, style: str) -> Tag:
    above, below = map(ui.HTML, panel.html().values())
    return tags.div(above, *between, below, class_=f"panel {style}")


@module.server
def score_server(
    input: Inputs, output: Outputs, _: Session, workspace: Workspace, chosen: Callable[[], Shelved]
) -> None:
    job: Job[_Result] = Job(workspace)
    job.follow_buttons(input)
    patients = reactive.value("")
    # Otherwise the page would open on the last study's columns and scores.
    even_if_hidden = output(suspend_when_hidden=False)

    def fit_with_arms() -> StoredFit:
        req(not chosen().fit.study.dose)
        return chosen().fit

    @even_if_hidden
    @render.ui
    def columns() -> TagChild:
        return _panel_ui(needs(fit_with_arms()), style="needs")

    @even_if_hidden
    @render.ui
    def choices() -> TagChild:
        fit = fit_with_arms()
        arms, models = list(map(fit.study.arm_label, fit.record.arms)), model_control(fit)
        treated, control = find_pair(fit)
        return [
            tags.div(
                select("treated", "Treatment", arms, arms[treated]),
                select("control", "Compared with", arms, arms[control]),
                class_="arms",
            ),
            ui.input_select("model", "Model", dict(models.options), selected=models.default),
        ]

    def compared() -> tuple[str, str]:
        arms = chosen().fit.record.arms
        return str(chosen_option(input.treated(), arms)), str(chosen_option(input.control(), arms))

    @reactive.calc
    def command() -> list[str]:
        options = ["--compare", *compared(), f"--model={input.model()}"]
        options += [f"--keep={name.strip()}" for name in input.keep().split(",") if name.strip()]
        options += [f"--prob={input.question()}"] if input.question().strip() else []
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
        arguments, fit, arms = command(), chosen().fit, compared()
        model, asked = input.model(), input.question().strip()

        async def work() -> _Result:
            _, notes = await workspace.run("-m", "effectlens", *arguments, report=job.report)
            comparison = Comparison(fit, find_pair(fit, arms))
            scored = ScoredList(workspace.folder / _SCORES, comparison, model, asked)
            return _Result(arguments, scored, await asyncio.to_thread(scored.panel, notes))

        job.start("Reading the patients", work)

    @even_if_hidden
    @render.ui
    def status() -> TagChild:
        if (result := job.result()) is None:
            return job.status_ui()
        if result.command != command() or result.scored.comparison.fit is not chosen().fit:
            changed = "The choices have changed since the list was scored. Score it again."
            return tags.p(changed, class_="banner", role="status")
        downloads = tags.div(
            ui.download_button("by_patient", "Download a row for each patient", class_="main"),
            ui.download_button("scores", "Download the scores in long form"),
            class_="actions",
        )
        return _panel_ui(result.panel, downloads, style="answer scores")

    def file_name(subject: str) -> str:
        return f"{job.finished().scored.question.file_name(subject)}.csv"

    @render.download_button(filename=lambda: file_name("patients"))
    def by_patient() -> Iterator[str]:
        yield from job.finished().scored.by_patient_csv()

    @render.download_button(filename=lambda: file_name("scores"))
    def scores() -> Iterator[str]:
        yield from job.finished().scored.tidy_csv()

    @render.download_button(
        filename=lambda: (
            f"{Question(words.source_of(chosen().fit.study)).file_name('template')}.csv"
        )
    )
    def template() -> Iterator[str]:
        yield template_csv(fit_with_arms())
