import re
import tomllib
from contextlib import suppress
from unittest.mock import ANY

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens.errors import EffectLensError
from effectlens.study.coding.building import build_trial
from effectlens.study.drafting.draft import draft_study
from effectlens.study.drafting.roles import guess_roles
from effectlens.study.reading.opening import read_table
from effectlens.study.study_file import parse_study


@pytest.mark.parametrize(
    ("name", "covariates", "counts"),
    [
        (
            "indo_rct.csv",
            {"site", "age", "gender"},
            {"0_placebo": (52, 307), "1_indomethacin": (27, 295)},
        ),
        (
            "as-saved/indo_rct_pep.dta",
            {"age", "gender"},
            {"placebo": (52, 307), "indomethacin": (27, 295)},
        ),
        ("ist.csv", {"AGE", "SEX"}, {"N": (6125, 9646), "Y": (6000, 9639)}),
        ("gusto.csv", {"age", "sex"}, {"SK": (1475, 20162), "tPA": (653, 10348)}),
        ("brexpiprazole.csv", set(), {"no dose": (148, 746)}),
    ],
)
def test_drafts_of_real_trials_give_the_published_counts(shared, name, covariates, counts):
    table = read_table(shared(f"data/{name}"))
    text, _ = draft_study(table, None)
    with pytest.raises(EffectLensError, match="harmful"):
        parse_study(text, "draft")
    trial = build_trial(parse_study(text.replace("# harmful =", "harmful = true"), "draft"), table)
    assert set(trial.study.covariates) == covariates
    for arm, expected in counts.items():
        rows = trial.rows.arm == trial.arms.index(arm)
        assert (trial.response.value[rows].sum(), trial.patients[rows].sum()) == expected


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
    assert set(draft.doubtful) == {"number", "stroke30", "rash", "in_hospital"}
    assert "Which of '1', '2' in 'died' is the event?" in draft.unsure


@given(st.text('x"\\\n\r\x7f#=[]é', min_size=1, max_size=8))
def test_users_text_stays_text(text):
    name = f"x{text}x"
    frame = pd.DataFrame(
        {"y": [0, 1], "arm": ["a", name], f"prior {name}": ["a", name], f"post {name}": [0, 1]}
    )
    content = tomllib.loads(draft_study(read_table(frame), name)[0])
    assert set(content) == {"title", "data", "outcome", "treatment", "covariates"}
    assert (content["data"], list(content["covariates"])) == (name, [f"prior {name}"])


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


def drafted(table, *uncomment):
    """The trial of a draft, once `harmful` is set and these keys' lines are turned on."""
    text = draft_study(table, None)[0].replace("# harmful =", "harmful = true")
    for key in uncomment:
        text = text.replace(f"\n# {key} =", f"\n{key} =")
    return build_trial(parse_study(text, "draft"), table)


def patients(seed=0, count=300, **columns):
    rng = np.random.default_rng(seed)
    base = {"arm": rng.choice(["placebo", "drug"], count), "died": rng.integers(0, 2, count)}
    return pd.DataFrame(base | {name: make(rng, count) for name, make in columns.items()})


def test_no_column_of_any_real_file_vanishes(shared):
    paths = [*shared("data").glob("*.csv"), *shared("data/as-saved").iterdir()]
    paths += [*shared("inputs/meaning").iterdir(), shared("data/formats/adsl.xpt")]
    for path in paths:
        if path.name != "wide_arms.csv":
            table = read_table(path).take(slice(50))
            text = draft_study(table, None)[0]
            for name in map(re.escape, table.frame.columns):
                assert re.search(rf'(?m)^(# )?("?{name}"? = {{|\w+ = "{name}")', text), (path, name)


def test_age_is_kept_among_few_patients(shared):
    assert "age" in guess_roles(read_table(shared("data/indo_rct.csv")).take(slice(50))).covariates


@pytest.mark.parametrize(
    ("name", "later"),
    [
        (
            "as-saved/strep_tb.rda",
            {"dose_strep_g", "strep_resistance", "radiologic_6m", "improved"},
        ),
        ("actg175.csv", {"offtrt", "cd420"}),
        ("as-saved/ACTG175.txt", {"offtrt", "cd420", "cd496", "cd820", "r"}),
        ("colon.csv", {"first_days", "first_event"}),
    ],
)
def test_nothing_measured_after_randomisation_is_taken(shared, name, later):
    draft = guess_roles(read_table(shared(f"data/{name}")))
    assert later <= set(draft.doubtful) and draft.covariates and draft.dose is None


def test_adsl_is_drafted_as_its_statistician_would(shared):
    table = read_table(shared("data/formats/adsl.xpt"))
    trial = drafted(table, "blank")
    study = trial.study
    assert (study.id, study.where, study.treatment.column) == ("USUBJID", {"ITTFL": "Y"}, "TRT01P")
    assert (trial.response.value.sum(), trial.patients.sum(), study.dose) == (3, 254, None)
    baseline = "SITEGR1 AGE RACE SEX ETHNIC BMIBL HEIGHTBL WEIGHTBL EDUCLVL"
    assert list(study.covariates) == baseline.split()


@pytest.mark.parametrize(
    ("name", "uncomment", "count"),
    [
        ("size_is_no_total.csv", (), 600),
        ("frequency_weights.csv", (), 800),
        ("redcap_events.csv", (), 400),
        ("repeated_subjects.xpt", ("where",), 400),
        ("flag_or_blank.xpt", ("blank",), 400),
        ("percent_not_counts.csv", ("percent",), None),
        ("wide_arms.csv", (), 1820),
        ("trials_unnamed.csv", (), None),
    ],
)
def test_drafts_carry_the_keys_that_say_what_a_row_is(shared, name, uncomment, count):
    table = read_table(shared(f"inputs/meaning/{name}"))
    assert drafted(table, *uncomment).patients.sum() == (
        count or table.frame["n"].astype(int).sum()
    )
    if uncomment:
        with pytest.raises(EffectLensError, match=uncomment[0]):
            drafted(table)


def test_drafts_offer_what_values_call_for_and_vouch_for_nothing(shared):
    def text(name):
        return draft_study(read_table(shared(f"inputs/meaning/{name}")), None)[0]

    assert re.search(r"\n# age = .*missing = \[-99, 999\]", text("missing_codes.csv"))
    assert re.search(r'\n# crp = .*"smooth", missing = \[1500, 13500\]', text("two_outliers.csv"))
    censored = tomllib.loads(text("censor_flag.xpt"))
    assert censored["outcome"] == {
        "kind": "time",
        "column": "CNSR",
        "event": "0",
        "time": "AVAL",
        "label": ANY,
    }
    assert censored["covariates"] == {"AGE": {"kind": "linear"}}


@pytest.mark.parametrize(
    "name",
    [
        *("tumour_size", "total_cholesterol", "n_nodes", "N", "insulin_dose", "dose", "hb_mg_dl"),
        *("arm_circumference", "age_at_death", "change_from_baseline", "pre_eclampsia"),
        *("days_prior_to_discharge", "post_baseline_score", "base_excess", "Liegedauer"),
    ],
)
def test_part_of_a_name_gives_no_role(name):
    frame = patients(**{name: lambda rng, count: rng.integers(1, 60, count)})
    draft = guess_roles(read_table(frame))
    assert (draft.total, draft.frequency, draft.dose, draft.treatment) == (None, None, None, "arm")
    assert list(draft.doubtful) == [name] and not draft.covariates


@pytest.mark.parametrize("name", ["rescue_treatment", "arm_swelling", "age_group", "drug_allergy"])
def test_part_of_a_name_makes_no_arm(name):
    frame = patients(**{name: lambda rng, count: rng.choice(["a", "b"], count)})
    assert guess_roles(read_table(frame.drop(columns="arm"))).treatment is None


@given(st.integers(0, 10**6))
def test_a_baseline_name_does_not_excuse_a_later_measurement(seed):
    frame = patients(seed, Alter=lambda rng, count: rng.normal(60, 9, count))
    noise = np.random.default_rng(seed + 1).normal(size=len(frame))
    frame["baseline_score"] = noise + 2 * (frame["arm"] == "drug")
    frame["age_band"] = np.where(frame["Alter"] > 60, "old", "young")
    draft = guess_roles(read_table(frame))
    assert "differs by arm" in draft.doubtful["baseline_score"]
    assert not {"Alter", "age_band"} <= set(draft.covariates)


def test_several_trials_are_compared_within_each(shared):
    trial = drafted(read_table(shared("inputs/meaning/trials_without_doses.csv")))
    assert (trial.groups, trial.study.covariates) == (("A", "B"), {})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("colon.csv", {"kind": "time", "column": "died", "time": "days", "time_unit": "days"}),
        ("pbc.csv", {"kind": "time", "event": "death", "competing": ["transplant"]}),
        ("ist_outcomes.csv", {"kind": "time", "column": "DIED", "time": "TD"}),
        ("formats/adtte.xpt", {"kind": "time", "column": "CNSR", "event": "0", "time": "AVAL"}),
        ("strep_tb.csv", {"kind": "ordinal", "column": "rad_num", "levels": [1, 2, 3, 4, 5, 6]}),
        ("as-saved/strep_tb.rda", {"kind": "ordinal", "column": "rad_num"}),
        ("cgd.csv", {"kind": "count", "column": "infections", "time": "days"}),
        ("alogliptin.csv", {"kind": "continuous", "column": "y", "se": "se", "total": "n"}),
        ("aripiprazole.csv", {"kind": "continuous", "column": "y", "sd": "sd", "total": "n"}),
    ],
)
def test_each_kind_of_outcome_is_drafted_ready_to_read(shared, name, expected):
    table = read_table(shared(f"data/{name}"))
    outcome = tomllib.loads(draft_study(table, None)[0])["outcome"]
    assert {key: outcome.get(key) for key in expected} == expected and "harmful" not in outcome
    trial = drafted(table)
    assert len(trial.rows) + sum(trial.excluded.values()) == len(table.frame)


@pytest.mark.parametrize("name", ["actg175.csv", "as-saved/ACTG175.txt"])
def test_a_censoring_flags_event_is_asked_for_and_other_outcomes_are_listed(shared, name):
    text = draft_study(read_table(shared(f"data/{name}")), None)[0]
    outcome = tomllib.loads(text)["outcome"]
    assert outcome == {"kind": "time", "column": "cens", "time": "days", "time_unit": "days"}
    assert '#   kind = "continuous"; column = "cd420"' in text


def test_a_long_file_of_times_needs_only_its_rows_chosen(shared):
    trial = drafted(read_table(shared("data/as-saved/colon_long.csv")), "where")
    assert (trial.study.outcome.kind, trial.response.value.sum()) == ("time", 452)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (("x.time", "x.status"), ("time", "x.status", "x.time")),
        (("pfs_months", "os_months", "os_event"), ("time", "os_event", "os_months")),
        (("futime", "stroke"), ("time", "stroke", "futime")),
        (("sbp_baseline", "sbp_week12"), ("continuous", "sbp_week12", None)),
        (("mrs", "weight"), ("ordinal", "mrs", None)),
        (("exacerbations", "followup_years"), ("count", "exacerbations", "followup_years")),
    ],
)
def test_kinds_are_told_under_other_names(columns, expected):
    rng = np.random.default_rng(3)
    events, ends = rng.exponential(20, 300), rng.uniform(10, 40, 300)
    values = {"mrs": rng.integers(0, 7, 300), "exacerbations": rng.poisson(1.5, 300)}
    values |= dict.fromkeys(("x.status", "os_event", "stroke"), (events < ends) * 1)
    values |= dict.fromkeys(("x.time", "os_months", "futime"), np.minimum(events, ends))
    frame = patients().drop(columns="died")
    draft = guess_roles(read_table(frame.assign(**{c: values.get(c, ends) for c in columns})))
    assert (draft.kind, draft.outcome, draft.time) == expected


def test_tables_of_levels_and_of_rates_are_drafted(shared):
    tb, cgd = (pd.read_csv(shared(f"data/{name}.csv")) for name in ("strep_tb", "cgd"))
    levels = drafted(read_table(tb.groupby(["arm", "rad_num"]).size().reset_index(name="n")))
    assert (levels.study.outcome.kind, len(levels.rows)) == ("ordinal", 107)
    sums = {"events": ("infections", "sum"), "person_days": ("days", "sum"), "n": ("id", "size")}
    rates = drafted(read_table(cgd.groupby("arm").agg(**sums)))
    assert (rates.study.outcome.time_unit, rates.response.value.tolist()) == ("days", [56, 20])


@pytest.mark.parametrize("scale", [["1", "2", "3"], ["mild", "moderate", "severe"]])
def test_unknown_is_never_drafted_as_a_level(scale):
    frame = patients(outcome=lambda rng, count: rng.choice([*scale, "unknown"], count))
    table = read_table(frame.drop(columns="died"))
    with pytest.raises(EffectLensError, match="missing"):
        drafted(table)
    assert drafted(table, "missing").study.outcome.levels == tuple(scale)


def test_a_surv_column_and_a_flag_that_the_arm_changes_are_preferred(shared):
    survival = guess_roles(read_table(next(shared("inputs").rglob("surv.rds"))))
    assert (survival.kind, survival.outcome, survival.time) == ("time", "x.status", "x.time")
    assert guess_roles(read_table(shared("data/simulated_psoriasis.csv"))).outcome == "pasi75"
