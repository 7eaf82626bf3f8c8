"""Fifty visitors on one process, on loopback, each changing an input once a second."""

import asyncio
import random
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from itertools import product
from time import perf_counter

import numpy as np
import psutil

from tests.support.browsing import serving

from .visitors import SLIDERS, slider

VISITORS, SECONDS = 50, 20

type Visit = Callable[[], AbstractAsyncContextManager[Callable[[float], Awaitable[float]]]]


async def visitor(visit: Visit, seed: int, everyone_in: asyncio.Barrier) -> list[float]:
    """The seconds that each reply took."""
    rng, times = random.Random(seed), []
    async with visit() as move:
        await everyone_in.wait()
        start = perf_counter()
        for second in range(SECONDS):
            await asyncio.sleep(start + second + rng.random() - perf_counter())
            times.append(await move(rng.random()))
    return times


async def crowd(visit: Visit, count: int) -> float:
    """The 95th percentile of the replies, in milliseconds."""
    everyone_in = asyncio.Barrier(count)
    visits = asyncio.gather(*(visitor(visit, seed, everyone_in) for seed in range(count)))
    times = await asyncio.wait_for(visits, 10 * SECONDS)
    await asyncio.sleep(3)
    return float(1000 * np.quantile(times, 0.95))


def main() -> None:
    for study, is_open in product(sys.argv[1:] or SLIDERS, (False, True)):
        with serving() as server:
            visit = partial(slider, server, study, drawers_open=is_open)
            alone, shared = (asyncio.run(crowd(visit, count)) for count in (1, VISITORS))
            memory = psutil.Process(server.process.pid).memory_info().rss
            print(
                f"{study}, drawers {'open' if is_open else 'shut'}: {alone:.1f} ms alone, "
                f"{shared:.1f} ms among {VISITORS}, {shared / alone:.1f}x; "
                f"{memory / 1e6:.0f} MB after they left",
                flush=True,
            )


if __name__ == "__main__":
    main()
