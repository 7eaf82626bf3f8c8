"""Covariates that were measured after randomisation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.checks.baseline import decides_outcome, differs_by_arm
from effectlens.study.checks.chance import Tally, concordance, exact_tail, midranks
from effectlens.study.spec import Study


def study(arm, outcome, event, covariates):
    outcome = {"column": outcome, "event": event, "harmful": True, "kind": "binary"}
    return Study.model_validate(
        {"outcome": outcome, "treatment": {"column": arm}, "covariates": covariates}
    )


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4), st.sampled_from([1, 15]))
def test_exact_tails_agree_with_scipy(cells, odds_ratio):
    a, b, c, _ = cells
    margins = np.array([[a + c], [a + b], [sum(cells)]], float)
    expected = stats.nchypergeom_fisher(sum(cells), a + c, a + b, odds_ratio).sf(a - 1)
    found = exact_tail(a, *margins, odds_ratio=odds_ratio, upper=True)
    assert found == pytest.approx(expected, abs=1e-9)


@given(st.integers(0, 1000))
def test_rank_statistics_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    values, arm, patients = rng.poisson(3, 40) * 1.0, np.arange(40) % 2, rng.integers(1, 4, 40)
    first, second = (np.repeat(values, patients * (arm == each)) for each in (1, 0))
    expected = stats.mannwhitneyu(first, second, use_continuity=False, method="asymptotic")
    z = Tally(arm, 0 * arm, patients).z(midranks(values, patients))
    assert 2 * stats.norm.sf(np.abs(z)) == pytest.approx([expected.pvalue] * 2)
    area = concordance(values, patients * arm, patients * (1 - arm))
    assert area == pytest.approx(expected.statistic / len(first) / len(second))


def test_arms_are_compared_within_trials_and_in_what_is_missing():
    rng = np.random.default_rng(0)
    trial = np.arange(1000) % 2
    arm, noise = (rng.random(1000) < 0.2 + 0.6 * trial).astype(int), rng.normal(size=1000)
    for values, is_numeric in ((noise + trial, True), ((noise + trial > 0.5) * 1.0, False)):
        assert differs_by_arm(values, arm, is_numeric=is_numeric)
        assert not differs_by_arm(values, arm, is_numeric=is_numeric, strata=trial)
    lost = np.where(rng.random(1000) < 0.15 * arm, np.nan, noise)
    assert differs_by_arm(lost, arm, is_numeric=True, strata=trial)


def test_parts_of_the_outcome_decide_it_and_strong_predictors_do_not():
    rng = np.random.default_rng(0)
    severity = rng.normal(size=400)
    died = (rng.logistic(size=400) < 2 * severity - 1.5) * 1.0
    assert not decides_outcome(severity, died, is_numeric=True)
    assert not decides_outcome(np.arange(400.0) // 2, died, is_numeric=False)
    assert decides_outcome(1 - died[:60], died[:60], is_numeric=False)
    assert decides_outcome(died * rng.integers(2, size=400), died, is_numeric=False)
    assert decides_outcome(np.where(died, np.nan, severity), died, is_numeric=True)
    assert decides_outcome(np.where(died, rng.uniform(0, 30, 400), 30), died, is_numeric=True)


STREP = "as-saved/strep_tb.rda", "arm", "improved", True


@pytest.mark.parametrize(
    ("roles", "earlier", "later"),
    [
        (("actg175.csv", "arm", "cens", 1), "age wtkg karnof cd40 cd80", "cd420"),
        (("colon.csv", "rx", "died", 1), "age nodes extent differ", "first_event"),
        (("ist_outcomes.csv", "RXASP", "DIED", 1), "AGE RCONSC STYPE RDELAY heparin", "TD"),
        (("ist.csv", "RXASP", "dead_or_dependent", 1), "RCONSC RATRIAL COUNTRY", "ID14"),
        (("gusto.rda", "tx", "day30", 1), "Killip age weight sysbp pulse", "tpa"),
        (STREP, "baseline_condition baseline_esr", "strep_resistance radiologic_6m rad_num"),
    ],
)
def test_real_trials_stop_at_later_measurements_only(shared, roles, earlier, later):
    path, covariates = shared(f"data/{roles[0]}"), {name: {} for name in earlier.split()}
    with pytest.raises(EffectLensError, match="`baseline = true`") as refusal:
        open_study(study(*roles[1:], covariates | {name: {} for name in later.split()}), path)
    assert [line.split("'")[1] for line in str(refusal.value).splitlines()[1:]] == later.split()
    vouched = {name: {"baseline": True} for name in later.split()}
    open_study(study(*roles[1:], covariates | vouched), path)


def test_a_vouched_for_category_sets_the_strata(shared):
    frame = pd.read_csv(shared("data/simulated_psoriasis.csv")).rename(columns={"trial": "region"})
    covariates = {name: {} for name in ("age", "male", "weight", "bsa", "prevsys")}
    open_study(study("arm", "pasi75", 1, covariates | {"region": {"baseline": True}}), frame)


@pytest.mark.parametrize(
    ("name", "file"),
    [("gusto", "gusto.rda"), ("ist", "ist.csv"), ("ssri", "ssri.csv"), ("antipsychotics", None)],
)
def test_bundled_studies_pass(shared, name, file):
    open_study(name, file and shared(f"data/{file}"))
