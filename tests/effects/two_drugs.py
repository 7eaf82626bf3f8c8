"""Two trials' exact counts: alpha at doses 10 and 40, and beta at 100 and 300."""

from functools import cache

import pandas as pd

import effectlens
from effectlens.study.spec import Study

ARMS = pd.DataFrame(
    [
        ("A", "placebo", 0, 2000, 400),
        ("A", "alpha", 10, 4000, 1200),
        ("A", "alpha", 40, 2000, 800),
        ("B", "placebo", 0, 2000, 400),
        ("B", "beta", 100, 1000, 250),
        ("B", "beta", 300, 2000, 700),
    ],
    columns=["trial", "drug", "dose", "n", "events"],
)


@cache
def unlike_drugs(common_scale=False):
    study = {
        "title": "Two drugs",
        "outcome": {"column": "events", "total": "n", "harmful": False},
        "treatment": {"column": "drug", "reference": "placebo"},
        "groups": {"column": "trial"},
        "dose": {
            "column": "dose",
            "unit": "mg",
            "common_scale": common_scale,
            "between_trials": "none",
        },
    }
    return effectlens.fit(Study.model_validate(study), ARMS)
