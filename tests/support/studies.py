"""The studies that the benchmarks use, and where their data is."""

import os
from pathlib import Path

from effectlens.examples.catalogue import open_study
from effectlens.model.dose_model import dose_model
from effectlens.model.ladder import CONSTANT, INTERACTION, main_models
from effectlens.model.terms import Model
from effectlens.study.spec import Study
from effectlens.study.trial import Trial

from .outcomes import COLON_COVARIATES, IST_COVARIATES, TRIALS
from .simulated_trials import network_designs, trials_data, trials_study

DATA = Path(os.environ.get("EFFECTLENS_TEST_DATA", Path(__file__).parents[3] / "shared")) / "data"
FILES = {
    "gusto": "gusto.csv",
    "antipsychotics": "simulated_antipsychotics.csv",
    "ist": "ist.csv",
    "ssri": "ssri.csv",
}
OTHER_OUTCOMES = {
    "ist deaths": IST_COVARIATES,
    "ist levels": IST_COVARIATES,
    "colon": COLON_COVARIATES,
    "cd4": {name: {"kind": "smooth"} for name in ("cd40", "age")} | {"symptom": {}, "str2": {}},
    "strep": {"gender": {}, "baseline_condition": {}},
    "cgd": {"age": {}},
}
"""The covariates with which the trials in `outcomes.py` are timed."""

NETWORK = "network"
"""Simulated: 200 trials of 20 arms."""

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
    if name == NETWORK:
        trial = open_study(trials_study(), trials_data(network_designs(200, 20), 0.2))
        return main_models(trial)[CONSTANT], trial
    if name in OTHER_OUTCOMES:
        file, plain = TRIALS[name]
        adjusted = plain.model_dump(exclude_unset=True) | {"covariates": OTHER_OUTCOMES[name]}
        trial = open_study(Study.model_validate(adjusted), DATA / file)
    else:
        trial = open_study(name, DATA / FILES[name])
    if dose := trial.study.dose:
        return dose_model(trial, None if dose.is_smooth else int(dose.knots)), trial
    return main_models(trial)[INTERACTION], trial
