"""Keeping a page's panels in step with its controls: one message in, one message out.

The message bypasses Shiny's reactive cycle, which would add three more. Panels are built in a
thread, so no visitor waits for another.
"""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from shiny import Session

from ..errors import EffectLensError
from ..views.controls import read_settings
from ..views.downloads import as_csv, standing_alone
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


def _offered(panel: Panel) -> list[str]:
    """The kinds of file that can be made of it."""
    offers = {"svg": panel.figure, "png": panel.figure, "table": panel.table, "draws": panel.draws}
    return [kind for kind, content in offers.items() if content]


def _as_message(panel: Panel) -> dict[str, Any]:
    return panel.html() | {
        "title": panel.title,
        "figure": panel.figure,
        "downloads": _offered(panel),
    }


def _as_file(page: OpenPage[Any], name: str, kind: str) -> dict[str, Any]:
    panel, question = page.panels[name], page.question(name)
    stem = question.file_name(panel.title or name)
    if kind in ("svg", "png"):
        return {"name": f"{stem}.{kind}", "format": kind, "figure": standing_alone(panel, question)}
    return {
        "name": f"{stem}_{kind}.csv",
        "csv": as_csv(panel, question, kind, page.study.simulated),
    }


def _answer(page: OpenPage[Any], request: Mapping[str, Any]) -> dict[str, Any]:
    """Files are made from the settings that came with them, and so never from earlier ones."""
    downloads = request.get("downloads", ())
    unseen = set(request.get("unseen", ())) - {name for name, _ in downloads}
    changed = page.update(read_settings(page.controls, request["settings"]), unseen)
    return {
        "panels": {name: _as_message(panel) for name, panel in changed.items()},
        "files": [
            _as_file(page, name, kind)
            for name, kind in downloads
            if kind in _offered(page.panels[name])  # The new settings may have emptied it.
        ],
    }


def live_server(session: Session, pages: Mapping[str, OpenPage[Any]]) -> None:
    """Answer each form in `pages`, by its key. A visitor has one request under way at a time."""
    asking: set[str] = set()
    turn = asyncio.Lock()

    async def panels(key: str, request: Mapping[str, Any]) -> dict[str, Any] | None:
        if not (page := pages.get(key)) or key in asking:  # A form waits for its last reply.
            return None
        asking.add(key)
        try:
            async with turn:
                is_quick = page.seconds < _QUICK_SECONDS and not request.get("downloads")
                lane, loop = _quick_lane if is_quick else None, asyncio.get_running_loop()
                return await loop.run_in_executor(lane, _answer, page, request)
        except Exception as error:
            return {"error": safe_message(error)}
        finally:
            asking.remove(key)

    session.set_message_handler("panels", panels)
