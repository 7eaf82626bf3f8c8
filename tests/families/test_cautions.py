"""Where one number for a time to an event would mislead. The trials are simulated."""

import numpy as np
import pandas as pd
import pytest

import effectlens
from tests.support.simulated import arms_study

TREATED = np.arange(1200) % 2 == 1


def fitted(event, competing):
    days = np.minimum(np.minimum(event, competing), 1826)
    status = np.select([event == days, competing == days], ["relapse", "death"], "well")
    data = pd.DataFrame(
        {"arm": np.where(TREATED, "drug", "placebo"), "days": np.ceil(days), "status": status}
    )
    outcome = {
        "kind": "time",
        "column": "status",
        "event": "relapse",
        "harmful": True,
        "time": "days",
    }
    outcome |= {"time_unit": "days", "competing": ["death"]}
    return effectlens.fit(arms_study(outcome=outcome, covariates={}), data), data


def test_a_drug_that_prevents_relapse_by_killing_is_found_out():
    event, death = np.random.default_rng(0).exponential([[1500], [10_000]], (2, 1200))
    fit, data = fitted(event, death / np.where(TREATED, 7, 1))
    (warning,) = fit.warnings
    assert warning.startswith("With drug, more patients first have death")
    by_then = data["days"] <= fit.endpoint().at
    died = ((data["status"] == "death") & by_then).groupby(data["arm"]).mean()
    found = fit.summary().set_index("measure")["median"]
    assert found["competing_difference"] == pytest.approx(died["drug"] - died["placebo"], abs=0.02)


def test_curves_that_cross_are_named_and_those_that_do_not_are_not():
    event, death, early = np.random.default_rng(0).exponential([[1500], [20_000], [60]], (3, 1200))
    surgical = np.where(np.arange(1200) % 8 == 1, early, 5 * event)
    (warning,) = fitted(np.where(TREATED, surgical, event), death)[0].warnings
    assert warning.startswith("The effect changes sign with time")
    assert fitted(event * np.where(TREATED, 1.5, 1), death)[0].warnings == []
