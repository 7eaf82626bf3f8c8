"""The studies that the benchmarks use, and where their data is."""

import os
from pathlib import Path

from effectlens.examples.catalogue import open_study
from effectlens.model.dose_model import dose_model
from effectlens.model.ladder import INTERACTION, main_models
from effectlens.model.terms import Model
from effectlens.study.spec import Study
from effectlens.study.trial import Trial

DATA = Path(os.environ.get("EFFECTLENS_TEST_DATA", Path(__file__).parents[2] / "shared")) / "data"
FILES = {
    "gusto": "gusto.csv",
    "antipsychotics": "simulated_antipsychotics.csv",
    "ist": "ist.csv",
    "ssri": "ssri.csv",
}


INDO = Study.model_validate(
    {
        "outcome": {"column": "outcome", "event": "1_yes", "harmful": True},
        "treatment": {"column": "rx", "reference": "0_placebo"},
        "covariates": {name: {} for name in ("age", "risk", "gender", "sod", "pep")},
    }
)
"""The small trial: 602 patients, in indo_rct.csv."""


def benchmark_model(name: str) -> tuple[Model, Trial]:
    """The interaction model, or the dose-response model that the study file names."""
    trial = open_study(name, DATA / FILES[name])
    if dose := trial.study.dose:
        return dose_model(trial, None if dose.is_smooth else int(dose.knots)), trial
    return main_models(trial)[INTERACTION], trial
