"""The Shiny app."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from threading import Thread
from typing import Any

from htmltools import Tag
from shiny import App, Inputs, Outputs, Session, reactive, render
from shiny.session._session import AppSession
from shiny.types import SilentException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send
from threadpoolctl import threadpool_limits

from ..files import packaged
from ..memory import release_freed_memory, reuse_freed_arrays, share_one_heap
from ..model.stored_fit import Record, StoredFit
from ..model.summaries import Summaries
from ..model.terms import Model
from ..views.page import OpenPage
from ..views.pages import pages_of
from ..views.panels import template
from .live import live_server, safe_message
from .pages.fit import fit_server, fit_ui
from .pages.score import score_server, score_ui
from .shelf import OWN_FIT, Shelved, shelve
from .shell import absent_ui, shell_ui, study_ui
from .uploading.access import may_upload, owner_choice, upload_refusal
from .uploading.own_fit import HeldFits, OwnFit
from .uploading.workspace import Workspace


class _GuardedApp(App):
    uploads: bool | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = upload_refusal(scope, self.uploads) or super().__call__
        await app(scope, receive, send)


def _plotly(_: Request) -> Response:
    """Plotly's script, under the comment that has Chromium compile it all in the background."""
    script = packaged("plotly", "package_data/plotly.min.js").read_bytes()
    kept_a_day = {"Cache-Control": "max-age=86400"}
    return Response(b"//# allFunctionsCalledOnLoad\n" + script, 200, kept_a_day, "text/javascript")


def _warm_up() -> None:
    """Do now what the first visitor would otherwise wait for."""
    inspect.stack()  # As Shiny does for each visitor; the first time, it looks up every module.
    for record in (Record, Summaries, Model):
        record.model_rebuild()
    template("panel.html")


def create_app(fits: Sequence[str | Path] = (), uploads: bool | None = None) -> App:
    """An app for these fits, by default the bundled ones.

    `uploads` turns the Fit and Score pages on or off; by default they are on only for a browser
    on this machine. The environment variable EFFECTLENS_UPLOADS overrides it.
    """
    shelf, chosen = shelve(fits), owner_choice()
    uploads = uploads if chosen is None else chosen
    # Visitors' requests already run side by side; BLAS threads would only spin between them.
    threadpool_limits(1)
    reuse_freed_arrays()
    share_one_heap()
    Thread(target=_warm_up).start()

    visitors: set[str] = set()
    held = HeldFits()

    def leave(visitor: str) -> None:
        visitors.discard(visitor)
        if not visitors:
            asyncio.get_running_loop().call_later(1, release_freed_memory)

    def page(request: Request) -> Tag:
        own_pages = (
            [score_ui("score"), fit_ui("fit")] if may_upload(request.scope, uploads) else None
        )
        return shell_ui(shelf, own_pages)

    def server(input: Inputs, _: Outputs, session: Session) -> None:
        assert isinstance(session, AppSession)
        visitors.add(session.id)
        session.on_ended(lambda: leave(session.id))
        is_allowed = may_upload(session.http_conn.scope, uploads)
        _visitor_server(input, session, dict(shelf), held, is_allowed)

    assets = {"/www": packaged("effectlens.www", "app.js").parent}
    app = _GuardedApp(page, server, static_assets=assets)
    app.starlette_app.routes.insert(0, Route("/plotly.min.js", _plotly))
    app.uploads, app.sanitize_errors = uploads, True
    return app


def _visitor_server(
    input: Inputs, session: Session, shelf: dict[str, Shelved], held: HeldFits, uploads: bool
) -> None:
    forms: dict[str, OpenPage[Any]] = {}
    serial = count()
    live_server(session, forms)

    workspace = Workspace(session)
    own = OwnFit(session, workspace, shelf, held)

    @reactive.extended_task
    async def opened(name: str, token: object) -> tuple[str, Shelved | str]:
        """The name with its study, or else with the problem: empty if there is no such study."""
        try:
            if uploads:
                await own.recover(token)
            if (shelved := shelf.get(name)) is None:
                return name, ""
            await asyncio.to_thread(lambda: shelved.fit)
            return name, shelved
        except Exception as error:
            return name, safe_message(error)

    @reactive.effect
    @reactive.event(input.study_name)
    def _() -> None:
        token = input.own_fit_token() if input.own_fit_token.is_set() else None
        opened.invoke(str(input.study_name()), token)

    @render.ui
    def study() -> Tag:
        name, found = opened.result()
        if isinstance(found, str):
            return absent_ui(name, shelf, uploads, problem=found)
        fit = found.fit
        for key in [key for key, form in forms.items() if isinstance(form.subject, StoredFit)]:
            del forms[key]
        pages = {
            f"{page.name}{next(serial)}": OpenPage(page, fit, fit.study)
            for page in pages_of(fit).values()
        }
        forms.update(pages)
        return study_ui(name, fit, pages)

    def chosen() -> Shelved:
        if isinstance(found := opened.result()[1], str):
            raise SilentException
        return found

    @render.download_link(filename="fit.nc")
    def own_fit_file() -> str:
        return str(shelf[OWN_FIT].path)

    # Each takes Shiny longer to set up than a study takes to open, and most visitors use neither.
    unstarted: dict[str, Callable[[], None]] = {
        "fit": lambda: fit_server("fit", workspace, forms, own.explore, own.adopt),
        "score": lambda: score_server("score", workspace, chosen),
    }

    @reactive.effect
    @reactive.event(input.own_page)
    def _() -> None:
        if uploads and (start := unstarted.pop(str(input.own_page()), None)):
            start()

    session.on_ended(forms.clear)
    session.on_ended(shelf.clear)
