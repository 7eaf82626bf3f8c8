"""Panels and figures about a whole trial."""

from dataclasses import replace

import numpy as np

from effectlens.figures.distributions import Series, Tail, densities
from effectlens.model.summaries import PriorConflict
from effectlens.views.pages import open_page, panels_of


def test_draws_with_no_spread_are_a_rule_and_flatten_nothing():
    own, other = np.full(999, 10.0), np.random.default_rng(0).normal(8, 1, 999)
    series = [Series(own, name="own"), Series(other, name="other")]
    plot = densities(series, "Risk", interval=0.9, tail=Tail(9, above=True))
    drawn = {trace["name"]: trace for trace in plot["data"]}
    assert (drawn["own"]["x"], drawn["own"]["y"]) == ([10, 10], [0, 1])
    assert max(drawn["other"]["y"]) == 1


def test_the_verdict_and_every_saved_plot_name_a_prior_in_conflict(bundled):
    fit = bundled("gusto")
    conflict = PriorConflict(model="constant", prior="treatment", answer="x", data_is_higher=True)
    held = replace(fit, summaries=fit.summaries.model_copy(update={"prior_conflicts": (conflict,)}))
    opened = open_page(held, "evidence", {})
    verdict = opened.panels["verdict"]
    assert verdict.stats[1].value == "In conflict" and verdict.lead.startswith("With care")
    assert "“treatment”" in opened.question("ladder").warnings[0]


def test_a_plot_of_other_priors_says_which(bundled):
    opened = open_page(bundled("gusto"), "evidence", {"effect_scale": 2})
    assert "effect's scale 2" in opened.question("prior_risks").model


def test_names_keep_their_case_and_bands_have_round_ends(bundled):
    panels = panels_of(bundled("gusto"), "evidence", {})
    assert "TPA" not in str([panel.html() for panel in panels.values()])
    assert all(
        len(word) <= 4 for row in panels["by_covariate"].table[1:] for word in row[0].split()
    )
