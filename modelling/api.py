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
from .python_values import as_python
from .result import Data, Fit, ladder_table
from .study.reading.opening import read_table
from .study.study_file import GivenStudy
from .study.trial import Trial

if TYPE_CHECKING:
    from .fitting.sampling.runner import Runner


class UntrustedFit(UserWarning):
    """The fit failed its checks."""


def load(fit: Path | str) -> Fit:
    """Open a fit that was saved earlier.

    Args:
        fit: A fit file, or the name of a bundled fit such as "gusto" or "ssri".

    Returns:
        The `Fit`. If it failed its checks, an `UntrustedFit` warning says why.

    Example:
        >>> effectlens.load("gusto").summary()
    """
    path = find_fit(fit)
    return _checked(load_fit(path), [path])


def fit(
    study: GivenStudy,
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
    """Fit a study's models to its data.

    Args:
        study: A study file, a bundled study's name, or a dictionary with a study file's keys.
        data: A data file or DataFrame. By default, the file that the study names.
        out: Where to save the fit. One that fails its checks never replaces an existing file.
        force: Lets `out` replace a file that is not a fit, unless it is an input or read-only.
        seed: The same seed, data and library versions give the same draws.
        jobs: How many cores to use. By default, all.
        scheduler: The address of a Dask cluster on which to sample.
        quick: Leaves out the simpler models, and the refits under other priors.
        careful: Samples for longer and in smaller steps from the start.
        sampler: "pymc" fits the same terms through `pm.sample`, which is much slower than "fast".
        progress: Called with the name of each step, and the share of the whole job that is done.
        on_read: Called, before any sampling, with sentences on what the data was taken to mean.

    Returns:
        The `Fit`. If it failed its checks, an `UntrustedFit` warning says why.

    Example:
        >>> study = {
        ...     "outcome": {"column": "died", "harmful": True},
        ...     "treatment": {"column": "arm", "reference": "placebo"},
        ...     "covariates": {"age": {}, "stage": {}},
        ... }
        >>> effectlens.fit(study, "trial.csv", quick=True).summary()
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
    study: GivenStudy,
    data: Data | None = None,
    *,
    seed: int = SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Fit a study's models, or its kinds of dose curve, and score how well each predicts.

    Args:
        study: A study file, a bundled study's name, or a dictionary with a study file's keys.
        data: A data file or DataFrame. By default, the file that the study names.
        seed: The same seed, data and library versions give the same draws.
        jobs: How many cores to use. By default, all.
        scheduler: The address of a Dask cluster on which to sample.
        progress: Called with the name of each step, and the share of it that is done.

    Returns:
        A row for each model, as from `Fit.compare`. The draws are not kept.

    Example:
        >>> effectlens.compare("study.toml", "trial.csv")
    """
    with _job(study, data, seed, jobs, scheduler, progress) as (trial, runner):
        from .fitting.arms_analysis import climb_ladder
        from .fitting.comparing.cross_validation import points_of
        from .fitting.dose_analysis import compare_curves

        if trial.study.dose:
            ladder_steps = compare_curves(runner, trial)
        else:
            _, ladder_steps = climb_ladder(runner, trial, points_of(trial), quick=False)
    table = ladder_table(ladder_steps)
    table.attrs |= {"notes": trial.notes, "simulated": trial.study.simulated}
    return table


def pymc_model(study: GivenStudy, data: Data | None = None, *, model: str | int) -> Any:
    """One of a study's models as a plain PyMC model, to inspect, extend or sample.

    Args:
        study: A study file, a bundled study's name, or a dictionary with a study file's keys.
        data: A data file or DataFrame. By default, the file that the study names.
        model: A model's name, such as "constant" or "interaction". For a dose-response study,
            "smooth" or a number of knots.

    Returns:
        A `pymc.Model`, not yet sampled.

    Example:
        >>> effectlens.pymc_model("study.toml", "trial.csv", model="constant")
    """
    require_fit_extra()
    from .examples.catalogue import open_study
    from .fitting.clusters import find_clusters
    from .fitting.sampling.pymc_model import plain_model
    from .model.dose_model import SMOOTH, dose_model
    from .model.ladder import ladder

    trial, model = open_study(study, data), as_python(model)
    if trial.study.dose:
        if model != SMOOTH and not isinstance(model, int):
            raise EffectLensError('With doses, `model` is "smooth" or a number of knots.')
        return plain_model(dose_model(trial, model if isinstance(model, int) else None), trial)
    ladder_steps = ladder(trial, find_clusters(trial, SEED) if model == "clusters" else None)
    if model not in ladder_steps:
        raise EffectLensError(unknown("model", str(model), ladder_steps))
    return plain_model(ladder_steps[str(model)], trial)


def init(data: Data) -> str:
    """Draft a study file from a data file's columns.

    Args:
        data: A data file or DataFrame.

    Returns:
        The file's text, with comments on what to check and what is left to fill in.

    Example:
        >>> print(effectlens.init("trial.csv"))
    """
    from .study.drafting.draft import draft_study

    return draft_study(read_table(data), None)[0]


def exposure(daily: Data, patients: Data | None = None, **columns: Any) -> pd.DataFrame:
    """Each patient's cumulative dose, from a table of daily ones.

    Args:
        daily: A file or DataFrame with a row for each patient, day and drug.
        patients: A file or DataFrame with a row for each patient, to which the doses are added.
        columns: The columns' names, as keywords. `patient`, `day` and `dose` default to those
            words. `drug`, `adherence` (0 to 1) and `last_day` are optional.

    Returns:
        A row for each patient, with a column `dose`, or `dose_` and the name of each drug.

    Example:
        >>> daily = pandas.DataFrame({"patient": [1, 1, 2], "day": [1, 2, 1], "mg": [5, 10, 5]})
        >>> effectlens.exposure(daily, dose="mg")
    """
    from .study.coding.exposure import cumulative_exposure

    people = None if patients is None else read_table(patients)
    return cumulative_exposure(read_table(daily), people, **columns)


@contextmanager
def _job(
    study: GivenStudy,
    data: Data | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> Iterator[tuple[Trial, Runner]]:
    """The data is checked before the sampler's libraries load, so a mistake shows at once."""
    require_fit_extra()
    from .examples.catalogue import open_study

    seed, jobs = _whole(seed, "seed"), None if jobs is None else _whole(jobs, "number of jobs")
    trial = open_study(study, data)
    from .fitting.provenance import data_hash
    from .fitting.sampling.runner import running

    with running(data_hash(trial), seed, jobs, scheduler, progress) as runner:
        yield trial, runner
        runner.forget()


def _whole(number: object, what: str) -> int:
    if isinstance(value := as_python(number), int | float) and value % 1 == 0:
        return int(value)
    raise EffectLensError(f"The {what} must be a whole number, not {value!r}.")


def untrusted_path(out: Path) -> Path:
    """Where a fit that failed its checks goes, so as not to replace the file at `out`."""
    return out.with_name(f"{out.stem}.untrusted{out.suffix}")


def _if_untrusted(output: Output) -> Output:
    return replace(output, path=untrusted_path(output.path)) if output.path.exists() else output


def _input_files(study: GivenStudy, data: Data | None) -> list[Path]:
    """The study file, the data that it names, and the data given in its place."""
    from .examples.catalogue import load_study

    return [Path(x) for x in (study, load_study(study).data, data) if isinstance(x, Path | str)]


def _checked(fitted: StoredFit, sources: list[Path]) -> Fit:
    if fitted.problems:
        message = f"This fit is not to be trusted. {'; '.join(fitted.problems)}."
        warnings.warn(message, UntrustedFit, stacklevel=3)
    return Fit.of(fitted, sources)
