"""A validation as Python sees it: a verdict, DataFrames and figures."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from .effects.contrasts import find_pair
from .effects.trials import find_trial, trial_phrase
from .effects.validation.findings import Part
from .effects.validation.predictions import Predicting
from .effects.validation.validating import validate
from .model.stored_fit import StoredFit
from .outputs import VALIDATION, Output
from .views.comparison import Comparison
from .views.downloads import standing_alone
from .views.validation.page import ValidationPage

_NUMBERS = ("threshold", "expected", "sound_lower", "sound_upper")


@dataclass(frozen=True, repr=False)
class Validated:
    """How a fit did on new patients. Every number is about five or more of them.

    In each table `observed` has the 95% interval `lower` to `upper`, and `expected` is what the fit
    predicts. Risks are shares of 1, and a benefit above 0 favours the treated arm.
    """

    page: ValidationPage
    sources: tuple[Path, ...] = ()
    """The files that it was made from, which `report` spares."""

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *(f"Warning: {each}" for each in self.warnings)])

    @property
    def verdict(self) -> str:
        return " ".join([self.page.verdict.lead, *self.page.verdict.reasons])

    @property
    def holds(self) -> bool:
        """Whether no check fails. Few patients may pass for lack of evidence, as `verdict` says."""
        return self.page.verdict.holds

    @property
    def warnings(self) -> list[str]:
        return list(self.page.question.warnings)

    @property
    def notes(self) -> list[str]:
        described = self.page.description + self.page.comparison.endpoint.description
        return [described, *self.page.notes]

    @property
    def table(self) -> pd.DataFrame:
        """The four tables below in one, told apart by `part`."""
        table = pd.DataFrame(map(asdict, self.page.findings))
        table = table.astype(
            {"band": "Int64", "result": "str"} | dict.fromkeys(_NUMBERS, "float64")
        )
        table.attrs |= {"notes": self.notes, "simulated": self.page.comparison.fit.study.simulated}
        return table

    @property
    def overall(self) -> pd.DataFrame:
        """A row for each `measure`. Checks have a `result`, and the range that a sound fit gives.

        The measures are `level` (the risk, mean or rate), `ratio` (observed over expected),
        `intercept`, `slope`, `bend`, `c_index`, `benefit` and `benefit_slope`, where each applies.
        """
        return self._part("overall", "measure", "expected", "sound_lower", "sound_upper", "result")

    @property
    def calibration(self) -> pd.DataFrame:
        """A row for each `band` of predicted risk, mean or rate."""
        return self._part("calibration", "band", "expected")

    @property
    def benefit(self) -> pd.DataFrame:
        """A row for each quarter of predicted benefit. Empty unless the patients were randomised."""
        return self._part("benefit", "band", "expected")

    @property
    def decision(self) -> pd.DataFrame:
        """At each `threshold`, the net benefit of each policy, and the `patients` whom it treats."""
        return self._part("decision", "measure", "threshold")

    def _part(self, part: Part, *own: str) -> pd.DataFrame:
        table, kept = self.table, {*own, "patients", "observed", "lower", "upper"}
        return table.loc[table["part"] == part, [x for x in table if x in kept]].reset_index(
            drop=True
        )

    def figures(self) -> dict[str, Any]:
        """The Plotly figures `calibration` and, where there are any, `benefit` and `decision`."""
        from plotly.graph_objects import Figure

        return {
            name: Figure(standing_alone(panel, self.page.question))
            for name, panel in self.page.panels().items()
            if panel.figure
        }

    def report(self, path: Path | str, *, force: bool = False) -> None:
        """Write one self-contained HTML page. Only `force` lets it replace anything but a validation."""
        output = Output(Path(path), VALIDATION, self.sources, force)
        output.check()
        output.write(self.page.html().encode())


def validated(
    fit: StoredFit,
    patients: Path | str | pd.DataFrame,
    compare: tuple[str, str] | None,
    at: float | str | None,
    model: str | None,
    trial: str | None,
    arm: str | None,
    sources: Sequence[Path],
) -> Validated:
    """As `Fit.validate`."""
    comparison, where = Comparison(fit, find_pair(fit, compare), at), find_trial(fit, trial)
    predicting = Predicting(fit.posterior(model), comparison.endpoint, where)
    found = validate(fit, patients, comparison.pair, predicting, arm)
    model = model or fit.record.default_model
    page = ValidationPage(comparison, model, trial_phrase(fit, where), *found)
    given = [] if isinstance(patients, pd.DataFrame) else [Path(patients).absolute()]
    return Validated(page, (*sources, *given))
