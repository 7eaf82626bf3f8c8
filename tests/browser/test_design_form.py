"""The Fit page's form, for several trials, centres and second factors."""

from playwright.sync_api import expect

from effectlens.examples.catalogue import open_study
from tests.browser.reading import serious_faults
from tests.browser.test_outcome_kinds import HARM, form_study
from tests.browser.test_own_trial import open_priors, upload


def test_trials_are_preselected_and_their_effect_can_be_held_the_same(visit, shared):
    page, path = visit(page="fit"), shared("data/blocker.csv")
    upload(page, path, harmful=HARM, between_trials="Is the same in all")
    names = page.get_by_label("Names to show for the arms")
    names.fill("control = Usual care, other = Drug")
    expect(page.get_by_text("unknown arm 'other'").first).to_be_visible()
    names.fill("control = Usual care")
    trial = open_study(form_study(page, "Usual care"), path)
    assert trial.study.arm_label(trial.arms[0]) == "Usual care"
    assert (len(trial.groups), trial.study.groups.between_trials) == (22, "none")


def test_a_second_factor_is_preselected_and_centres_are_offered(visit, shared):
    page, path = visit(page="fit"), shared("data/ist_outcomes.csv")
    upload(page, path, harmful=HARM)
    expect(page.get_by_text("HOSPNUM may name centres.")).to_be_visible()
    page.locator("#fit-groups").select_option(label="HOSPNUM")
    page.locator("#fit-factor_reference").select_option(label="low")
    trial = open_study(form_study(page, '"low"'), path)
    assert (trial.arms[0], len(trial.arms), trial.study.has_centres) == ("N + low", 6, True)
    assert serious_faults(page) == []
    page.locator("#fit-outcome_kind").select_option(label="Yes or no")
    open_priors(page)

    page.locator("#fit-factor").select_option(label="None")
    assert form_study(page, 'column = "RXASP"').treatment.columns == ()
