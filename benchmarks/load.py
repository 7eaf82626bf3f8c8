"""Fifty visitors on one process, on loopback, each changing an input once a second."""

import asyncio
import random
import sys
from time import perf_counter

import numpy as np
import psutil

from tests.support.browsing import Server, serving

from .visitors import SLIDERS, slider

VISITORS, SECONDS = 50, 20


async def visitor(
    server: Server, study: str, seed: int, everyone_in: asyncio.Barrier
) -> list[float]:
    """The seconds that each reply took."""
    rng, times = random.Random(seed), []
    async with slider(server, study) as move:
        await everyone_in.wait()
        start = perf_counter()
        for second in range(SECONDS):
            await asyncio.sleep(start + second + rng.random() - perf_counter())
            times.append(await move(rng.random()))
    return times


async def crowd(server: Server, study: str, count: int) -> float:
    """The 95th percentile of the replies, in milliseconds."""
    everyone_in = asyncio.Barrier(count)
    visits = asyncio.gather(*(visitor(server, study, seed, everyone_in) for seed in range(count)))
    times = await asyncio.wait_for(visits, 10 * SECONDS)
    await asyncio.sleep(3)
    return float(1000 * np.quantile(times, 0.95))


def main() -> None:
    for study in sys.argv[1:] or SLIDERS:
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
