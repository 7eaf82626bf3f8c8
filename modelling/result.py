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
from .effects.network import network_warnings
from .effects.prior_conflicts import prior_warnings
from .effects.scoring import Scoring
from .effects.template import Needed, template
from .effects.trial_result import summary_rows
from .errors import EffectLensError
from .extras import require_fit_extra
from .model.fit_file import save_fit
from .model.stored_fit import StoredFit
from .model.summaries import ComparedModel
from .outputs import FIT, REPORT, Output
from .python_values import as_python
from .study.spec import as_label
from .study.study_file import GivenStudy

if TYPE_CHECKING:
    import xarray as xr

    from .validated import Validated


type Data = Path | str | pd.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Fit(StoredFit):
    """A fitted study, from `effectlens.fit` or `effectlens.load`.

    A notebook shows its primary result. `problems` lists any reason not to trust it, and `warnings`
    what may mislead.

    Example:
        >>> fit = effectlens.load("gusto")
        >>> fit.problems
        []
    """

    sources: tuple[Path, ...] = ()
    """The files that it was fitted or loaded from, which its writers spare. They are not saved."""

    @classmethod
    def of(cls, fitted: StoredFit, sources: Sequence[Path] = ()) -> Self:
        """What a fit file holds, `fitted`, with these methods; `sources` are the files to spare."""
        parts = {field.name: getattr(fitted, field.name) for field in fields(StoredFit)}
        return cls(**parts, sources=tuple(path.absolute() for path in sources))

    def __repr__(self) -> str:
        from .views.report.notebook import one_line

        return one_line(self)

    def _repr_html_(self) -> str:
        from .views.report.notebook import notebook_html

        return notebook_html(self)

    @property
    def warnings(self) -> list[str]:
        """What may mislead: priors against the data, a poor fit, trials that disagree, lost outcomes."""
        lost = [] if self.study.dose else loss_warnings(self, find_pair(self))
        return [
            *prior_warnings(self),
            *dose_misfits(self),
            *family_warnings(self),
            *network_warnings(self),
            *lost,
        ]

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
        """What each patient may expect under two arms, and the contrasts between them.

        Args:
            patients: A file or DataFrame with a row for each patient, or a dictionary of one
                patient's covariates, or a list of them. `template` says what is needed.
            compare: The treated arm and the control. By default, the study's own comparison.
            at: The time, or the level of an ordinal outcome. By default, the study's own.
            trial: With [groups]: "average" (the default), "new", or a trial or centre by name.
            prob: One or more questions, such as "ARR > 0.01". Each adds a row for each patient.
            model: A model's name, such as "constant" or "interaction". By default, the fit's own.
            interval: The probability between `lower` and `upper`.
            keep: Columns of `patients` to copy to the result, such as an id.
            control_risk: The patients' own risk, mean or rate under the control, in place of the
                model's. The model's effect is applied to it.
            weights: How much each further outcome counts beside the main one, from 0 to 1.

        Returns:
            A row for each patient (`row`) and `measure`, with its `mean`, `median`, `sd`, `lower`
            and `upper`. Risks are from 0 to 1. `attrs["notes"]` says what was assumed.

        Example:
            >>> fit = effectlens.load("gusto")
            >>> fit.predict(fit.study.patients["Mock patient 4"], prob="ARR > 0.01")
        """
        if isinstance(patients, Mapping) and not any(map(np.ndim, patients.values())):
            patients = [patients]
        scoring = Scoring(
            self,
            patients if isinstance(patients, Path | str | pd.DataFrame) else pd.DataFrame(patients),
            compare=compare,
            prob=[prob] if isinstance(prob, str) else prob or (),
            model=model,
            interval=interval,
            keep=[keep] if isinstance(keep, str) else keep,
            control_risk=control_risk,
            at=at,
            trial=None if trial is None else str(as_label(as_python(trial))),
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

        Args:
            patients: A file or DataFrame with the study's covariates and outcome, coded as the
                trial's were, and the arm that each patient had if that is known.
            compare: The treated arm and the control. By default, the study's own comparison.
            at: The time, or the level of an ordinal outcome. By default, the study's own.
            model: The model to check. By default, the fit's own choice.
            trial: With [groups]: "average" (the default), "new", or a trial's or centre's name.
            arm: What everyone had, where the data does not say. By default, the control.

        Returns:
            A `verdict` in words; the DataFrames `overall`, `calibration`, `benefit` and
            `decision`; `figures()`; and `report(path)`, which writes one HTML page.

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

        Returns:
            The columns `treated`, `control`, `measure`, `mean`, `median`, `sd`, `lower`, `upper` and
            `estimand`. `attrs["notes"]` has any warnings.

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
        """What `predict` needs to know of each patient.

        Returns:
            A row for each `column`, with its `heading`, `unit` and `allowed` values.

        Example:
            >>> effectlens.load("gusto").template()
        """
        return pd.DataFrame(template(self), columns=list(Needed._fields))

    def curve(
        self,
        doses: float | Sequence[float],
        *,
        drug: str | None = None,
        at: float | str | None = None,
        interval: float = DOSE_INTERVAL,
    ) -> pd.DataFrame:
        """Each dose against dose 0: a row for each drug, dose, subgroup and `measure`.

        The first measure is averaged over the sample: `risk_difference`, `rate_difference` or `MD`.
        The second is the mean curve's `OR`, `HR` or `rate_ratio`, which is for all times or levels
        together. A continuous outcome has only `MD`.

        Args:
            doses: A named drug's own or, with no `drug`, on the study's equivalent scale. The last
                column, `equivalent_dose`, is always on that scale.
            drug: One drug. By default, all.
            at: The time, or the level of an ordinal outcome. By default, the study's own.
            interval: The probability between `lower` and `upper`.

        Returns:
            Each measure's `mean`, `median`, `sd`, `lower` and `upper`, and whether the dose is
            `extrapolated`.

        Example:
            >>> effectlens.load("aripiprazole").curve([5, 10, 20])
        """
        table = pd.DataFrame(curve_rows(self, _numbers(doses, "dose"), drug, interval, at))
        said = self.endpoint(at).description.strip()
        table.attrs |= {"notes": [said] if said else [], "simulated": self.study.simulated}
        return table

    def landmarks(
        self, drug: str | None = None, *, interval: float = DOSE_INTERVAL
    ) -> pd.DataFrame:
        """What sums up one drug's curve, or every drug's: a row per subgroup and `measure`.

        - `ED50`, `ED95`: the first doses to give 50% and 95% of the largest effect (a log ratio, or
          a mean difference) within the data. NaN where the effect's direction is unclear, and `extrapolated` where the
          median lies below the lowest studied dose.
        - `peak`: the dose of that largest effect, only where the curve probably falls after it.
        - `tau`: that effect's standard deviation between trials, if they may differ. Where
          each trial has a whole curve, it is taken at the drug's most studied dose.

        Doses are a named drug's own, as in `curve`; `equivalent_dose` is the median's equivalent.

        Args:
            drug: One drug. By default, every curve, with doses on the study's equivalent scale.
            interval: The probability between `lower` and `upper`.

        Returns:
            A row for each drug, subgroup and `measure`, with its median and interval.

        Example:
            >>> effectlens.load("ssri").landmarks("sertraline")
        """
        return pd.DataFrame(landmark_rows(self, drug, interval))

    def check(self) -> pd.DataFrame:
        """Whether the sampler converged.

        Returns:
            A row for each sampler run, with its worst R-hat and effective sample sizes, its
            divergences, and whether it is `trusted`.

        Example:
            >>> effectlens.load("gusto").check()
        """
        return pd.DataFrame(
            {"model": name, **each.model_dump(), "trusted": not each.problems}
            for name, each in self.diagnostics.items()
        )

    def compare(self) -> pd.DataFrame:
        """The models that were compared while fitting.

        Returns:
            A row for each `model`, with its LOO and WAIC scores (higher is better), and its gain
            over the model that it `extends`.

        Example:
            >>> effectlens.load("gusto").compare()[["model", "loo_gain", "loo_gain_se"]]
        """
        return ladder_table(self.summaries.ladder)

    def to_arviz(
        self,
        model: str | None = None,
        *,
        data: Data | None = None,
        study: GivenStudy | None = None,
    ) -> "xr.DataTree":
        """One model's draws, for ArviZ.

        Args:
            model: By default, the one that the pages use.
            data: The data that was fitted. With it, the group `log_likelihood` holds `outcome`,
                for each patient or each arm of a table, in an order that is not the file's.
                A competing event's part is `competing`; then give ArviZ `var_name="outcome"`.
            study: The study file. It is needed where the fit withholds something that reading the
                data takes, such as the name of a rare level.

        Returns:
            An `xarray.DataTree` with the groups `posterior` and `sample_stats`.

        Example:
            >>> arviz.loo(fit.to_arviz(data="trial.csv"))
        """
        tree = self.posterior(model).to_arviz()
        if data is not None:
            require_fit_extra()
            from .examples.catalogue import open_study
            from .fitting.comparing.log_likelihood import log_likelihood_group

            trial = open_study(study or self.study, data)
            tree["log_likelihood"] = log_likelihood_group(self.record, self.posterior(model), trial)
        return tree

    def figures(self, page: str, **settings: object) -> dict[str, Any]:
        """A page's figures, each headed by the question that it answers.

        Args:
            page: "patient" or "population" with arms, "dose" with doses, "trials" with [groups], or
                "evidence".
            settings: Any of the page's controls, and covariates by name. They take the page's own
                units, so `interval=95` is 95%. docs/usage.md lists them.

        Returns:
            Plotly figures, by name.

        Example:
            >>> effectlens.load("gusto").figures("patient", age=70)["ARR"]
        """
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
        """A page's tables, with numbers in columns of their own.

        Args:
            page: "patient" or "population" with arms, "dose" with doses, "trials" with [groups], or
                "evidence".
            settings: Any of the page's controls, and covariates by name. They take the page's own
                units, so `interval=95` is 95%. docs/usage.md lists them.

        Returns:
            DataFrames, by name, in the page's units and to its digits. A column "X" that shows
            "1.2 (0.8 to 1.6)" becomes "X", "X, lower" and "X, upper"; one that shows "15 (4.8%)"
            gains "X, in brackets". Words such as "hidden" or "under" go in "X, note".

        Example:
            >>> effectlens.load("gusto").tables("population")["quarters"]
        """
        from .views.pages import panels_of

        panels = panels_of(self, page, settings)
        return {name: _frame(panel.table) for name, panel in panels.items() if panel.table}

    def report(self, path: Path | str, *, force: bool = False) -> None:
        """Write the results as a paper gives them, in one HTML file that needs no network.

        Args:
            path: The file to write.
            force: Lets it replace a file that is not a report, unless that is an input or read-only.

        Example:
            >>> effectlens.load("gusto").report("gusto.html")
        """
        from .views.report import report_html

        output = Output(Path(path), REPORT, self.sources, force)
        output.check()
        output.write(report_html(self).encode())

    def save(self, path: Path | str, *, force: bool = False) -> None:
        """Write the fit file, which holds all that the pages need and no patient's row.

        Args:
            path: The file to write.
            force: Lets it replace a file that is not a fit, unless that is an input or read-only.

        Example:
            >>> effectlens.load("gusto").save("copy.nc")
        """
        # Saving a fit over the file that it was loaded from loses nothing.
        inputs = [x for x in self.sources if x.is_file() and not FIT.recognises(x)]
        save_fit(self, Output(Path(path), FIT, inputs, force))


def _frame(table: Sequence[Sequence[str]]) -> pd.DataFrame:
    from .views.table_numbers import split_columns

    columns = [
        pd.Series([float(x or "nan") for x in cells] if is_numeric else cells, name=heading)
        for heading, cells, is_numeric in split_columns(table)
    ]
    return pd.concat(columns, axis=1)


def _numbers(given: float | Sequence[float], what: str) -> list[float]:
    try:
        return [float(value) for value in np.ravel(given)]
    except TypeError, ValueError:
        raise EffectLensError(f"Each {what} must be a number.") from None


def ladder_table(ladder_steps: Sequence[ComparedModel]) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": ladder_step.name, "extends": ladder_step.extends}
        | {
            f"{name}_{key}": value
            for name, score in (("loo", ladder_step.loo), ("waic", ladder_step.waic))
            for key, value in score.model_dump().items()
        }
        | ladder_step.model_dump(include={"max_pareto_k", "high_pareto_k", "refitted"})
        | {"trusted": not ladder_step.diagnostics.problems}
        for ladder_step in ladder_steps
    )
