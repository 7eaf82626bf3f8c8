import pytest

from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import BUNDLED, load_study
from effectlens.study.study_file import parse_study, read_study, study_to_toml

SMALL = '[outcome]\ncolumn = "y"\nharmful = true\n[treatment]\ncolumn = "arm"\n'


def test_one_message_names_every_bad_key():
    text = """
    titel = "x"
    further_outcomes = [{ column = "z", harmful = true, wieght = 1 }]
    [outcome]
    column = "y"
    [dose]
    column = "mg"
    knots = 99
    [covariates]
    age = { knid = "smooth" }
    sex = "category"
    """
    with pytest.raises(EffectLensError) as caught:
        parse_study(text, "s.toml")
    for part in (
        "s.toml: 6 problems",
        "did you mean 'title'",
        "further_outcomes.1.wieght: unknown key 'wieght'; did you mean 'weight'",
        "outcome.harmful: write harmful = true",
        "dose.knots: should be 'smooth' or 'auto'; or should be less than or equal to 6",
        "covariates.age.knid: unknown key 'knid'; did you mean 'kind'",
        "covariates.sex: should be a table",
    ):
        assert part in str(caught.value)


def test_bad_toml_names_the_line():
    with pytest.raises(EffectLensError, match="line 2"):
        parse_study("[outcome]\nharmful = yes", "s.toml")


def test_data_is_relative_to_the_study_file(tmp_path):
    (tmp_path / "s.toml").write_text('data = "in/d.csv"\n' + SMALL, encoding="utf-8-sig")
    assert read_study(tmp_path / "s.toml").data == str(tmp_path / "in" / "d.csv")
    with pytest.raises(EffectLensError, match="No such file"):
        read_study(tmp_path / "absent.toml")


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_studies_round_trip(name):
    study = load_study(name)
    assert parse_study(study_to_toml(study), name) == study


def test_defaults_are_left_out_but_a_changed_prior_is_not():
    assert "priors" not in study_to_toml(parse_study(SMALL, "s"))
    study = parse_study(SMALL + "[priors]\nintercept = { scale = 10 }\n[covariates]\nage = {}", "s")
    assert parse_study(study_to_toml(study), "s") == study


def test_a_prior_given_in_part_keeps_its_other_default_keys():
    given = (
        "[priors]\ndose = { scale = 1 }\nintercept = { centre = -2 }\ngroup_scale = { df = 1 }\n"
    )
    priors = parse_study(SMALL + given, "s").priors
    assert (priors.dose.family, priors.dose.df, priors.dose.scale) == ("student_t", 5, 1)
    assert (priors.intercept.centre, priors.intercept.scale) == (-2, 5)
    assert (priors.group_scale.family, priors.group_scale.scale) == ("half_t", 0.3)
    spline = parse_study(SMALL + '[dose]\ncolumn = "mg"\nknots = "auto"\n' + given, "s")
    assert (spline.priors.group_scale.df, spline.priors.group_scale.scale) == (1, 0.1)


@pytest.mark.parametrize("knots", ['"smooth"', "1"])
@pytest.mark.parametrize("scale", [0.1, 0.3])
def test_a_spread_between_trials_survives_writing(knots, scale):
    more = f'[dose]\ncolumn = "mg"\nknots = {knots}\n[priors]\ngroup_scale = {{ scale = {scale} }}'
    study = parse_study(SMALL + more, "s")
    assert parse_study(study_to_toml(study), "s") == study
