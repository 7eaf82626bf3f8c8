import tomllib
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens.errors import EffectLensError
from effectlens.study.checking import build_trial
from effectlens.study.drafting import draft_study
from effectlens.study.files import parse_study
from effectlens.study.guessing import guess_roles
from effectlens.study.tables import read_table


@pytest.mark.parametrize(
    ("name", "covariates", "counts"),
    [
        ("indo_rct.csv", 6, {"0_placebo": (52, 307), "1_indomethacin": (27, 295)}),
        ("as-saved/indo_rct_pep.dta", 20, {"placebo": (52, 307), "indomethacin": (27, 295)}),
        ("ist.csv", 7, {"N": (6125, 9646), "Y": (6000, 9639)}),
        ("gusto.csv", 7, {"SK": (1475, 20162), "tPA": (653, 10348)}),
        ("brexpiprazole.csv", 0, {"no dose": (148, 746)}),
    ],
)
def test_drafts_of_real_trials_give_the_published_counts(shared, name, covariates, counts):
    table = read_table(shared(f"data/{name}"))
    text, _ = draft_study(table, None)
    with pytest.raises(EffectLensError, match="harmful"):
        parse_study(text, "draft")
    trial = build_trial(parse_study(text.replace("# harmful =", "harmful = true"), "draft"), table)
    assert len(trial.study.covariates) == covariates
    for arm, expected in counts.items():
        rows = trial.rows.arm == trial.arms.index(arm)
        assert (trial.events[rows].sum(), trial.totals[rows].sum()) == expected


def test_arm_level_roles(shared):
    draft = guess_roles(read_table(shared("data/as-saved/ssri.rda")))
    assert (draft.outcome, draft.total, draft.dose, draft.groups) == ("r", "n", "dose", "studyID")
    assert (draft.treatment, draft.reference) == ("agent", "placebo")


def test_ids_later_measurements_and_ambiguous_events_are_not_taken():
    rng = np.random.default_rng(1)
    arm, died = rng.choice(["A", "B"], 200), rng.choice([1, 2], 200)
    columns = {
        "number": np.arange(200),
        "arm": arm,
        "died": died,
        "age": rng.normal(60, 9, 200),
        "prior_bleed": rng.integers(0, 2, 200),
        "stroke30": rng.integers(0, 2, 200),
        "rash": (arm == "A") & (rng.random(200) < 0.6),
        "in_hospital": (died == 1) & (rng.random(200) < 0.5),
    }
    draft = guess_roles(read_table(pd.DataFrame(columns)))
    assert (draft.outcome, draft.event, draft.reference) == ("died", None, None)
    assert draft.covariates == {"age": "linear", "prior_bleed": "category"}
    assert set(draft.doubtful) == {"stroke30", "rash", "in_hospital"}
    assert "Which of '1', '2' in 'died' is the event?" in draft.unsure


@given(st.text('x"\\\n\r\x7f#=[]é', min_size=1, max_size=8))
def test_users_text_stays_text(text):
    name = f"x{text}x"
    frame = pd.DataFrame(
        {"y": [0, 1], "arm": ["a", name], name: ["a", name], f"post {name}": [0, 1]}
    )
    content = tomllib.loads(draft_study(read_table(frame), name)[0])
    assert set(content) == {"title", "data", "outcome", "treatment", "covariates"}
    assert (content["data"], list(content["covariates"])) == (name, [name])


@given(
    st.lists(
        st.lists(st.sampled_from(["", "0", "1", "7", "2.5", "a", "inf"]), min_size=5, max_size=5),
        min_size=1,
        max_size=5,
    )
)
def test_any_table_gets_a_draft_and_then_a_trial_or_a_message(rows):
    table = read_table(pd.DataFrame(rows, columns=["n", "dose", "arm", "y", "x"]))
    text = draft_study(table, None)[0].replace("# harmful =", "harmful = true")
    assert tomllib.loads(text)["outcome"]["harmful"]
    with suppress(EffectLensError):
        assert len(build_trial(parse_study(text, "draft"), table).rows) <= len(rows)
