"""Running calls through joblib, on threads or a Dask cluster. Results come as they finish.

Each call is given an event that is set when it should stop.
"""

import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack
from threading import Event, Lock

import joblib

from ...errors import EffectLensError


def in_threads[K, T](calls: Mapping[K, Callable[[Event], T]], cores: int) -> Generator[tuple[K, T]]:
    """The compiled density and NumPy free the GIL, so threads do, and they start at once."""
    stop, busy = Event(), {key: Lock() for key in calls}

    def run(key: K) -> tuple[K, T | None]:
        with busy[key]:
            return key, None if stop.is_set() else calls[key](stop)

    workers = max(min(cores, len(calls)), 1)
    parallel = joblib.Parallel(workers, "threading", "generator_unordered")
    results = parallel(map(joblib.delayed(run), calls))
    try:
        for result in results:  # noqa: UP028  (`yield from` would close `results` with a warning)
            yield result
    finally:
        stop.set()
        with warnings.catch_warnings(action="ignore"):
            results.close()
        # A sampler still running when Python exits would crash it.
        for lock in busy.values():
            lock.acquire()
            lock.release()


def _on_worker[K, T](key: K, call: Callable[[Event], T]) -> tuple[K, T]:
    return key, call(Event())


def on_cluster[K, T](calls: Mapping[K, Callable[[Event], T]]) -> Generator[tuple[K, T]]:
    parallel = joblib.Parallel(-1, return_as="generator_unordered", batch_size=1)
    yield from parallel(joblib.delayed(_on_worker)(key, call) for key, call in calls.items())


def join_cluster(stack: ExitStack, scheduler: str) -> None:
    try:
        from distributed import Client
    except ImportError as error:
        raise EffectLensError(
            'A Dask cluster needs the cluster extra: pip install ".[cluster]" in the checkout.'
        ) from error
    try:
        client = stack.enter_context(Client(scheduler, timeout=10))
    except (OSError, ValueError) as error:
        raise EffectLensError(f"Cannot reach a Dask scheduler at {scheduler}.") from error
    stack.enter_context(joblib.parallel_config(backend="dask", client=client))
