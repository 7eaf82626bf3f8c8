"""The Fit page: upload a trial, assign its columns, fit it and explore the result."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from ...extras import HOW_TO_GET_FIT, can_fit
from ...model.fit_file import load_fit
from ...views.page import OpenPage
from ..shelf import Shelved
from ..shell import tab
from ..uploading.data import serve_uploads, uploading_ui
from ..uploading.describing import describe_study, describing_ui
from ..uploading.editing import loading_ui
from ..uploading.finished import Attempt, Finished, finished_ui, understood_ui
from ..uploading.inputs import PRIVATE, upload_ui
from ..uploading.jobs import Job, job_buttons
from ..uploading.stops import stop_ui
from ..uploading.workspace import Workspace
from ..widgets import drawer

_STUDY = "study.toml"
_UNDERSTOOD = "Read "
"""How `fit` begins its account of the data, as opposed to a refusal."""
_HAS_DATA = "output.has_data"


@module.ui
def fit_ui() -> Tag:
    others = tags.div(
        tags.h3("Been here before?"),
        loading_ui() if can_fit() else None,
        upload_ui("saved", "Or open a saved fit", [".nc"]),
        ui.output_ui("opening"),
        class_="others",
    )
    trial = uploading_ui() if can_fit() else tags.p(HOW_TO_GET_FIT, class_="warning")
    quick = ui.input_checkbox("quick", "Quick: leave out the model ladder and the other priors")
    return tab(
        "fit",
        "Fit",
        tags.script(type="module", src="www/ordering.js"),
        tags.div(
            tags.div(
                tags.h2("Fit your own trial"),
                tags.p("Upload its data, say what the columns mean, and explore the result."),
                class_="opening",
            ),
            _step(
                "1. Upload a trial",
                tags.div(tags.div(trial, tags.p(PRIVATE, class_="note")), others, class_="ways"),
                ui.output_ui("first_rows"),
            ),
            _step(
                "2. Assign the columns",
                _once_uploaded(
                    "Say which is the outcome and which the treatment.", describing_ui()
                ),
            ),
            ui.panel_conditional(
                _HAS_DATA,
                drawer("What the priors imply", "Optional, before you fit", ui.output_ui("priors")),
            ),
            _step(
                "3. Fit",
                _once_uploaded(
                    "Then explore the result, or download it.",
                    ui.output_ui("unready"),
                    tags.div(
                        job_buttons("Fit"),
                        ui.panel_conditional("!input.dose || input.by_hand", quick),
                        class_="launch",
                    ),
                ),
                ui.output_ui("status"),
                ui.output_ui("result"),
            ),
            class_="whole fit",
        ),
    )


def _step(title: str, *content: TagChild) -> Tag:
    return tags.div(tags.h2(title), *content, class_="panel step")


def _once_uploaded(until_then: str, *content: TagChild) -> list[Tag]:
    """Hidden rather than removed while there is no data, so that what was typed in it stays."""
    return [
        ui.panel_conditional(f"!{_HAS_DATA}", tags.p(until_then, class_="hint waiting")),
        ui.panel_conditional(_HAS_DATA, *content),
    ]


@module.server
def fit_server(
    input: Inputs,
    output: Outputs,
    _: Session,
    workspace: Workspace,
    forms: dict[str, OpenPage[Any]],
    explore: Callable[[Shelved], Awaitable[None]],
    adopt: Callable[[Shelved], Awaitable[None]],
) -> None:
    """`explore` goes to a fit's pages. `adopt` puts a fit on them as soon as it is finished."""
    # Shiny would wake a hidden output only once it was in sight, still showing what it last did.
    even_if_hidden = output(suspend_when_hidden=False)
    upload = serve_uploads(input, workspace)
    described = describe_study(input, output, upload, forms)
    fitting: Job[Finished] = Job(workspace)
    opener: Job[None] = Job(workspace)
    fitting.follow_buttons(input)
    attempted = reactive.value[Attempt | None](None)
    account = reactive.value[tuple[str, ...]](())
    kept = reactive.value[Finished | None](None)  # Only another finished fit replaces it.
    why_earlier = reactive.value("")  # Not a calc, which would redraw the card at every step.

    async def shelved(path: Path, name: str) -> Shelved:
        fit = await asyncio.to_thread(load_fit, workspace.folder / path, name)
        own = Shelved(workspace.folder / path, fit.study.title)
        own.fit = fit
        return own

    def last_finished() -> Finished:
        req(found := kept())
        assert found
        return found

    def changed_since(attempt: Attempt | None) -> str:
        """What on the page is no longer as it was for this attempt, if anything."""
        if not attempt or not (data := upload()) or data.serial != attempt.upload:
            return "The data has changed since the fit. Fit again to use it."
        if described().text != attempt.study_text:
            return "The study has changed since the fit. Fit again, or change it back."
        return ""

    @reactive.effect
    @reactive.event(input.saved)
    def _open() -> None:
        path = workspace.receive(input.saved()[0], f"saved-{secrets.token_hex(4)}")

        async def work() -> None:
            await explore(await shelved(path, path.name))

        opener.start("Opening the fit", work)

    @reactive.effect
    @reactive.event(input.data)
    def _stop_for_new_data() -> None:
        fitting.cancel("Cancelled, since the data was replaced." if fitting.is_running() else "")
        opener.cancel()

    @reactive.effect
    def _offer_to_fit() -> None:
        ui.update_action_button("start", disabled=described().study is None)

    @reactive.effect
    @reactive.event(input.start)
    def _fit() -> None:
        if not (data := upload()) or described().study is None:
            return
        attempt = Attempt(described().text, data.serial, data.path.name)
        (workspace.folder / _STUDY).write_text(attempt.study_text, encoding="utf-8")
        out = Path(f"fit-{secrets.token_hex(4)}.nc")
        command = ["fit", _STUDY, f"--data={data.path}", f"--out={out}"]
        command += ["--quick"] if input.quick() else []

        attempted.set(attempt)
        account.set(())
        lines: list[str] = []

        def listen(line: str) -> None:
            if lines or line.startswith(_UNDERSTOOD):
                lines.append(line)
                account.set(tuple(lines))

        async def work() -> Finished:
            await workspace.run("-m", "effectlens", *command, report=fitting.report, listen=listen)
            return Finished(attempt, await shelved(out, "The fit"), tuple(lines))

        fitting.start("Checking the data", work)

    @reactive.effect(priority=1)
    def _keep() -> None:
        kept.set(finished := fitting.result() or kept())
        if finished is None:
            return
        since = changed_since(finished.attempt)
        if fitting.is_running():
            since = "It stays here until the new fit has finished."
        elif attempted() is not finished.attempt:
            since = f"A later attempt did not finish. {since}"
        if since != why_earlier():
            why_earlier.set(since)

    @reactive.effect
    async def _adopt() -> None:
        if finished := kept():
            await adopt(finished.shelved)

    @reactive.effect
    @reactive.event(input.explore)
    async def _explore() -> None:
        await explore(last_finished().shelved)

    @even_if_hidden
    @render.text
    def has_data() -> str:
        return "yes" if upload() else ""

    @render.ui
    def opening() -> TagChild:
        return opener.status_ui()

    @even_if_hidden
    @render.ui
    def unready() -> TagChild:
        problem = described().problem
        return stop_ui(problem, has_form=not input.by_hand(), is_alert=False) if problem else None

    @even_if_hidden
    @render.ui
    def status() -> TagChild:
        if fitting.status().state != "failed":
            is_told = fitting.is_running() and account()
            return [fitting.status_ui(), understood_ui(account()) if is_told else None]
        is_changed = bool(changed_since(attempted()))
        stop = stop_ui(
            fitting.status().message, has_form=not input.by_hand(), is_alert=not is_changed
        )
        # One change may not have mended every problem, so the list stays within reach.
        summary = tags.summary("What stopped the last attempt, before your changes")
        return tags.details(summary, stop, class_="fold") if is_changed else stop

    @even_if_hidden
    @render.ui
    def result() -> TagChild:
        return finished_ui(last_finished(), why_earlier())

    @render.download_button(filename=_STUDY)
    def study_file() -> Iterator[str]:
        yield last_finished().attempt.study_text

    @render.download_button(filename="fit.nc")
    def fit_file() -> str:
        return str(last_finished().shelved.path)
