"""Visitors that speak to a loopback server by websocket alone, and so cost it no browser."""

import asyncio
import json
import random
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from threading import Event
from time import perf_counter

from websockets.asyncio.client import connect

from tests.support.browsing import Server

SLIDERS = {
    "gusto": ("patient.sysbp", 80, 180),
    "colon": ("at", 200, 2400),
    "antipsychotics": ("dose", 100, 1000),
}


def _in_drawers(page: str) -> list[str]:
    """The panels that a browser would report as unseen, while every drawer is shut."""
    drawers = re.findall(r'<details class="drawer">.*?</details>', page.split("</form>")[0], re.S)
    return re.findall(r'data-slot="(\w+)"', "".join(drawers))


@asynccontextmanager
async def slider(
    server: Server, study: str, *, drawers_open: bool = False
) -> AsyncIterator[Callable[[float], Awaitable[float]]]:
    """Open a study's first page. Moving its slider to a fraction gives the reply's seconds."""
    key, low, high = SLIDERS[study]
    address = f"ws://127.0.0.1:{server.port}/websocket/"
    async with connect(address, max_size=None, proxy=None) as socket:

        async def send(method: str, awaited: str, **content: object) -> re.Match[str]:
            await socket.send(json.dumps({"method": method, **content}))
            while not (found := re.search(awaited, str(await socket.recv()))):
                pass
            return found

        opening = {"study_name": study, ".clientdata_output_study_hidden": False}
        found = await send("init", r'data-form=\\"(\w+)', data=opening)
        page = json.loads(found.string)["values"]["study"]["html"]
        request = {"unseen": [] if drawers_open else _in_drawers(page)}

        async def move(fraction: float) -> float:
            start, settings = perf_counter(), {key: low + fraction * (high - low)}
            await send(
                "panels", '"panels"', args=[found[1], request | {"settings": settings}], tag=1
            )
            return perf_counter() - start

        await move(0.5)
        yield move


@contextmanager
def bystander(server: Server) -> Iterator[list[float]]:
    """The reply times of a visitor who keeps moving a slider meanwhile."""
    times: list[float] = []
    arrived, done = Event(), Event()

    async def visit() -> None:
        async with slider(server, "gusto") as move:
            arrived.set()
            start = perf_counter()
            while not done.is_set():
                times.append(await move(random.random()))
                # Without pause at first, so as not to miss a job that is soon over.
                await asyncio.sleep(min((perf_counter() - start) / 20, 0.1))

    with ThreadPoolExecutor(1) as thread:
        visiting = thread.submit(asyncio.run, visit())
        arrived.wait(30)
        try:
            yield times
        finally:
            done.set()
        visiting.result()
