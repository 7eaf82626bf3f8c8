"""A fit as Python sees it: its answers as DataFrames and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .defaults import DOSE_INTERVAL, PATIENT_INTERVAL
from .effects.contrasts import find_pair
from .effects.dose.checks import dose_misfits
from .effects.dose.landmarks import landmark_rows
from .effects.dose.response import curve_rows
from .effects.family_checks import family_warnings
from .effects.losses import loss_warnings, losses
from .effects.prior_conflicts import prior_warnings
from .effects.scoring import Scoring
from .effects.template import Needed, template
from .effects.trial_result import summary_rows
from .errors import EffectLensError
from .model.fit_file import save_fit
from .model.stored_fit import StoredFit
from .model.summaries import ComparedModel
from .outputs import FIT, REPORT, Output

if TYPE_CHECKING:
    import xarray as xr

    from .validated import Validated


type Data = Path | str | pd.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Fit(StoredFit):
    """A fitted study. `problems` lists any reason not to trust it."""

    sources: tuple[Path, ...] = ()
    """The files that it was fitted or loaded from, which its writers spare. They are not saved."""

    @classmethod
    def of(cls, fitted: StoredFit, sources: Sequence[Path] = ()) -> Self:
        parts = {field.name: getattr(fitted, field.name) for field in fields(StoredFit)}
        return cls(**parts, sources=tuple(path.absolute() for path in sources))

    @property
    def warnings(self) -> list[str]:
        """What may mislead: priors against the data, doses that a curve misses, lost outcomes."""
        lost = [] if self.study.dose else loss_warnings(self, find_pair(self))
        return [*prior_warnings(self), *dose_misfits(self), *family_warnings(self), *lost]

    def predict(
        self,
        patients: Data | Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        compare: tuple[str, str] | None = None,
        at: float | str | None = None,
        trial: str | None = None,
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
            at=at,
            trial=trial,
            weights=None if weights is None else _numbers(weights, "weight"),
        )
        scores = pd.concat(scoring, ignore_index=True)
        scores.attrs |= {
            "notes": [scoring.description, *scoring.notes],
            "simulated": self.study.simulated,
        }
        return scores

    def validate(
        self,
        patients: Data,
        *,
        compare: tuple[str, str] | None = None,
        at: float | str | None = None,
        model: str | None = None,
        trial: str | None = None,
        arm: str | None = None,
    ) -> "Validated":
        """Whether the fit holds for new patients whose outcomes are known.

        The result has a `verdict` in words; the DataFrames `overall`, `calibration`, `benefit` and
        `decision`; `figures()`; and `report(path)`, which writes one HTML page.

        Args:
            patients: A file or DataFrame with the study's covariates and outcome, coded as the
                trial's were, and the arm that each patient had if that is known.
            compare: The treated arm and the control. By default, the study's own comparison.
            at: The time, or the level of an ordinal outcome. By default, the study's own.
            model: The model to check. By default, the fit's own choice.
            trial: With [groups]: "average" (the default), "new", or a trial's or centre's name.
            arm: What everyone had, where the data does not say. By default, the control.

        Example:
            >>> print(effectlens.load("gusto").validate("our_patients.csv").verdict)
        """
        from .validated import validated

        return validated(self, patients, compare, at, model, trial, arm, self.sources)

    def summary(
        self,
        *,
        compare: tuple[str, str] | None = None,
        at: float | str | None = None,
        interval: float = PATIENT_INTERVAL,
    ) -> pd.DataFrame:
        """The trial's own result: a row for each pair of arms, `measure` and `estimand`.

        The estimand `average` is over the trial's patients. `model` is the one odds ratio, hazard
        ratio, mean difference or rate ratio of the model without interactions. With [groups] that is the
        average trial's, `new_trial` is a further trial's, and `tau` is its spread between trials.

        Args:
            compare: The treated arm and the control. By default, each arm against the reference.
            at: The time, or the level of an ordinal outcome. By default, the study's own.
            interval: The probability between `lower` and `upper`.

        Example:
            >>> effectlens.load("colon").summary(compare=("Lev+5FU", "Obs"), at=1826)
        """
        table = pd.DataFrame(summary_rows(self, compare, at, interval))
        said = f"Averages are under the {self.record.default_model} model.{self.endpoint(at).description}"
        if not self.averages:
            said += " This fit is too old to hold every average; fit it again for the rest."
        notes = [said, *losses(self), *(f"Warning: {each}" for each in self.warnings)]
        table.attrs |= {"notes": notes, "simulated": self.study.simulated}
        return table

    def template(self) -> pd.DataFrame:
        """What `predict` needs: a row for each `column`, with its `heading`, `unit` and `allowed`."""
        return pd.DataFrame(template(self), columns=list(Needed._fields))

    def curve(
        self,
        doses: float | Sequence[float],
        *,
        drug: str | None = None,
        interval: float = DOSE_INTERVAL,
    ) -> pd.DataFrame:
        """Risk differences and odds ratios against dose 0.

        With a `drug`, doses are that drug's own; with none, they are on the study's equivalent
        scale. The last column, `equivalent_dose`, is always on that scale.
        """
        return pd.DataFrame(curve_rows(self, _numbers(doses, "dose"), drug, interval))

    def landmarks(
        self, drug: str | None = None, *, interval: float = DOSE_INTERVAL
    ) -> pd.DataFrame:
        """What sums up one drug's curve, or every drug's: a row per subgroup and `measure`.

        - `ED50`, `ED95`: the first doses to give 50% and 95% of the largest log odds ratio within
          the data. NaN where the effect's direction is unclear, and `extrapolated` where the
          median lies below the lowest studied dose.
        - `peak`: the dose of that largest effect, only where the curve probably falls after it.
        - `tau`: the log odds ratio's standard deviation between trials, if they may differ. Where
          each trial has a whole curve, it is taken at the drug's most studied dose.

        Doses are a named drug's own, as in `curve`; `equivalent_dose` is the median's equivalent.
        """
        return pd.DataFrame(landmark_rows(self, drug, interval))

    def check(self) -> pd.DataFrame:
        """The worst R-hat and effective sample sizes of each sampler run."""
        return pd.DataFrame(
            {"model": name, **each.model_dump(), "trusted": not each.problems}
            for name, each in self.diagnostics.items()
        )

    def compare(self) -> pd.DataFrame:
        """The models that were compared while fitting."""
        return ladder_table(self.summaries.ladder)

    def to_arviz(self, model: str | None = None) -> "xr.DataTree":
        return self.posterior(model).to_arviz()

    def figures(self, page: str, **settings: object) -> dict[str, Any]:
        """A page's Plotly figures by name, with any of its controls set."""
        from plotly.graph_objects import Figure

        from .views.downloads import standing_alone
        from .views.pages import open_page

        opened = open_page(self, page, settings)
        return {
            name: Figure(standing_alone(panel, opened.question(name)))
            for name, panel in opened.panels.items()
            if panel.figure
        }

    def tables(self, page: str, **settings: object) -> dict[str, pd.DataFrame]:
        """A page's tables by name, as they are shown."""
        from .views.pages import panels_of

        tables = {name: panel.table for name, panel in panels_of(self, page, settings).items()}
        return {name: pd.DataFrame(t[1:], columns=list(t[0])) for name, t in tables.items() if t}

    def report(self, path: Path | str, *, force: bool = False) -> None:
        """Write one self-contained HTML file. Only `force` lets it replace anything but a report."""
        from .views.report import report_html

        output = Output(Path(path), REPORT, self.sources, force)
        output.check()
        output.write(report_html(self).encode())

    def save(self, path: Path | str, *, force: bool = False) -> None:
        """Write the fit file. Only `force` lets it replace anything but a fit."""
        # Saving a fit over the file that it was loaded from loses nothing.
        inputs = [x for x in self.sources if x.is_file() and not FIT.recognises(x)]
        save_fit(self, Output(Path(path), FIT, inputs, force))


def _numbers(given: float | Sequence[float], what: str) -> list[float]:
    try:
        return [float(value) for value in np.ravel(given)]
    except (TypeError, ValueError):
        raise EffectLensError(f"Each {what} must be a number.") from None


def ladder_table(rungs: Sequence[ComparedModel]) -> pd.DataFrame:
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
