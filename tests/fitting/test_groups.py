"""Several trials or centres, against known values, simulated truth and plain PyMC."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import effectlens
from effectlens.examples.catalogue import open_study
from effectlens.fitting.kernels.native import NativeTarget
from effectlens.fitting.sampling import runner
from effectlens.fitting.sampling.pymc_model import plain_model
from effectlens.fitting.sampling.sampler import Effort, Watcher, sample
from effectlens.fitting.sampling.target import build_target, dimensions
from effectlens.model.group_terms import BASELINE_SPREAD
from effectlens.model.ladder import arms_model
from effectlens.views.pages import open_page
from tests.fitting.test_density import plain_point, slope
from tests.support.outcomes import DESIGNS, with_dependency
from tests.support.simulated_trials import trials_data, trials_study

Z = 1.96
PATIENTS = {"column": "y", "harmful": True}
AGE = {"age": {"kind": "linear"}}


def quick(study, data):
    return effectlens.fit(study, data, quick=True)


def result(fit, measure="OR", estimand="model", **asked):
    """A row for each treated arm, with 95% intervals."""
    table = fit.summary(interval=0.95, **asked)
    return table[(table["measure"] == measure) & (table["estimand"] == estimand)].set_index(
        "treated"
    )


def log_se(row):
    return np.log(row["upper"] / row["lower"]) / (2 * Z)


def assert_density_matches_plain_pymc(model, trial):
    target, plain = build_target(model, trial), plain_model(model, trial)
    plain_density, size = plain.compile_logp(mode="FAST_COMPILE"), dimensions(target)

    def flat(point):
        return np.concatenate(list(plain_point(model, target, point).values()))

    def expected(point):
        jacobian = np.array([slope(flat, point, each, 1e-4) for each in np.eye(size)])
        return plain_density(plain_point(model, target, point)) + np.linalg.slogdet(jacobian)[1]

    first, second, direction = np.random.default_rng(0).normal(0, 0.6, (3, size))
    log_density = NativeTarget(target).log_density
    density, gradient = log_density(first)
    change = log_density(second)[0] - density
    assert change == pytest.approx(expected(second) - expected(first), abs=1e-5)
    assert gradient @ direction == pytest.approx(slope(expected, first, direction, 1e-3), abs=1e-3)


def patients_in_trials(trials, each, seed=0):
    """Trials differ in their mean age, their baseline and their allocation."""
    rng, number = np.random.default_rng(seed), np.repeat(np.arange(trials), each)
    mean_age = np.linspace(45, 75, trials)[number]
    treated = rng.random(len(number)) < np.linspace(0.3, 0.7, trials)[number]
    return pd.DataFrame(
        {
            "trial": [f"T{n}" for n in number],
            "arm": np.where(treated, "drug", "placebo"),
            "treated": treated,
            "mean_age": mean_age,
            "age": (mean_age + rng.normal(0, 6, len(number))).round(),
            "baseline": np.linspace(-0.8, 0.8, trials)[number],
        }
    )


def with_events(people, effect):
    risk = expit(people["baseline"] + people["treated"] * effect)
    people = people.assign(y=np.random.default_rng(1).binomial(1, risk))
    return people.drop(columns=["treated", "baseline"])


@pytest.fixture(scope="module")
def real(shared):
    @cache
    def fitted(name):
        file, study = DESIGNS[name]
        return quick(study, shared(f"data/{file}"))

    return fitted


def test_beta_blockers_match_the_random_effects_analysis(real):
    found, tau = (result(real("blocker"), measure).iloc[0] for measure in ("OR", "tau"))
    se = np.log(0.879 / 0.693) / (2 * Z)
    assert np.log(found["median"]) == pytest.approx(np.log(0.781), abs=se / 2)
    assert log_se(found) == pytest.approx(se, rel=0.25)
    assert tau["median"] == pytest.approx(0.12, abs=0.05)


@pytest.mark.parametrize(
    ("name", "arm", "odds_ratio", "se"),
    [
        ("smoking", "Self-help", 1.48, 0.32),
        ("smoking", "Individual counselling", 1.99, 0.19),
        ("smoking", "Group counselling", 2.33, 0.36),
        ("psoriasis", "ETN", 15.1, 0.18),
        ("psoriasis", "IXE_Q4W", 77.0, 0.18),
        ("psoriasis", "IXE_Q2W", 169, 0.18),
        ("psoriasis", "UST", 31.3, 0.47),
    ],
)
def test_networks_match_their_known_values(real, name, arm, odds_ratio, se):
    found = result(real(name)).loc[arm]
    assert np.log(found["median"]) == pytest.approx(np.log(odds_ratio), abs=se)
    assert 0.75 * se < log_se(found) < 1.5 * se


def test_psoriasis_matches_the_classical_fit_whose_trials_share_their_effects(real, shared):
    file, study = DESIGNS["psoriasis"]
    groups = study.groups.model_copy(update={"between_trials": "none"})
    alike = result(quick(study.model_copy(update={"groups": groups}), shared(f"data/{file}")))
    default = result(real("psoriasis"))
    known = {
        "ETN": (15.1, 0.18),
        "IXE_Q4W": (77.0, 0.18),
        "IXE_Q2W": (169, 0.18),
        "UST": (31.3, 0.47),
    }
    for arm, (odds_ratio, se) in known.items():
        for found in (alike, default):
            assert np.log(found.loc[arm, "median"]) == pytest.approx(np.log(odds_ratio), abs=se)
        assert log_se(alike.loc[arm]) == pytest.approx(se, rel=0.25)
        assert log_se(default.loc[arm]) > log_se(alike.loc[arm])


def test_smoking_has_its_known_spread_and_no_inconsistency(real):
    fit = real("smoking")
    assert result(fit, "tau")["median"].between(0.66, 0.9).all()
    assert len(fit.summaries.splits) == 6 and not fit.warnings and not fit.problems


def test_hospitals_are_pooled_and_their_spread_is_the_known_one(shared):
    """From one short run, since a whole fit of 460 hospitals is slow."""
    file, study = DESIGNS["hospitals"]
    trial = open_study(study, with_dependency(pd.read_csv(shared(f"data/{file}"))))
    short = Effort(chains=2, draws=300, tune=150)
    posterior = sample(arms_model(trial), trial, 1, Watcher(cores=2), (short,))
    spread = posterior.pooled("sigma")[posterior.names["sigma"].index(BASELINE_SPREAD)]
    assert trial.study.has_centres and np.median(spread) == pytest.approx(0.69, abs=0.035)


def test_unequal_allocation_in_unlike_trials_makes_no_effect(shared):
    """Pooled, the drug would seem to double the risk."""
    study = trials_study(outcome={"column": "deaths", "total": "n", "harmful": True})
    fit = quick(study, shared("inputs/meaning/trials_without_doses.csv"))
    for estimand in ("model", "average"):
        assert result(fit, estimand=estimand)["median"].item() == pytest.approx(1, abs=0.05)


def test_changing_the_reference_changes_no_contrast(shared, monkeypatch):
    # The ends of a new trial's interval need more draws than usual to be compared this closely.
    longer = (Effort(draws=8000),)
    monkeypatch.setattr(
        runner,
        "_sample",
        lambda job, *rest, run=runner._sample: run(replace(job, attempts=longer), *rest),
    )
    study, data = DESIGNS["smoking"][1], shared("data/smoking.csv")
    treatment = study.treatment.model_copy(update={"reference": "Group counselling"})
    fit, other = quick(study, data), quick(study.model_copy(update={"treatment": treatment}), data)
    assert other.record.arms[0] == "Group counselling"
    for pair in [("Self-help", "No intervention"), ("Group counselling", "Individual counselling")]:
        first, second = (each.summary(compare=pair) for each in (fit, other))
        assert ((first["median"] - second["median"]).abs() < 0.12 * first["sd"]).all()
        widths = [each["upper"] - each["lower"] for each in (first, second)]
        np.testing.assert_allclose(*widths, rtol=0.12)


def log_odds_ratio_per_decade(fit):
    found = fit.predict([{"age": 50}, {"age": 70}], model="interaction").query("measure == 'OR'")
    return np.diff(np.log(found["median"])).item() / 2


def test_an_effect_that_follows_trials_mean_age_is_not_a_patients_own():
    people = patients_in_trials(8, 1000)
    data = with_events(people, -0.05 * (people["mean_age"] - 60))
    fit = quick(trials_study(outcome=PATIENTS, covariates=AGE), data)
    # Across trials the slope is -0.5 a decade.
    assert log_odds_ratio_per_decade(fit) == pytest.approx(0, abs=0.1)
    assert fit.record.default_model == "constant" and not fit.summaries.modifications[0].is_strong


def test_an_effect_that_follows_a_patients_own_age_is_found():
    people = patients_in_trials(8, 1000)
    own, trials = (people["age"] - people["mean_age"]) / 10, pd.get_dummies(people["trial"])
    data = with_events(people, -own)
    columns = np.column_stack([trials, own]).astype(float)
    design = np.hstack([columns, columns * people[["treated"]].to_numpy()])
    classical = np.zeros(design.shape[1])
    for _ in range(8):
        risk = expit(design @ classical)
        information = design.T * risk * (1 - risk) @ design
        classical += np.linalg.solve(information, (data["y"] - risk) @ design)
    fit = quick(trials_study(outcome=PATIENTS, covariates=AGE), data)
    assert log_odds_ratio_per_decade(fit) == pytest.approx(classical[-1], abs=0.04)
    assert fit.record.default_model == "interaction" and fit.summaries.modifications[0].is_strong
    assert "meta-regression" not in open_page(fit, "patient", {}).controls["patient.age"].label


def test_a_covariate_of_whole_trials_is_a_labelled_meta_regression():
    years = np.arange(1990, 2010)
    data = trials_data([{"placebo": 0, "drug": 0.08 * (year - 2000)} for year in years])
    data["year"] = np.repeat(years, 2)
    fit = quick(trials_study(covariates={"year": {"kind": "linear"}}), data)
    assert "meta-regression" in open_page(fit, "patient", {}).controls["patient.year"].label
    assert "meta-regression" in fit.tables("evidence")["modification"]["Covariate"].item()
    found = fit.predict([{"year": 1995}, {"year": 2005}], model="interaction")
    change = np.diff(np.log(found.query("measure == 'OR'")["median"])).item()
    assert change == pytest.approx(0.8, abs=0.25)


def test_with_no_spread_between_trials_the_answer_is_mantel_and_haenszels(shared):
    data, study = pd.read_csv(shared("data/blocker.csv")), DESIGNS["blocker"][1]
    groups = study.groups.model_copy(update={"between_trials": "none"})
    fit = quick(study.model_copy(update={"groups": groups}), data)
    control, treated = (
        each.set_index("trial") for _, each in data.groupby(data["arm"] != "Control")
    )
    above, below = (
        (a["deaths"] * (b["n"] - b["deaths"]) / (a["n"] + b["n"])).sum()
        for a, b in ((treated, control), (control, treated))
    )
    assert result(fit)["median"].item() == pytest.approx(above / below, abs=0.01)
    assert set(fit.summary()["estimand"]) == {"average", "model"}
    (stat,) = open_page(fit, "trials", {}).panels["answer"].stats
    assert stat.name == "The average trial"


def test_a_new_trial_is_less_certain_and_a_named_one_has_its_own_effect(real, command, tmp_path):
    fit, pair = real("smoking"), ("Individual counselling", "No intervention")
    average, new, third = (
        fit.predict({"id": 1}, compare=pair, trial=trial, interval=0.95)
        .set_index("measure")
        .loc["OR"]
        for trial in (None, "new", "3")
    )
    tau = result(fit, "tau", compare=pair)["mean"].item()
    assert log_se(new) == pytest.approx(np.hypot(log_se(average), tau), rel=0.1)
    assert third["median"] == pytest.approx(363 / 351 / (75 / 656), rel=0.1)

    fit.save(tmp_path / "fit.nc")
    (tmp_path / "one.csv").write_text("id\n1\n")
    asked = "predict", tmp_path / "fit.nc", tmp_path / "one.csv", "--compare", *pair
    status, _, said = command(*asked, "--trial", "new")
    assert status == 0 and "in a new trial" in said
    status, _, said = command(*asked, "--trial", "99")
    assert status != 0 and "99" in said


def test_a_saved_fit_gives_the_same_answers(real, tmp_path):
    fit = real("smoking")
    fit.save(tmp_path / "fit.nc")
    loaded = effectlens.load(tmp_path / "fit.nc")
    assert loaded.summaries == fit.summaries
    pd.testing.assert_frame_equal(loaded.summary(), fit.summary())
    for name, table in fit.tables("trials").items():
        pd.testing.assert_frame_equal(loaded.tables("trials")[name], table)


@pytest.mark.parametrize("intercepts", ["independent", "pooled"])
def test_the_density_with_interactions_matches_plain_pymc(intercepts):
    people = patients_in_trials(3, 50)
    people.loc[people.index[:100:3], "arm"] = "other"
    groups = {"column": "trial", "intercepts": intercepts}
    study = trials_study(outcome=PATIENTS, covariates=AGE, groups=groups)
    trial = open_study(study, with_events(people, -0.5))
    assert_density_matches_plain_pymc(arms_model(trial, interact=True), trial)


def median_tau(effects, errors, prior):
    """Of the normal random-effects model, by numerical integration."""
    taus = np.linspace(0, 3, 3000)
    weights = 1 / (errors**2 + taus[:, None] ** 2)
    mean = weights @ effects / weights.sum(axis=1)
    misfit = (weights * (effects - mean[:, None]) ** 2).sum(axis=1)
    density = np.sqrt(weights.prod(axis=1) / weights.sum(axis=1)) * np.exp(-misfit / 2)
    mass = np.cumsum(density * stats.t.pdf(taus, prior.df, 0, prior.scale))
    return taus[np.searchsorted(mass, mass[-1] / 2)]


def simulated_outcome(kind):
    """The data, the outcome, its measure, and the true effect."""
    people, rng = patients_in_trials(6, 300), np.random.default_rng(2)
    eta = people["baseline"] - 0.5 * people["treated"]
    data, outcome = people[["trial", "arm"]], PATIENTS | {"kind": kind}
    if kind == "time":
        days = 700 * rng.exponential(np.exp(-eta))
        data = data.assign(y=(days < 400).astype(int), days=np.ceil(days.clip(max=400)))
        return data, outcome | {"time": "days", "time_unit": "days", "event": 1}, "HR", np.exp(-0.5)
    if kind == "ordinal":
        return (
            data.assign(y=np.digitize(rng.logistic(eta), [-1, 0, 1])),
            outcome,
            "OR",
            np.exp(-0.5),
        )
    if kind == "count":
        counts = rng.poisson(rng.gamma(3, np.exp(eta) / 2))
        return data.assign(y=counts), outcome, "rate_ratio", np.exp(-0.5)
    data, outcome = data.assign(y=rng.normal(50 + 10 * eta, 12)), outcome | {"kind": "continuous"}
    if kind == "means":
        data = data.groupby(["trial", "arm"])["y"].agg(y="mean", se="sem").reset_index()
        outcome |= {"se": "se"}
    return data, outcome | {"unit": "mmHg"}, "MD", -5


@pytest.mark.parametrize("kind", ["means", "continuous", "time", "ordinal", "count"])
def test_every_family_recovers_its_simulated_effect(kind):
    data, outcome, measure, truth = simulated_outcome(kind)
    fit = quick(trials_study(outcome=outcome), data)
    found, tau = (result(fit, each).iloc[0] for each in (measure, "tau"))
    assert found["lower"] < truth < found["upper"] < (0 if measure == "MD" else 1)
    assert not fit.problems

    arms = {(each.group, each.arm): each.eta for each in fit.summaries.observed_arms}
    own = np.array([[arms[trial, arm] for arm in (1, 0)] for trial in range(6)])
    gaps, errors = own[:, 0, 0] - own[:, 1, 0], np.hypot(own[:, 0, 1], own[:, 1, 1])
    integrated = median_tau(gaps, errors, fit.study.priors.group_scale)
    assert tau["median"] == pytest.approx(fit.family.link_unit * integrated, rel=0.12)
    if measure == "MD":
        means = data.groupby(["trial", "arm"])["y"].mean().unstack()
        differences = means["drug"] - means["placebo"]
        np.testing.assert_allclose(fit.family.effect(gaps), differences, atol=0.01)
    else:
        assert 0.1 < np.mean(((gaps + 0.5) / errors) ** 2) < 2.5

    page = open_page(fit, "trials", {"interval": 95})
    shown = float(page.panels["answer"].stats[0].value.replace("−", "-"))
    assert shown == pytest.approx(found["median"], rel=0.02)
    assert f"Observed {fit.family.words.effect}" in fit.tables("trials")["by_trial"]
    axis = fit.figures("trials")["forest"].layout.xaxis
    assert axis.type == ("linear" if measure == "MD" else "log")


def _by_latitude(seed=0):
    """Simulated trials whose baseline rises, and whose log odds ratio falls, with the latitude."""
    rng, latitude = np.random.default_rng(seed), np.linspace(10, 55, 13).round()
    control = -4 + 0.05 * (latitude - 33)
    treated = control - 0.7 - 0.035 * (latitude - 33) + rng.normal(0, 0.1, 13)
    sizes = np.where(latitude < 15, 40_000, 4000)
    arms = [
        {"trial": range(13), "arm": arm, "latitude": latitude, "n": sizes}
        | {"events": rng.binomial(sizes, expit(eta))}
        for arm, eta in (("placebo", control), ("drug", treated))
    ]
    return pd.concat(map(pd.DataFrame, arms))


def test_a_covariate_of_whole_trials_moves_the_baseline_and_the_effect_as_the_trials_do():
    fit = effectlens.fit(trials_study(covariates={"latitude": {}}), _by_latitude(), quick=True)
    assert fit.record.default_model == "interaction"
    scores = fit.predict({"latitude": [15, 50]}).set_index(["measure", "row"])["median"]
    np.testing.assert_allclose(scores["risk_control"], expit([-4.9, -3.15]), rtol=0.2)
    np.testing.assert_allclose(scores["OR"], np.exp([-0.07, -1.295]), rtol=0.2)
    own = fit.predict({"latitude": [15, 50]}, trial="12").set_index(["measure", "row"])["median"]
    np.testing.assert_allclose(own["risk_control"], expit(-2.9), rtol=0.2)


def test_the_average_over_trials_is_as_unsure_as_their_mean_effect():
    found = effectlens.fit(trials_study(), _by_latitude()).summary().query("measure == 'OR'")
    widths = np.log(found["upper"] / found["lower"]).set_axis(found["estimand"])
    assert widths["average"] == pytest.approx(widths["model"], rel=0.1)


def test_an_outcome_that_only_describes_the_trials_is_refused():
    data = _by_latitude().drop(columns="events").rename(columns={"latitude": "events"})
    with pytest.raises(effectlens.EffectLensError, match="same in every arm of each trial"):
        effectlens.fit(trials_study(), data)
