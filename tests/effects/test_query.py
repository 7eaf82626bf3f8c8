import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from effectlens import EffectLensError
from effectlens.effects.query import parse_query
from effectlens.families.measures import risk_measures

ARR, RR, OR = np.random.default_rng(0).normal([[0], [1], [1]], [[0.02], [0.2], [0.2]], (3, 500))
DRAWS = {"ARR": ARR, "RR": RR, "OR": OR}
MEASURES = risk_measures(harmful=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ARR>0.01", ARR > 0.01),
        ("Pr(arr > 1% AND rr < .9)", (ARR > 0.01) & (RR < 0.9)),
        ("OR<1 or OR>1.2 and ARR>-1e-2", (OR < 1) | ((OR > 1.2) & (ARR > -0.01))),
        ("not (RR ≤ OR | ARR > 0)", ~((RR <= OR) | (ARR > 0))),
        ("0.8 < RR <= 1", (RR > 0.8) & (RR <= 1)),
        ("0 < RR < 90 %", RR < 0.9),
        ("ARR > 2 points or ARR < -1 Point", (ARR > 0.02) | (ARR < -0.01)),
        ("2 % < ARR < 3 percentage points", (ARR > 0.02) & (ARR < 0.03)),
        ("ARR > 2 per 1000 and ARR < 25 per 1,000", (ARR > 0.002) & (ARR < 0.025)),
        ("ARR > 1 in 100", ARR > 0.01),
    ],
)
def test_questions_mean_what_they_say(text, expected):
    np.testing.assert_array_equal(parse_query(text, MEASURES)(DRAWS), expected)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ARRR > 0", "did you mean 'ARR'"),
        ("ARR >", "found the end"),
        ("ARR = 0", "expected <"),
        ("1 < 2", "needs a measure"),
        ("ARR > 2", "did you mean 2 points, which is 0.02"),
        ("RR < 1 and 1 < ARR", "did you mean 1 point,"),
        ("ARR > 150", "did you mean 150 per 1000"),
        ("ARR < -101%", "between -100 and 100 points"),
        ("risk_control < 30", "did you mean 30%"),
        ("risk_control > -0.1", "between 0 and 100%"),
        ("RR < -1", "never negative"),
        ("RR < -20%", "did you mean 0.8"),
        ("OR < 2 points", "is a ratio"),
        ("ARR > 0,01", "found ','"),
        ("__import__('os')", "unknown measure"),
        ("(" * 200, "found the end"),
        ("(" * 5000, "at most 200"),
    ],
)
def test_bad_questions_name_the_cause(text, reason):
    with pytest.raises(EffectLensError, match=reason):
        parse_query(text, MEASURES)


PIECES = [
    "ARR",
    "RR",
    "OR",
    "or",
    "and",
    "not",
    "(",
    ")",
    "<",
    ">=",
    "0.5",
    "-",
    "1e999",
    "%",
    "points",
    "per 1000",
    " ",
    "Pr",
    ".",
]


@settings(max_examples=1500)
@given(
    st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
)
def test_any_text_is_answered_or_refused(text):
    try:
        answer = parse_query(text, MEASURES)(DRAWS)
    except EffectLensError as error:
        assert "Cannot read the question" in str(error)
    else:
        assert answer.shape == (500,) and answer.dtype == bool


COMPARISONS = st.builds(
    lambda name, cut: (f"{name}>{cut}", DRAWS[name] > cut),
    st.sampled_from(list(DRAWS)),
    st.sampled_from([0, 0.9, 0.99]),
)


def compound(parts):
    return st.one_of(
        parts.map(lambda a: (f"not {a[0]}", ~a[1])),
        st.builds(lambda a, b: (f"({a[0]} and {b[0]})", a[1] & b[1]), parts, parts),
        st.builds(lambda a, b: (f"({a[0]} or {b[0]})", a[1] | b[1]), parts, parts),
    )


@given(st.recursive(COMPARISONS, compound, max_leaves=6))
def test_any_well_formed_question_agrees_with_numpy(question):
    np.testing.assert_array_equal(parse_query(question[0], MEASURES)(DRAWS), question[1])
