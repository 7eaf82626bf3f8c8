"""The Python interface: the commands' verbs, returning DataFrames."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .effects.dose_response import curve_rows
from .effects.estimates import DOSE_INTERVAL, PATIENT_INTERVAL
from .effects.scoring import Scoring
from .errors import EffectLensError, unknown
from .extras import require_fit_extra
from .files import check_writable, write_atomically
from .model.fit_file import find_fit, load_fit, save_fit
from .model.fitted import Fitted
from .model.summaries import Rung
from .progress import Progress
from .study.spec import Study
from .study.tables import read_table
from .study.trial import Trial

if TYPE_CHECKING:
    import xarray as xr

    from .fitting.runner import Runner

type Data = Path | str | pd.DataFrame

DEFAULT_SEED = 1


class UntrustedFit(UserWarning):
    """The fit failed its checks."""


class Fit(Fitted):
    """A fitted study. `problems` lists any reason not to trust it."""

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        return cls(*(getattr(fitted, field.name) for field in fields(fitted)))

    def predict(
        self,
        patients: Data | Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        compare: tuple[str, str] | None = None,
        prob: str | Sequence[str] = (),
        model: str | None = None,
        interval: float = PATIENT_INTERVAL,
        keep: str | Sequence[str] = (),
        control_risk: float | None = None,
        weights: Sequence[float] | None = None,
    ) -> pd.DataFrame:
        """Risks and contrasts for a file or DataFrame of patients, or for dictionaries of values."""
        if isinstance(patients, Mapping) and not any(map(np.ndim, patients.values())):
            patients = [patients]
        scoring = Scoring(
            self,
            patients if isinstance(patients, Path | str | pd.DataFrame) else pd.DataFrame(patients),
            compare=compare,
            prob=[prob] if isinstance(prob, str) else prob,
            model=model,
            interval=interval,
            keep=[keep] if isinstance(keep, str) else keep,
            control_risk=control_risk,
            weights=None if weights is None else _numbers(weights, "weight"),
        )
        scores = pd.concat(scoring, ignore_index=True)
        scores.attrs |= {
            "notes": [scoring.description, *scoring.notes],
            "simulated": self.study.simulated,
        }
        return scores

    def curve(
        self,
        doses: float | Sequence[float],
        *,
        drug: str | None = None,
        interval: float = DOSE_INTERVAL,
    ) -> pd.DataFrame:
        """Risk differences and odds ratios against dose 0."""
        return pd.DataFrame(curve_rows(self, _numbers(doses, "dose"), drug, interval))

    def check(self) -> pd.DataFrame:
        """The worst R-hat and effective sample sizes of each sampler run."""
        return pd.DataFrame(
            {"model": name, **each.model_dump(), "trusted": not each.problems}
            for name, each in self.diagnostics.items()
        )

    def compare(self) -> pd.DataFrame:
        """The models that were compared while fitting."""
        return _ladder_table(self.summaries.ladder)

    def to_arviz(self, model: str | None = None) -> "xr.DataTree":
        return self.posterior(model).to_arviz()

    def figures(self, page: str, **settings: object) -> dict[str, Any]:
        """A page's Plotly figures by name, with any of its controls set."""
        from plotly.graph_objects import Figure

        from .views.pages import panels_of
        from .views.words import source_of

        return {
            name: Figure(panel.figure).update_layout(panel.heading(source_of(self.study)))
            for name, panel in panels_of(self, page, settings).items()
            if panel.figure
        }

    def tables(self, page: str, **settings: object) -> dict[str, pd.DataFrame]:
        """A page's tables by name, as they are shown."""
        from .views.pages import panels_of

        tables = {name: panel.table for name, panel in panels_of(self, page, settings).items()}
        return {name: pd.DataFrame(t[1:], columns=list(t[0])) for name, t in tables.items() if t}

    def report(self, path: Path | str) -> None:
        """Write one self-contained HTML file."""
        from .views.report import report_html

        write_atomically(Path(path), report_html(self).encode())

    def save(self, path: Path | str) -> None:
        save_fit(self, Path(path))


def load(fit: Path | str) -> Fit:
    """Open a fit file, or a bundled fit by name."""
    return _checked(load_fit(find_fit(fit)))


def fit(
    study: Path | str | Study,
    data: Data | None = None,
    *,
    out: Path | str | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    quick: bool = False,
    careful: bool = False,
    progress: Progress | None = None,
) -> Fit:
    """Fit a study file or a bundled study, and save it to `out` if given.

    `quick` leaves out the ladder's other rungs and the refits under other priors.
    `careful` samples for longer and in smaller steps from the start.
    """
    if out is not None:
        check_writable(Path(out))
    with _job(study, data, seed, jobs, scheduler, progress) as (trial, runner):
        from .fitting.arms_analysis import analyse_arms
        from .fitting.dose_analysis import analyse_doses

        runner = replace(runner, careful=careful)
        fitted = (
            analyse_doses(runner, trial) if trial.study.dose else analyse_arms(runner, trial, quick)
        )
        if out is not None:
            keeps_old = fitted.problems and Path(out).exists()
            save_fit(fitted, untrusted_path(Path(out)) if keeps_old else Path(out))
    return _checked(fitted)


def compare(
    study: Path | str | Study,
    data: Data | None = None,
    *,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The model ladder or the knot search, by LOO and WAIC."""
    with _job(study, data, seed, jobs, scheduler, progress) as (trial, runner):
        from .fitting.arms_analysis import climb_ladder
        from .fitting.comparison import points_of
        from .fitting.dose_analysis import search_knots

        if trial.study.dose:
            _, rungs = search_knots(runner, trial)
        else:
            _, rungs = climb_ladder(runner, trial, points_of(trial), quick=False)
    table = _ladder_table(rungs)
    table.attrs |= {"notes": trial.notes, "simulated": trial.study.simulated}
    return table


def pymc_model(study: Path | str | Study, data: Data | None = None, *, model: str | int) -> Any:
    """A plain PyMC model: a rung of the ladder by name, or a dose-response model by its knots."""
    require_fit_extra()
    from .fitting.clusters import find_clusters
    from .fitting.pymc_model import plain_model
    from .model.dose_model import dose_model
    from .model.ladder import ladder
    from .studies.catalogue import open_study

    trial = open_study(study, data)
    if trial.study.dose:
        if not isinstance(model, int):
            raise EffectLensError("For a dose-response study, `model` is the number of knots.")
        return plain_model(dose_model(trial, model), trial)
    rungs = ladder(trial, find_clusters(trial, DEFAULT_SEED) if model == "clusters" else None)
    if model not in rungs:
        raise EffectLensError(unknown("model", str(model), rungs))
    return plain_model(rungs[str(model)], trial)


def init(data: Data) -> str:
    """A commented study file, drafted from the columns."""
    from .study.drafting import draft_study

    return draft_study(read_table(data), None)[0]


def exposure(daily: Data, patients: Data | None = None, **columns: Any) -> pd.DataFrame:
    """Cumulative doses from a table of daily ones; docs/data.md lists the column keywords."""
    from .study.exposure import cumulative_exposure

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
    from .studies.catalogue import open_study

    trial = open_study(study, data)
    from .fitting.provenance import data_hash
    from .fitting.runner import running

    with running(data_hash(trial), seed, jobs, scheduler, progress) as runner:
        yield trial, runner
        runner.forget()


def untrusted_path(out: Path) -> Path:
    """Where a fit that failed its checks goes, so as not to replace the file at `out`."""
    return out.with_name(f"{out.stem}.untrusted{out.suffix}")


def _numbers(given: float | Sequence[float], what: str) -> list[float]:
    try:
        return [float(value) for value in np.ravel(given)]
    except (TypeError, ValueError):
        raise EffectLensError(f"Each {what} must be a number.") from None


def _checked(fitted: Fitted) -> Fit:
    if fitted.problems:
        message = f"This fit is not to be trusted. {'; '.join(fitted.problems)}."
        warnings.warn(message, UntrustedFit, stacklevel=3)
    return Fit.of(fitted)


def _ladder_table(rungs: Sequence[Rung]) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": rung.name, "extends": rung.extends}
        | {
            f"{name}_{key}": value
            for name, score in (("loo", rung.loo), ("waic", rung.waic))
            for key, value in score.model_dump().items()
        }
        | rung.model_dump(include={"max_pareto_k", "high_pareto_k", "refitted"})
        | {"trusted": not rung.diagnostics.problems}
        for rung in rungs
    )
