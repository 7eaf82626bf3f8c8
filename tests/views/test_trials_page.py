"""The Trials page's numbers, against closed forms and simulated truth."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

import effectlens
from effectlens.effects.network import rank_chances, split_evidence
from effectlens.model.summaries import Measured, ObservedArm
from effectlens.study.study_file import study_to_toml
from effectlens.views.downloads import as_csv
from effectlens.views.pages import open_page, pages_of, panels_of
from tests.support.simulated import dose_data, dose_study
from tests.support.simulated_trials import trials_data, trials_study
from tests.test_tutorials import follow

TRUTH = {"placebo": 0.0, "alpha": -0.5, "beta": -1.0}
DISAGREE = "Direct and indirect evidence disagree"


def triangle(gap):
    """Six trials of each pair. In those of the two drugs, beta is worse than it should be by `gap`."""
    designs = [{arm: TRUTH[arm] for arm in pair} for pair in combinations(TRUTH, 2)]
    designs[-1]["beta"] += gap
    return trials_data(designs * 6, tau=0.1, sizes=(200, 400))


def numbers(table, row, column):
    return [table.loc[row, column + part] for part in ("", ", lower", ", upper")]


@pytest.fixture(scope="module")
def network():
    """With a trial that has no events in one arm, one with none at all, and one cut off."""
    further = pd.DataFrame(
        [
            ("<b>Zero</b>", "placebo", 20, 4),
            ("<b>Zero</b>", "alpha", 20, 0),
            ("Empty", "placebo", 10, 0),
            ("Empty", "alpha", 10, 0),
            ("Apart", "gamma", 50, 10),
            ("Apart", "delta", 50, 20),
        ],
        columns=["trial", "arm", "n", "events"],
    )
    return effectlens.fit(trials_study(), pd.concat([triangle(0), further]), quick=True)


def test_only_a_fit_with_several_groups_has_the_page(network, small_fit):
    assert list(pages_of(network)) == ["patient", "population", "trials", "evidence"]
    assert "trials" not in pages_of(small_fit)


def test_observed_odds_ratios_are_woolfs(network):
    table = network.tables("trials", treated="alpha", interval=95)["by_trial"].set_index("Trial")
    first = triangle(0).query("trial == 'T1'")
    cells = np.column_stack([first["events"], first["n"] - first["events"]])
    log_ratio, se = np.diff(np.log(cells[:, 0] / cells[:, 1])).item(), np.sqrt((1 / cells).sum())
    observed = "Observed odds ratio"
    expected = np.exp(log_ratio + 1.96 * se * np.array([0, -1, 1]))
    np.testing.assert_allclose(numbers(table, "T1", observed), expected, atol=0.006)
    assert table.loc["<b>Zero</b>", observed] == pytest.approx(0.5 / 20.5 / (4.5 / 16.5), abs=0.001)
    assert np.isnan(table.loc["Empty", observed]) and len(table) == 2 + 8


def test_the_large_figures_and_the_league_table_are_the_summarys(network):
    summary = network.summary(compare=("beta", "alpha")).set_index(["measure", "estimand"])
    mean, new, tau = (
        summary.loc[x] for x in (("OR", "model"), ("OR", "new_trial"), ("tau", "model"))
    )
    asked = {"treated": "beta", "control": "alpha"}
    assert [stat.value for stat in panels_of(network, "trials", asked)["answer"].stats] == [
        f"{mean['median']:.2f}",
        f"{new['lower']:.2f} to {new['upper']:.2f}",
        f"{tau['median']:.2f}",
    ]
    league = network.tables("trials")["league"].set_index("Arm")
    assert list(league.index) == ["beta", "alpha", "placebo"]
    expected = mean[["median", "lower", "upper"]].to_numpy(float)
    np.testing.assert_allclose(numbers(league, "beta", "against alpha"), expected, atol=0.006)


def test_of_many_trials_the_largest_are_drawn_and_all_are_listed():
    data = trials_data([{"placebo": 0, "drug": -0.5}] * 40, tau=0.3)
    data["n"] += np.repeat(np.arange(40) >= 15, 2) * 200
    fit = effectlens.fit(trials_study(), data, quick=True)
    *drawn, _, _ = fit.figures("trials")["forest"].layout.yaxis.ticktext
    assert set(drawn) == {f"T{n}" for n in range(16, 41)}
    assert {name: len(table) for name, table in fit.tables("trials").items()} == {"by_trial": 42}


def test_arms_that_no_trials_link_are_explained(network):
    notes = " ".join(panels_of(network, "trials", {})["answer"].notes)
    assert all(text in notes for text in ("gamma", "delta", "no chain of trials"))


def test_every_panel_carries_its_question_and_names_stay_text(network, tmp_path):
    page = open_page(network, "trials", {"treated": "alpha", "control": "placebo"})
    asked = {name: page.question(name).comparison for name in ("answer", "forest", "league")}
    assert list(asked.values()) == ["alpha against placebo"] * 2 + ["Every arm"]
    assert "alpha against placebo" in as_csv(
        page.panels["by_trial"], page.question("by_trial"), "table", True
    )
    figures = network.figures("trials", treated="alpha")
    assert set(figures) == {"forest", "network", "ranks", "consistency"}
    assert "&lt;b&gt;Zero&lt;/b&gt;" in figures["forest"].layout.yaxis.ticktext
    network.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "League table" in report and "<b>Zero" not in report


def test_a_consistent_network_raises_no_warning(network):
    assert len(network.summaries.splits) == 3 and not network.warnings


def test_a_planted_inconsistency_is_told_everywhere(command, tmp_path):
    triangle(1.2).to_csv(tmp_path / "arms.csv", index=False)
    (tmp_path / "study.toml").write_text(study_to_toml(trials_study()))
    given = tmp_path / "study.toml", "--data", tmp_path / "arms.csv", "--quick"
    status, _, said = command("fit", *given, "--out", tmp_path / "fit.nc")
    assert status == 0 and DISAGREE in said
    fit = effectlens.load(tmp_path / "fit.nc")
    assert DISAGREE in fit.warnings[0] and DISAGREE in command("summary", tmp_path / "fit.nc")[2]
    shown = {
        "trials": "answer",
        "evidence": "verdict",
        "patient": "answer",
        "population": "average",
    }
    for page, panel in shown.items():
        assert DISAGREE in " ".join(panels_of(fit, page, {})[panel].warnings)
    pair = tuple(fit.record.arms.index(arm) for arm in ("beta", "alpha"))
    (split,) = (each for each in fit.summaries.splits if each.pair == pair)
    assert (split.direct.value, split.indirect.value) == pytest.approx((0.7, -0.5), abs=0.25)


def test_indirect_evidence_is_least_squares_on_correlated_contrasts():
    rng, tau = np.random.default_rng(0), 0.3
    designs = [(0, 1), (0, 2, 3), (1, 2, 3), (0, 3), (1, 2), (3, 4)]
    trials = [
        [ObservedArm(n, arm, 100, Measured(rng.normal(), rng.uniform(0.1, 0.5))) for arm in design]
        for n, design in enumerate(designs)
    ]
    splits = {
        x.pair: x for x in split_evidence([x for own in trials for x in own], np.array([tau]))
    }
    blocks, rows, gaps = [], [], []
    for first, *others in trials[1:]:
        own = np.diag([x.eta.se**2 + tau**2 / 2 for x in others])
        blocks.append(own + first.eta.se**2 + tau**2 / 2)
        rows += [(np.eye(5)[x.arm] - np.eye(5)[first.arm])[1:] for x in others]
        gaps += [x.eta.value - first.eta.value for x in others]
    weighted = np.transpose(rows) @ np.linalg.inv(block_diag(*blocks))
    covariance = np.linalg.inv(weighted @ rows)
    expected = (covariance @ weighted @ gaps)[0], np.sqrt(covariance[0, 0])
    assert splits[1, 0].indirect == pytest.approx(expected, rel=1e-3)
    control, treated = (each.eta for each in trials[0])
    direct = treated.value - control.value, np.sqrt(treated.se**2 + control.se**2 + tau**2)
    assert splits[1, 0].direct == pytest.approx(direct, rel=1e-3)
    assert (4, 3) not in splits


@given(st.integers(2, 8), st.booleans())
def test_each_arm_has_one_rank_and_each_rank_one_arm(arms, harmful):
    effects = np.random.default_rng(arms).normal(np.arange(arms)[:, None], 0.7, (arms, 300))
    chances = rank_chances(effects, harmful)
    np.testing.assert_allclose([chances.sum(axis=0), chances.sum(axis=1)], 1)
    assert chances[:, 0].argmax() == (0 if harmful else arms - 1)


def test_patients_few_events_are_not_stored_nor_left_to_subtraction():
    counts = {"A": (30, 20), "B": (25, 15), "C": (28, 18), "D": (12, 2)}
    rows = [
        (trial, arm, int(patient < events))
        for trial, both in counts.items()
        for arm, events in zip(("placebo", "drug"), both, strict=True)
        for patient in range(60 + ord(trial) - ord("A"))
    ]
    study = trials_study(outcome={"column": "y", "harmful": True})
    fit = effectlens.fit(study, pd.DataFrame(rows, columns=["trial", "arm", "y"]), quick=True)
    hidden = [x for x in fit.summaries.observed_arms if x.eta is None]
    assert hidden == [(0, 1, None, None), (3, 1, None, None)]
    assert "For 2 of the trials no observed" in panels_of(fit, "trials", {})["forest"].notes[0]


def test_a_dose_study_shows_its_trials_and_their_spread():
    fit = effectlens.fit(dose_study(), dose_data(6))
    assert list(pages_of(fit)) == ["dose", "trials", "evidence"]
    page = open_page(fit, "trials", {})
    drug = page.controls["drug"].default
    tau = fit.landmarks(drug).query("measure == 'tau'")["median"].item()
    assert float(page.panels["answer"].stats[2].value) == pytest.approx(tau, abs=0.011)
    assert set(fit.figures("trials")) == {"trials", "forest"} and page.question("answer").dose


def test_the_network_tutorial_recovers_its_simulated_effects(tmp_path):
    follow("tutorial-network.md", tmp_path)
    fit = effectlens.load(tmp_path / "network.nc")
    found = fit.summary(interval=0.95).query("measure == 'OR' and estimand == 'model'")
    for arm, truth in (("alpha", 0.6), ("beta", 0.4)):
        row = found.set_index("treated").loc[arm]
        assert row["lower"] < truth < row["upper"] < 1
    assert not fit.warnings and "League table" in (tmp_path / "report.html").read_text()
