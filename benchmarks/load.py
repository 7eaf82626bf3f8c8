"""Fifty visitors on one process, on loopback, each changing an input once a second."""

import asyncio
import json
import random
import re
import sys
from time import perf_counter

import numpy as np
import psutil
from websockets.asyncio.client import connect

from .browsing import Server, serving

VISITORS, SECONDS = 50, 20
CASES = {"gusto": ("patient.sysbp", 80, 180), "antipsychotics": ("dose", 100, 1000)}


async def visitor(
    server: Server, study: str, seed: int, everyone_in: asyncio.Barrier
) -> list[float]:
    """The seconds that each reply took."""
    rng, (key, low, high), times = random.Random(seed), CASES[study], []
    async with connect(
        f"ws://127.0.0.1:{server.port}/websocket/", max_size=None, proxy=None
    ) as socket:

        async def send(method: str, data: dict[str, object], awaited: str) -> re.Match[str]:
            await socket.send(json.dumps({"method": method, "data": data}))
            while not (found := re.search(awaited, str(await socket.recv()))):
                pass
            return found

        opening = {"study_name": study, ".clientdata_output_study_hidden": False}
        form = (await send("init", opening, r'data-form=\\"(\w+)'))[1]

        async def ask(settings: dict[str, float]) -> None:
            await send("update", {"request": {"form": form, "settings": settings}}, '"panels"')

        await ask({})
        await everyone_in.wait()
        start = perf_counter()
        for second in range(SECONDS):
            await asyncio.sleep(start + second + rng.random() - perf_counter())
            asked = perf_counter()
            await ask({key: rng.uniform(low, high)})
            times.append(perf_counter() - asked)
    return times


async def crowd(server: Server, study: str, count: int) -> float:
    """The 95th percentile of the replies, in milliseconds."""
    everyone_in = asyncio.Barrier(count)
    visits = asyncio.gather(*(visitor(server, study, seed, everyone_in) for seed in range(count)))
    times = await asyncio.wait_for(visits, 10 * SECONDS)
    await asyncio.sleep(3)
    return float(1000 * np.quantile(times, 0.95))


def main() -> None:
    for study in sys.argv[1:] or CASES:
        with serving() as server:
            memory = psutil.Process(server.process.pid).memory_info
            alone = asyncio.run(crowd(server, study, 1))
            print(
                f"{study}: a lone visitor's 95th percentile {alone:.1f} ms; then {memory().rss / 1e6:.0f} MB"
            )
            for _ in range(2):
                shared = asyncio.run(crowd(server, study, VISITORS))
                print(
                    f"  {VISITORS} visitors: {shared:.1f} ms, {shared / alone:.1f}x; "
                    f"{memory().rss / 1e6:.0f} MB after they left",
                    flush=True,
                )


if __name__ == "__main__":
    main()
