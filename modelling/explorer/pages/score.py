"""The Score page: a list of patients in; their effects, or how well the fit holds for them, out."""

import asyncio
import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from ...effects.contrasts import arm_sets, find_pair
from ...effects.template import template_csv
from ...effects.trials import find_trial, trial_phrase
from ...model.stored_fit import StoredFit
from ...views import words
from ...views.comparison import Comparison, model_control
from ...views.controls import Choice, Control, Controls, Number
from ...views.families.registry import views_of
from ...views.needs import needs, needs_to_validate
from ...views.panels import Panel, Panels
from ...views.patient.choice import example_question, trial_control
from ...views.question import Question
from ...views.scores import ScoredList
from ...views.validation.page import ValidationPage
from ...views.validation.saved import read_validation, validation_csv
from ..shelf import Shelved
from ..shell import tab
from ..uploading.inputs import PRIVATE, chosen_option, upload_ui
from ..uploading.jobs import Job, job_buttons
from ..uploading.workspace import Workspace

_SCORES, _FINDINGS = "scores.csv", "findings.json"


class _Result(NamedTuple):
    command: list[str]
    found: ScoredList | ValidationPage
    panels: Panels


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
                ui.input_text("question", "A question to ask of each"),
                job_buttons("Score"),
                tags.div(
                    tags.h3("Does it hold for your patients?"),
                    tags.p(
                        "If your list has their outcomes, check the fit against them.",
                        class_="note",
                    ),
                    ui.output_ui("arm_choice"),
                    ui.input_action_button("validate", "Validate"),
                    class_="validating",
                ),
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
    plot = panel.figure and Tag(
        "placed-plot", role="img", aria_label=panel.title, data_figure=json.dumps(panel.figure)
    )
    return tags.div(above, plot or None, *between, below, class_=f"panel {style}")


def _downloads(**labels: str) -> Tag:
    """The first is the main one."""
    buttons = (
        ui.download_button(name, label, class_=None if position else "main")
        for position, (name, label) in enumerate(labels.items())
    )
    return tags.div(*buttons, class_="actions")


def _controls(fit: StoredFit) -> Controls:
    """Each is named as the commands' option is."""
    return {**views_of(fit).controls(fit), **trial_control(fit), "model": model_control(fit)}


def _control_ui(key: str, control: Control) -> Tag:
    if isinstance(control, Number):
        label = f"{control.label} ({control.unit})" if control.unit else control.label
        value = control.default or control.low
        return ui.input_numeric(key, label, value, min=control.low, max=control.high)
    assert isinstance(control, Choice)
    return ui.input_select(key, control.label, dict(control.options), selected=control.default)


def _arm_menu(fit: StoredFit, name: str, label: str, chosen: int | None, blank: str = "") -> Tag:
    """Its values are positions in the arms. A factorial trial's are grouped as they may be compared."""
    sets = [
        {str(arm): fit.study.arm_label(fit.record.arms[arm]) for arm in each}
        for each in arm_sets(fit)
    ]
    options: dict[str, Any] = {"": blank} if blank else {}
    if fit.study.treatment and (factors := fit.study.treatment.columns):
        options |= zip((*factors, " with ".join(factors)), sets, strict=True)
    else:
        options |= sets[0]
    return ui.input_select(name, label, options, selected="" if chosen is None else str(chosen))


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
        fit = fit_with_arms()
        return [
            _panel_ui(needs(fit), style="needs"),
            _panel_ui(needs_to_validate(fit), style="outcomes"),
        ]

    @even_if_hidden
    @render.ui
    def choices() -> TagChild:
        fit = fit_with_arms()
        treated, control = find_pair(fit)
        menus = (
            _arm_menu(fit, "treated", "Treatment", treated),
            _arm_menu(fit, "control", "Compared with", control),
        )
        return [
            *menus,
            *(_control_ui(*each) for each in _controls(fit).items()),
        ]

    @even_if_hidden
    @render.ui
    def arm_choice() -> TagChild:
        return _arm_menu(fit_with_arms(), "arm", "What they had", None, blank="As the list says")

    @reactive.effect
    def _suggest_a_question() -> None:
        example = example_question(fit_with_arms().endpoint().measures).partition(" and ")[0]
        ui.update_text("question", placeholder=f"Such as {example}")

    def compared() -> tuple[str, str]:
        arms = chosen().fit.record.arms
        return str(chosen_option(input.treated(), arms)), str(chosen_option(input.control(), arms))

    def settings() -> dict[str, str]:
        """An empty box leaves the study's own value."""
        given = {key: input[key]() for key in _controls(chosen().fit)}
        return {key: str(value) for key, value in given.items() if value is not None}

    def command(verb: str) -> list[str]:
        options = ["--compare", *compared(), *(f"--{k}={v}" for k, v in settings().items())]
        if verb == "validate":
            arm = chosen_option(input.arm(), chosen().fit.record.arms)
            options += [f"--out={_FINDINGS}", *([f"--arm={arm}"] if arm else [])]
        else:
            options += [f"--keep={x.strip()}" for x in input.keep().split(",") if x.strip()]
            options += [f"--prob={input.question()}"] if input.question().strip() else []
            options += [f"--out={_SCORES}"]
        return [verb, str(chosen().path.absolute()), patients(), *options]

    @reactive.effect
    @reactive.event(input.patients)
    def _receive() -> None:
        job.cancel()
        patients.set(str(workspace.receive(input.patients()[0], "patients")))

    def start(verb: str) -> None:
        if not patients():
            job.cancel("Choose a file of patients first.")
            return
        arguments, fit, arms = command(verb), chosen().fit, compared()
        given, asked = settings(), input.question().strip()

        def read(notes: list[str]) -> _Result:
            comparison, model = (
                Comparison(fit, find_pair(fit, arms), given.get("at")),
                given["model"],
            )
            setting = trial_phrase(fit, find_trial(fit, given.get("trial")))
            if verb == "validate":
                page = read_validation(
                    workspace.folder / _FINDINGS, notes, comparison, model, setting
                )
                return _Result(arguments, page, page.panels())
            scored = ScoredList(workspace.folder / _SCORES, comparison, model, asked, setting)
            return _Result(arguments, scored, {"scores": scored.panel(notes)})

        async def work() -> _Result:
            _, notes = await workspace.run("-m", "effectlens", *arguments, report=job.report)
            return await asyncio.to_thread(read, notes)

        job.start("Reading the patients", work)

    @reactive.effect
    @reactive.event(input.start)
    def _score() -> None:
        start("predict")

    @reactive.effect
    @reactive.event(input.validate)
    def _validate() -> None:
        start("validate")

    @even_if_hidden
    @render.ui
    def status() -> TagChild:
        if (result := job.result()) is None:
            return job.status_ui()
        is_scored = isinstance(result.found, ScoredList)
        is_stale = result.found.comparison.fit is not chosen().fit
        if is_stale or result.command != command(result.command[0]):
            again = "scored. Score" if is_scored else "validated. Validate"
            changed = f"The choices have changed since the list was {again} it again."
            return tags.p(changed, class_="banner", role="status")
        first, *others = result.panels.values()
        if is_scored:
            files = _downloads(
                by_patient="Download a row for each patient",
                scores="Download the scores in long form",
            )
            return _panel_ui(first, files, style="answer scores")
        files = _downloads(page="Download this as a page", findings="Download the numbers")
        return [
            _panel_ui(first, files, style="answer validation"),
            *(_panel_ui(panel, style="validation") for panel in others),
        ]

    def finished[T](kind: type[T]) -> T:
        found = job.finished().found
        req(isinstance(found, kind))
        assert isinstance(found, kind)
        return found

    def file_name(subject: str, ending: str = "csv") -> str:
        return f"{job.finished().found.question.file_name(subject)}.{ending}"

    @render.download_button(filename=lambda: file_name("patients"))
    def by_patient() -> Iterator[str]:
        yield from finished(ScoredList).by_patient_csv()

    @render.download_button(filename=lambda: file_name("scores"))
    def scores() -> Iterator[str]:
        yield from finished(ScoredList).tidy_csv()

    @render.download_button(filename=lambda: file_name("validation", "html"))
    def page() -> Iterator[str]:
        yield finished(ValidationPage).html()

    @render.download_button(filename=lambda: file_name("validation"))
    def findings() -> Iterator[str]:
        yield validation_csv(finished(ValidationPage))

    @render.download_button(
        filename=lambda: (
            f"{Question(words.source_of(chosen().fit.study)).file_name('template')}.csv"
        )
    )
    def template() -> Iterator[str]:
        yield template_csv(fit_with_arms())
