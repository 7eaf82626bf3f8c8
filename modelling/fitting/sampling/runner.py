"""Running many fits side by side, keeping each finished one until the whole job is done."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event
from time import monotonic

import joblib
from threadpoolctl import threadpool_limits

from ...defaults import Sampler
from ...errors import EffectLensError
from ...files import cache_folder
from ...memory import release_freed_memory, reuse_freed_arrays
from ...model.fit_file import load_posterior, save_posterior
from ...model.posterior import Posterior
from ...model.terms import Model
from ...progress import Progress
from ...study.trial import Trial
from ..kernels.native import compile_side_by_side, is_compiled
from ..provenance import data_hash, library_versions
from .parallel import in_threads, join_cluster, on_cluster
from .sampler import ATTEMPTS, Effort, Watcher, sample
from .size import check_size

_LONG_STEP = 2
"""A step of fewer seconds is not worth tidying after, nor saving in case of a crash."""
_FIXED_WORK = 10
"""A run's time goes roughly with its coefficients plus this."""


@dataclass(frozen=True)
class Run:
    model: Model
    trial: Trial
    attempts: tuple[Effort, ...] = ATTEMPTS
    replicate: int = 0
    """Added to the seed, where fits must not share their random numbers."""

    @property
    def digest(self) -> str:
        return _digest(
            self.model.model_dump_json(), data_hash(self.trial), self.attempts, self.replicate
        )


@dataclass(frozen=True)
class Runner:
    seed: int
    cores: int
    on_cluster: bool
    folder: Path
    progress: Progress
    careful: bool = False
    """Skip each fit's first, quickest attempt."""
    sampler: Sampler = "fast"

    def fit[K](self, step: str, jobs: Mapping[K, Run]) -> dict[K, Posterior]:
        for job in jobs.values():
            check_size(job.model, job.trial)
        if self.careful:
            jobs = {k: replace(x, attempts=x.attempts[1:] or x.attempts) for k, x in jobs.items()}
        finished: dict[K, Posterior] = {}
        paths = {key: self.folder / f"{job.digest}-{self.sampler}.nc" for key, job in jobs.items()}
        for key, path in paths.items():
            with suppress(EffectLensError):
                finished[key] = load_posterior(path)
        # The largest first, so that no core is left alone with it at the end.
        waiting = sorted((k for k in jobs if k not in finished), key=lambda k: -jobs[k].model.size)
        done = {key: float(key in finished) for key in jobs}
        work = {key: job.model.size + _FIXED_WORK for key, job in jobs.items()}

        def report(key: K, fraction: float) -> None:
            done[key] = fraction
            self.progress(step, sum(done[x] * work[x] for x in done) / sum(work.values()))

        def call(key: K) -> Callable[[Event], Posterior]:
            if self.on_cluster:
                return partial(_sample, jobs[key], self.sampler, self.seed, 1, None)
            share = self.cores if self.sampler == "pymc" else max(self.cores // len(waiting), 1)
            return partial(_sample, jobs[key], self.sampler, self.seed, share, partial(report, key))

        calls = {key: call(key) for key in waiting}
        if waiting and self.sampler == "pymc":
            report(waiting[0], 0.0)  # It reports nothing until a fit ends.
        if self.on_cluster:
            results = on_cluster(calls)
        elif self.sampler == "pymc":
            # Only Ctrl-C stops PyMC, and only this thread hears it.
            results = ((key, each(Event())) for key, each in calls.items())
        else:
            if calls and not is_compiled():
                self.progress("Compiling the sampler, once for this machine", 0.0)
                if self.cores > 1:
                    compile_side_by_side()
            results = in_threads(calls, self.cores)
        started, unsaved = monotonic(), dict[Path, Posterior]()
        try:
            with _tidying(), closing(results):
                for key, posterior in results:
                    finished[key] = unsaved[paths[key]] = posterior
                    if monotonic() - started > _LONG_STEP:
                        self._save(unsaved)
                    report(key, 1.0)
        except BaseException:
            self._save(unsaved)
            raise
        return {key: finished[key] for key in jobs}

    def _save(self, unsaved: dict[Path, Posterior]) -> None:
        """Where the cache cannot be written, the job goes on without its safety net."""
        while unsaved:
            path, posterior = unsaved.popitem()
            with suppress(EffectLensError, OSError):
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                save_posterior(posterior, path)

    def compute[K, T](self, step: str, calls: Mapping[K, Callable[[], T]]) -> dict[K, T]:
        """Run NumPy work on this machine's cores."""
        finished: dict[K, T] = {}
        if calls:
            self.progress(step, 0.0)
        unstoppable = {key: partial(lambda call, _: call(), call) for key, call in calls.items()}
        with _tidying(), closing(in_threads(unstoppable, self.cores)) as results:
            for key, value in results:
                finished[key] = value
                self.progress(step, len(finished) / len(calls))
        return {key: finished[key] for key in calls}

    def forget(self) -> None:
        """Drop the finished fits, once their result is safe."""
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def _tidying() -> Iterator[None]:
    """Each step's threads would otherwise keep the memory that they have freed."""
    started = monotonic()
    yield
    if monotonic() - started > _LONG_STEP:
        release_freed_memory()


def _sample(
    job: Run,
    sampler: Sampler,
    seed: int,
    cores: int,
    report: Callable[[float], None] | None,
    stop: Event,
) -> Posterior:
    watcher = Watcher(cores, report, stop)
    return sample(job.model, job.trial, seed + job.replicate, watcher, job.attempts, sampler)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@contextmanager
def running(
    name: str,
    seed: int,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Runner]:
    """A runner for the job `name`, on local threads or on the Dask cluster at `scheduler`."""
    if not 0 <= seed < 2**63:
        raise EffectLensError(f"The seed must be a whole number from 0 to {2**63 - 1}.")
    if jobs is not None and jobs < 1:
        raise EffectLensError("The number of jobs must be 1 or more.")
    folder = cache_folder() / "unfinished" / _digest(name, seed, library_versions())
    reuse_freed_arrays()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if scheduler:
            join_cluster(stack, scheduler)
        cores = jobs or joblib.cpu_count()
        yield Runner(seed, cores, bool(scheduler), folder, progress or (lambda *_: None))
