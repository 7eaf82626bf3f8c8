"""Keeping a page's panels in step with its controls: one message in, one message out.

Panels are built in a thread, outside Shiny's reactive lock, so no visitor waits for another.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from typing import Any

from shiny import Inputs, Session, reactive

from ..errors import EffectLensError
from ..views import words
from ..views.controls import read_settings
from ..views.page import OpenPage
from ..views.panels import Panel

UNEXPECTED = "Something went wrong here. Reload the page, and tell its owner if it happens again."

# Quick builds take turns, which ends sooner than contending for the GIL. Others get a thread each.
_quick_lane = ThreadPoolExecutor(1)
_QUICK_SECONDS = 0.025
_log = logging.getLogger("effectlens")


def safe_message(error: Exception) -> str:
    """What a visitor may see.

    Any other error could quote a patient, so the log gets only its kind and place.
    """
    if isinstance(error, EffectLensError):
        return str(error)
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = f"{frame.tb_frame.f_code.co_qualname}, line {frame.tb_lineno}" if frame else "unknown"
    _log.error("%s in %s", type(error).__name__, place)
    return UNEXPECTED


def _as_message(panel: Panel, source: str) -> dict[str, Any]:
    offers = {"svg": panel.figure, "png": panel.figure, "table": panel.table, "draws": panel.draws}
    return panel.html() | {
        "title": panel.title,
        "figure": panel.figure,
        "heading": panel.heading(source) if panel.figure else None,
        "downloads": [kind for kind, content in offers.items() if content],
    }


def _answer(page: OpenPage[Any], request: Mapping[str, Any]) -> dict[str, Any]:
    if "download" in request:
        panel = page.panels[request["download"]]
        return {"csv": panel.csv(request["kind"], page.study.simulated), "name": request["name"]}
    changed = page.update(read_settings(page.controls, request["settings"]))
    source = words.source_of(page.study)
    return {"panels": {name: _as_message(panel, source) for name, panel in changed.items()}}


class Background:
    """A visitor's unfinished work, cancelled when they leave."""

    def __init__(self, session: Session) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        session.on_ended(self.cancel)

    def start(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        task = asyncio.create_task(work(), context=Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def cancel(self) -> None:
        self.abandon()
        await asyncio.gather(*self._tasks, return_exceptions=True)


def live_server(input: Inputs, session: Session, pages: Mapping[str, OpenPage[Any]]) -> None:
    """Answer each form in `pages`, by its key. A visitor has one request under way at a time."""
    waiting: dict[tuple[str, bool], Mapping[str, Any]] = {}
    background, turn = Background(session), asyncio.Lock()

    async def answer_next() -> None:
        async with turn:
            key, _ = first = next(iter(waiting))
            request = waiting.pop(first)
            try:
                is_quick = pages[key].seconds < _QUICK_SECONDS and "download" not in request
                lane, loop = _quick_lane if is_quick else None, asyncio.get_running_loop()
                reply = await loop.run_in_executor(lane, _answer, pages[key], request)
            except Exception as error:
                reply = {"error": safe_message(error)}
            await session.send_custom_message("effectlens", reply | {"form": key})

    @reactive.effect
    @reactive.event(input.request)
    def _() -> None:
        request = input.request()
        if isinstance(request, dict) and str(request.get("form")) in pages:
            place = request["form"], "download" in request
            if place not in waiting:
                background.start(answer_next)
            waiting[place] = request
