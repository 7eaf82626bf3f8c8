"""The Python interface: the commands' verbs."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd

from .defaults import SEED, Sampler
from .errors import EffectLensError, unknown
from .extras import require_fit_extra
from .families.understood import understood
from .model.fit_file import find_fit, load_fit, save_fit
from .model.stored_fit import StoredFit
from .outputs import FIT, Output
from .progress import Progress
from .result import Data, Fit, ladder_table
from .study.reading.opening import read_table
from .study.spec import Study
from .study.trial import Trial

if TYPE_CHECKING:
    from .fitting.sampling.runner import Runner


class UntrustedFit(UserWarning):
    """The fit failed its checks."""


def load(fit: Path | str) -> Fit:
    """Open a fit file, or a bundled fit by name."""
    path = find_fit(fit)
    return _checked(load_fit(path), [path])


def fit(
    study: Path | str | Study,
    data: Data | None = None,
    *,
    out: Path | str | None = None,
    force: bool = False,
    seed: int = SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    quick: bool = False,
    careful: bool = False,
    sampler: Sampler = "fast",
    progress: Progress | None = None,
    on_read: Callable[[list[str]], None] | None = None,
) -> Fit:
    """Fit a study file or a bundled study, and save it to `out` if given.

    `force` lets `out` replace a file that is not a fit, unless it is an input or read-only.
    `quick` leaves out the ladder's other rungs and the refits under other priors.
    `careful` samples for longer and in smaller steps from the start.
    `sampler="pymc"` fits the same terms through `pm.sample`, which is much slower.
    `on_read` is told, before any sampling, what the data was taken to mean.
    """
    if sampler not in get_args(Sampler):
        raise EffectLensError(unknown("sampler", str(sampler), get_args(Sampler)))
    inputs = _input_files(study, data)
    output = None if out is None else Output(Path(out), FIT, inputs, force)
    if output:
        output.check()
        _if_untrusted(output).check()
    with _job(study, data, seed, jobs, scheduler, progress) as (trial, runner):
        from .fitting.arms_analysis import analyse_arms
        from .fitting.dose_analysis import analyse_doses
        from .fitting.provenance import through_pymc

        if on_read:
            on_read(understood(trial))
        runner = replace(runner, careful=careful, sampler=sampler)
        fitted = (
            analyse_doses(runner, trial) if trial.study.dose else analyse_arms(runner, trial, quick)
        )
        if sampler == "pymc":
            fitted = replace(fitted, record=through_pymc(fitted.record))
        if output:
            save_fit(fitted, _if_untrusted(output) if fitted.problems else output)
    return _checked(fitted, inputs)


def compare(
    study: Path | str | Study,
    data: Data | None = None,
    *,
    seed: int = SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The model ladder, or the kinds of dose curve, by LOO and WAIC."""
    with _job(study, data, seed, jobs, scheduler, progress) as (trial, runner):
        from .fitting.arms_analysis import climb_ladder
        from .fitting.comparing.cross_validation import points_of
        from .fitting.dose_analysis import compare_curves

        if trial.study.dose:
            rungs = compare_curves(runner, trial)
        else:
            _, rungs = climb_ladder(runner, trial, points_of(trial), quick=False)
    table = ladder_table(rungs)
    table.attrs |= {"notes": trial.notes, "simulated": trial.study.simulated}
    return table


def pymc_model(study: Path | str | Study, data: Data | None = None, *, model: str | int) -> Any:
    """A plain PyMC model: a rung of the ladder by name, or a dose curve: "smooth", or its knots."""
    require_fit_extra()
    from .examples.catalogue import open_study
    from .fitting.clusters import find_clusters
    from .fitting.sampling.pymc_model import plain_model
    from .model.dose_model import SMOOTH, dose_model
    from .model.ladder import ladder

    trial = open_study(study, data)
    if trial.study.dose:
        if model != SMOOTH and not isinstance(model, int):
            raise EffectLensError('With doses, `model` is "smooth" or a number of knots.')
        return plain_model(dose_model(trial, model if isinstance(model, int) else None), trial)
    rungs = ladder(trial, find_clusters(trial, SEED) if model == "clusters" else None)
    if model not in rungs:
        raise EffectLensError(unknown("model", str(model), rungs))
    return plain_model(rungs[str(model)], trial)


def init(data: Data) -> str:
    """A commented study file, drafted from the columns."""
    from .study.drafting.draft import draft_study

    return draft_study(read_table(data), None)[0]


def exposure(daily: Data, patients: Data | None = None, **columns: Any) -> pd.DataFrame:
    """Cumulative doses from a table of daily ones; docs/data.md lists the column keywords."""
    from .study.coding.exposure import cumulative_exposure

    people = None if patients is None else read_table(patients)
    return cumulative_exposure(read_table(daily), people, **columns)


@contextmanager
def _job(
    study: Path | str | Study,
    data: Data | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> Iterator[tuple[Trial, "Runner"]]:
    """The data is checked before the sampler's libraries load, so a mistake shows at once."""
    require_fit_extra()
    from .examples.catalogue import open_study

    trial = open_study(study, data)
    from .fitting.provenance import data_hash
    from .fitting.sampling.runner import running

    with running(data_hash(trial), seed, jobs, scheduler, progress) as runner:
        yield trial, runner
        runner.forget()


def untrusted_path(out: Path) -> Path:
    """Where a fit that failed its checks goes, so as not to replace the file at `out`."""
    return out.with_name(f"{out.stem}.untrusted{out.suffix}")


def _if_untrusted(output: Output) -> Output:
    return replace(output, path=untrusted_path(output.path)) if output.path.exists() else output


def _input_files(study: Path | str | Study, data: Data | None) -> list[Path]:
    """The study file, the data that it names, and the data given in its place."""
    from .examples.catalogue import load_study

    return [Path(x) for x in (study, load_study(study).data, data) if isinstance(x, Path | str)]


def _checked(fitted: StoredFit, sources: list[Path]) -> Fit:
    if fitted.problems:
        message = f"This fit is not to be trusted. {'; '.join(fitted.problems)}."
        warnings.warn(message, UntrustedFit, stacklevel=3)
    return Fit.of(fitted, sources)
