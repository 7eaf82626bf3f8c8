"""Validating fits of the other kinds of outcome, of several trials and of factorial trials."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import effectlens
from effectlens import EffectLensError
from effectlens.families.incidence import cumulative_incidence, pseudo_values
from effectlens.study.response import Response
from effectlens.study.spec import Study

OUTCOMES = {
    "time": {"column": "status", "event": "ill", "competing": ["died"], "time": "days", "at": 300},
    "continuous": {"column": "score", "unit": "mm"},
    "ordinal": {"column": "grade", "levels": [0, 1, 2, 3], "at": 2},
    "count": {"column": "attacks", "time": "years", "at": 1},
}


def patients(count, seed, shift=0.0):
    """Simulated, with every kind of outcome. The sicker are censored sooner."""
    rng = np.random.default_rng(seed)
    marker, treated = rng.normal(size=count).round(3), rng.random(count) < 0.5
    eta, years = shift + 0.6 * marker - 0.5 * treated, rng.uniform(0.3, 2, count)
    scales = 500 * np.exp(-eta), np.full(count, 1200), 700 * np.exp(-0.3 * marker)
    times = np.ceil(rng.exponential(scales))
    return pd.DataFrame(
        {
            "arm": np.where(treated, "drug", "placebo"),
            "marker": marker,
            "status": np.array(["ill", "died", "well"])[times.argmin(axis=0)],
            "days": times.min(axis=0),
            "score": rng.normal(50 + 10 * eta, 8),
            "grade": np.searchsorted([-1, 0.3, 1.5], rng.logistic(eta)),
            "attacks": rng.poisson(years * np.exp(eta) * rng.gamma(2, 0.5, count)),
            "years": years,
        }
    )


def fitted(data, outcome, **others):
    content = {
        "simulated": True,
        "outcome": outcome | {"harmful": True},
        "treatment": {"column": "arm", "reference": "placebo"},
        "covariates": {"marker": {"kind": "linear"}},
    }
    return effectlens.fit(Study.model_validate(content | others), data, quick=True)


def incidence(data, at):
    """Aalen and Johansen's, a time at a time."""
    risk, free = 0.0, 1.0
    for day in np.unique(data.loc[data["days"] <= at, "days"]):
        ended, left = data.loc[data["days"] == day, "status"], (data["days"] >= day).sum()
        risk += free * (ended == "ill").sum() / left
        free *= 1 - (ended != "well").sum() / left
    return risk


CRUDE = {
    "time": lambda data: incidence(data, 300),
    "continuous": lambda data: data["score"].mean(),
    "ordinal": lambda data: (data["grade"] >= 2).mean(),
    "count": lambda data: data["attacks"].sum() / data["years"].sum(),
}
ORDERED = {
    "time": lambda x: (
        (x["status"] == "ill")[:, None]
        & (
            (x["days"][:, None] < x["days"])
            | (x["status"] == "died")
            | ((x["days"][:, None] == x["days"]) & (x["status"] == "well"))
        )
    ),
    "continuous": lambda x: x["score"][:, None] > x["score"],
    "ordinal": lambda x: x["grade"][:, None] > x["grade"],
    "count": lambda x: (x["attacks"] / x["years"])[:, None] > x["attacks"] / x["years"],
}


@pytest.mark.parametrize("kind", OUTCOMES)
def test_each_kind_of_outcome(kind):
    outcome = {"kind": kind, **OUTCOMES[kind]}
    columns = ["arm", "marker", *(outcome[key] for key in ("column", "time") if key in outcome)]
    fit = fitted(patients(1500, 0)[columns], outcome, models={"default": "constant"})
    sound = fit.validate(patients(3000, 1))
    assert sound.verdict.startswith("Yes.") and len(sound.figures()) >= 2
    shifted = fit.validate(patients(3000, 1, shift=0.5))
    assert not shifted.holds and "are too low" in shifted.verdict

    few = patients(450, 2)
    table, arms = fit.validate(few).overall.set_index("measure"), dict(list(few.groupby("arm")))
    benefit = CRUDE[kind](arms["placebo"]) - CRUDE[kind](arms["drug"])
    assert table.loc["benefit", "observed"] == pytest.approx(benefit)

    control = arms["placebo"]
    table = fit.validate(control).overall.set_index("measure")
    values = {name: control[name].to_numpy() for name in control}
    ahead = np.sign(values["marker"][:, None] - values["marker"]) / 2 + 0.5
    assert table.loc["level", "observed"] == pytest.approx(CRUDE[kind](control))
    assert table.loc["c_index", "observed"] == pytest.approx(ahead[ORDERED[kind](values)].mean())

    if kind == "continuous":
        assert "are too low" in fit.validate(few.assign(score=1000 * few["score"])).verdict
    if kind == "count":
        said = fit.validate(few.assign(years=365 * few["years"])).verdict
        assert "are too high" in said and "Check that 'years' is in the same unit" in said
    if kind == "time":
        early = fit.validate(control, at=100).overall["observed"][0]
        assert early == pytest.approx(incidence(control, 100))
        with pytest.raises(EffectLensError, match=r"followed long enough.*'days' is in days"):
            fit.validate(few.assign(days=few["days"] / 365))
        assert "Nobody has the competing" in fit.validate(few.query("status != 'died'")).warnings[0]


def test_pseudo_values_are_each_patients_pull_on_the_incidence():
    rng = np.random.default_rng(0)
    response = Response.of(rng.integers(0, 3, 40) * 1.0, time=rng.integers(1, 12, 40) * 1.0)

    def risk(weights):
        return cumulative_incidence(response.weighted(weights), np.array([7.0]))[0][0]

    pulls = [(risk(1 + 1e-6 * own) - risk(np.ones(40))) / 1e-6 for own in np.eye(40)]
    expected = risk(np.ones(40)) + 40 * np.array(pulls)
    np.testing.assert_allclose(pseudo_values(response, 7.0), expected, atol=1e-5)


def test_trials_with_their_own_allocations_are_not_mixed():
    """Pooled crudely, the new trials' counts would show the drug to harm."""
    columns = ["trial", "arm", "n", "died"]
    old = [
        (f"T{n}", arm, 500, died + 5 * n)
        for n in range(5)
        for arm, died in (("placebo", 150), ("drug", 100))
    ]
    fit = fitted(
        pd.DataFrame(old, columns=columns),
        {"column": "died", "total": "n"},
        covariates={},
        groups={"column": "trial"},
    )
    new = [
        ("A", "placebo", 900, 135),
        ("A", "drug", 100, 5),
        ("B", "placebo", 100, 50),
        ("B", "drug", 900, 360),
    ]
    data = pd.DataFrame(new, columns=columns)
    table = fit.validate(data, trial="new").overall.set_index("measure")
    assert table.loc["level", ["patients", "observed"]].tolist() == [2000, pytest.approx(0.275)]
    assert table.loc["benefit", "observed"] == pytest.approx(0.1)
    first, last = (fit.validate(data, trial=x).overall["expected"][0] for x in ("T0", "T4"))
    assert last - first == pytest.approx(0.04, abs=0.015)


def test_in_a_factorial_trial_each_patient_keeps_their_other_treatment():
    def trial(count, seed):
        rng = np.random.default_rng(seed)
        first, second = rng.random((2, count)) < 0.5
        died = rng.random(count) < expit(-0.5 - 0.6 * first - second)
        return pd.DataFrame({"a": np.where(first, "yes", "no"), "b": 1 * second, "died": 1 * died})

    fit = fitted(
        trial(3000, 0), {"column": "died"}, covariates={}, treatment={"columns": ["a", "b"]}
    )
    data = trial(3000, 1)
    for some in (data, data.query("b == 1"), data.drop(columns="b")):
        found, risks = fit.validate(some), some.groupby("a")["died"].mean()
        benefit = found.overall.set_index("measure").loc["benefit"]
        scores = fit.predict(some.head(200)).query("measure == 'ARR'")["mean"]
        assert benefit["observed"] == pytest.approx(risks["no"] - risks["yes"])
        assert benefit["expected"] == pytest.approx(scores.mean(), abs=0.005)
        assert found.holds
