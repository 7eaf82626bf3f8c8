"""The Fit page: upload a trial, assign its columns, fit it and explore the result."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from ..effects.dose_checks import dose_misfits
from ..effects.prior_conflicts import prior_warnings
from ..extras import HOW_TO_GET_FIT, can_fit
from ..model.fit_file import load_fit
from ..views.page import OpenPage
from .assignment import assignment_ui
from .describing import describe_study, editor_ui
from .fields import stop_ui, with_code
from .inputs import PRIVATE, upload_ui
from .jobs import Job, job_buttons
from .preview import Preview
from .shelf import Shelved
from .shell import tab
from .workspace import Workspace

_STUDY = "study.toml"
_UNDERSTOOD = "Read "
"""How `fit` begins its account of the data, as opposed to a refusal."""


@module.ui
def fit_ui() -> Tag:
    trial = upload_ui("data", "CSV, Excel, Stata, SAS, SPSS, R or Parquet")
    return tab(
        "fit",
        "Fit",
        tags.div(
            tags.div(
                tags.div(
                    tags.h2("1. Upload a trial"),
                    trial if can_fit() else tags.p(HOW_TO_GET_FIT, class_="warning"),
                    ui.output_ui("reading"),
                    tags.p(PRIVATE, class_="note"),
                    class_="panel",
                ),
                tags.div(
                    tags.h2("Or open a saved fit"),
                    upload_ui("saved", "A fit file", [".nc"]),
                    ui.output_ui("opening"),
                    class_="panel",
                ),
                class_="grid",
            ),
            ui.output_ui("assignment", class_="stack"),
            ui.output_ui("priors"),
            ui.output_ui("launch"),
            class_="whole",
        ),
    )


def _launch_ui() -> Tag:
    quick = ui.input_checkbox("quick", "Quick: leave out the model ladder and the other priors")
    return tags.div(
        tags.h2("4. Fit"),
        editor_ui(),
        ui.panel_conditional("!input.dose", quick),
        job_buttons("Fit"),
        ui.output_ui("understood"),
        ui.output_ui("status"),
        class_="panel",
    )


def _understood_ui(lines: Sequence[str]) -> Tag:
    """What `fit` took the data to mean. It indents the line of each arm."""
    return tags.div(
        tags.h3("What was understood"),
        [
            tags.ul([tags.li(line.strip()) for line in run])
            if are_arms
            else [tags.p(with_code(line)) for line in run]
            for are_arms, run in groupby(lines, lambda line: line.startswith(" "))
        ],
        class_="understood",
    )


@module.server
def fit_server(
    input: Inputs,
    _: Outputs,
    __: Session,
    workspace: Workspace,
    forms: dict[str, OpenPage[Any]],
    explore: Callable[[Shelved], Awaitable[None]],
) -> None:
    read: Job[tuple[Path, Preview]] = Job(workspace)
    fitting: Job[tuple[Shelved, str]] = Job(workspace)
    opener: Job[None] = Job(workspace)
    fitting.follow_buttons(input)
    account = reactive.value[tuple[str, ...]](())

    def preview() -> Preview:
        return read.finished()[1]

    described = describe_study(input, preview, forms)

    async def shelved(path: Path, name: str) -> Shelved:
        fit = await asyncio.to_thread(load_fit, workspace.folder / path, name)
        own = Shelved(workspace.folder / path, fit.study.title)
        own.fit = fit
        return own

    @reactive.effect
    @reactive.event(input.data)
    def _read() -> None:
        fitting.cancel()
        path = workspace.receive(input.data()[0], "data")

        async def work() -> tuple[Path, Preview]:
            output, _ = await workspace.run("-m", f"{__package__}.preview", str(path))
            return path, Preview.model_validate_json(output)

        read.start("Reading the file", work)

    @reactive.effect
    @reactive.event(input.saved)
    def _open() -> None:
        path = workspace.receive(input.saved()[0], f"saved-{secrets.token_hex(4)}")

        async def work() -> None:
            await explore(await shelved(path, path.name))

        opener.start("Opening the fit", work)

    @reactive.effect
    @reactive.event(input.start)
    def _fit() -> None:
        if isinstance(found := described(), str):
            fitting.cancel(found)
            return
        (workspace.folder / _STUDY).write_text(found[0], encoding="utf-8")
        out = Path(f"fit-{secrets.token_hex(4)}.nc")
        command = ["fit", _STUDY, f"--data={read.finished()[0]}", f"--out={out}"]
        command += ["--quick"] * bool(input.quick())

        account.set(())
        lines: list[str] = []

        async def listen(line: str) -> None:
            if lines or line.startswith(_UNDERSTOOD):
                lines.append(line)
                async with reactive.lock():
                    account.set(tuple(lines))
                    await reactive.flush()

        async def work() -> tuple[Shelved, str]:
            await workspace.run("-m", "effectlens", *command, report=fitting.report, listen=listen)
            return await shelved(out, "The fit"), found[0]

        fitting.start("Checking the data", work)

    @reactive.effect
    @reactive.event(input.explore)
    async def _explore() -> None:
        await explore(fitting.finished()[0])

    @render.ui
    def reading() -> TagChild:
        return read.status_ui()

    @render.ui
    def opening() -> TagChild:
        return opener.status_ui()

    @render.ui
    def assignment() -> TagChild:
        return assignment_ui(preview(), read.finished()[0].stem)

    @render.ui
    def launch() -> TagChild:
        preview()
        return _launch_ui()

    def is_current() -> bool:
        """Whether there is a fit, and the form still describes it."""
        result, found = fitting.result(), described()
        return result is not None and not isinstance(found, str) and found[0] == result[1]

    @render.ui
    def understood() -> TagChild:
        is_shown = account() and (fitting.is_running() or is_current())
        return _understood_ui(account()) if is_shown else None

    @render.ui
    def status() -> TagChild:
        if fitting.status().state == "failed":
            return stop_ui(fitting.status().message, has_form=not input.by_hand())
        if (result := fitting.result()) is None:
            return fitting.status_ui()
        fit = result[0].fit
        if not is_current():
            return tags.p("The study has changed since the fit. Fit again, or change it back.")
        verdict = (
            "The fit failed its checks and is not to be trusted."
            if fit.problems
            else "The fit passed its checks."
        )
        later = [note for note in fit.record.notes if note not in account()]
        cautions = *prior_warnings(fit), *dose_misfits(fit), *later
        return [
            tags.p(verdict, class_="banner danger" if fit.problems else "lead", role="status"),
            [tags.p(note, class_="warning") for note in cautions],
            tags.div(
                ui.input_action_button("explore", "Explore the result", class_="primary"),
                ui.download_button("study_file", "Download the study file"),
                ui.download_button("fit_file", "Download the fit"),
                class_="actions",
            ),
        ]

    @render.download_button(filename=_STUDY)
    def study_file() -> Iterator[str]:
        yield fitting.finished()[1]

    @render.download_button(filename="fit.nc")
    def fit_file() -> str:
        return str(fitting.finished()[0].path)
