"""The real trials with outcomes other than binary, as studies, for the benchmarks and the tests."""

from typing import Any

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
