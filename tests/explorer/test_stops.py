import pytest

from effectlens.explorer.uploading.stops import in_form_words


@pytest.mark.parametrize(
    ("problem", "reworded", "place"),
    [
        (
            "If so, put `missing = [999, -99]` in its entry under [covariates]",
            "If so, use “Codes for no value: 999; -99”",
            "“Codes for no value”, under the covariate's Options",
        ),
        (
            "It repeats. Add `id = false` at the top of the study file",
            "It repeats. Use “Patient id: Repeats are no mistake”",
            "“Patient id”, under Patients and rows",
        ),
        (
            'ignoring how long each was followed, add `kind = "binary"` under [outcome]',
            "ignoring how long each was followed, use “Ignore differences in follow-up”",
            "“Ignore differences in follow-up”, under More about the outcome",
        ),
        (
            'write `kind = "binary"` under [outcome]',
            "use “Kind of outcome: Yes or no”",
            "“Kind of outcome”",
        ),
        (
            'write `kind = "ordinal"` under [outcome]',
            "use “Kind of outcome: Ordered scale”",
            "“Kind of outcome”",
        ),
        (
            "put `missing = [0, 9]` under [outcome]",
            "use “Codes for no value: 0; 9”",
            "“Codes for no value”",
        ),
        (
            "add `competing = []`",
            "use “Every other value is censoring”",
            "“Every other value is censoring”, under More about the outcome",
        ),
        (
            'add `column = "site"` under [groups]',
            "use “Trial or centre: site”",
            "“Trial or centre”",
        ),
        (
            'take it out of [covariates] and write `column = "k"` under [groups]',
            "take it out of the covariates and use “Trial or centre: k”",
            "“Trial or centre”",
        ),
        (
            'add `site = { kind = "category", baseline = true }` under [covariates]',
            "use “site: Category” with “Known before randomisation”",
            "“site”, under Covariates",
        ),
        (
            "name it in `levels = [...]` under [treatment]",
            "name it in `levels = [...]` under [treatment]",
            "“Edit it by hand”, under Study file",
        ),
    ],
)
def test_lines_of_a_study_file_become_fields(problem, reworded, place):
    assert in_form_words(problem) == (reworded, [place])


def test_a_keys_path_becomes_its_field():
    text, _ = in_form_words("dose.equivalents.aspirin: should be greater than 0")
    assert text == "“Dose equivalents”, aspirin: should be greater than 0"
