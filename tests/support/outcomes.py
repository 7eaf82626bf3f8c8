"""The real trials with outcomes other than binary, as studies, for the benchmarks and the tests."""

from typing import Any

import pandas as pd

from effectlens.study.spec import Study


def _study(
    arm: str, reference: str, covariates: dict[str, Any] | None = None, **outcome: Any
) -> Study:
    treatment = {"column": arm, "reference": reference}
    return Study.model_validate(
        {"outcome": outcome, "treatment": treatment, "covariates": covariates or {}}
    )


def _timed(column: str, time: str, event: str | int = 1, **others: Any) -> dict[str, Any]:
    return {
        "kind": "time",
        "column": column,
        "event": event,
        "time": time,
        "time_unit": "days",
        "harmful": True,
    } | others


IST_COVARIATES = {
    "AGE": {"kind": "smooth"},
    "RSBP": {"kind": "smooth"},
    "RCONSC": {},
    "STYPE": {},
    "SEX": {},
}

COLON_COVARIATES = {"age": {"kind": "smooth"}, "nodes": {"kind": "smooth"}} | {
    name: {} for name in ("sex", "obstruct", "perfor", "adhere", "differ", "extent")
}

TRIALS: dict[str, tuple[str, Study]] = {
    "colon": ("colon.csv", _study("rx", "Obs", **_timed("died", "days"))),
    "recurrence": (
        "colon.csv",
        _study(
            "rx", "Obs", **_timed("first_event", "first_days", "recurrence", competing=["death"])
        ),
    ),
    "pbc": (
        "pbc.csv",
        _study("arm", "placebo", **_timed("status", "days", "death", competing=["transplant"])),
    ),
    "actg175": ("actg175.csv", _study("arm", "ZDV", **_timed("cens", "days"))),
    "ist deaths": ("ist_outcomes.csv", _study("RXASP", "N", **_timed("DIED", "TD"))),
    "cd4": (
        "actg175.csv",
        _study(
            "arm",
            "ZDV",
            {"cd40": {"kind": "linear"}},
            kind="continuous",
            column="cd420",
            harmful=False,
            unit="cells/mm³",
        ),
    ),
    "strep": (
        "strep_tb.csv",
        _study("arm", "Control", kind="ordinal", column="rad_num", harmful=False),
    ),
    "ist levels": (
        "ist_outcomes.csv",
        _study(
            "RXASP",
            "N",
            kind="ordinal",
            column="OCCODE",
            levels=[4, 3, 2, 1],
            missing=[0, 9],
            harmful=True,
        ),
    ),
    "cgd": (
        "cgd.csv",
        _study(
            "arm",
            "placebo",
            kind="count",
            column="infections",
            time="days",
            time_unit="days",
            harmful=True,
        ),
    ),
}
"""Each with its data file, and with the covariates of its published value."""


def _grouped(column: str, treatment: dict[str, Any], groups: str | None, **others: Any) -> Study:
    outcome = {"column": column, "harmful": True} | others.pop("outcome", {})
    content = {"outcome": outcome, "treatment": treatment, "groups": groups and {"column": groups}}
    return Study.model_validate(content | others)


_COUNTS = {"total": "n"}
_ASPIRIN = {"column": "RXASP", "reference": "N"}

DESIGNS: dict[str, tuple[str, Study]] = {
    "blocker": (
        "blocker.csv",
        _grouped("deaths", {"column": "arm", "reference": "Control"}, "trial", outcome=_COUNTS),
    ),
    "smoking": (
        "smoking.csv",
        _grouped(
            "quit", {"column": "arm", "reference": "No intervention"}, "trial", outcome=_COUNTS
        ),
    ),
    "psoriasis": (
        "simulated_psoriasis.csv",
        _grouped("pasi75", {"column": "arm", "reference": "PBO"}, "trial", simulated=True),
    ),
    "hospitals": (
        "ist_outcomes.csv",
        _grouped(
            "dependent", _ASPIRIN, "HOSPNUM", covariates={"AGE": {"kind": "linear"}, "RCONSC": {}}
        ),
    ),
    "factorial": (
        "ist_outcomes.csv",
        _grouped("dependent", {"columns": ["RXASP", "heparin"]}, None),
    ),
}
"""Real trials of each design. IST's need `with_dependency`."""


def with_dependency(ist: pd.DataFrame) -> pd.DataFrame:
    """With the outcome of being dead or dependent at six months, and without the follow-up."""
    dependent = ist["OCCODE"].map({1: 1, 2: 1, 3: 0, 4: 0})
    return ist.assign(dependent=dependent).drop(columns=["TD", "DIED", "OCCODE"])
