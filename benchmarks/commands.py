"""Whole commands on the real trials, by the clock, on every core."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from effectlens.study.files import study_to_toml

from .simulated import arms_study, dose_study
from .studies import DATA
from .timing import EFFECTLENS, timed


def small_fit(folder: Path) -> None:
    study = arms_study(
        simulated=False,
        outcome={"column": "outcome", "event": "1_yes", "harmful": True},
        treatment={"column": "rx", "reference": "0_placebo"},
        covariates={name: {} for name in ("age", "risk", "gender", "sod", "pep")},
    )
    (folder / "indo.toml").write_text(study_to_toml(study))
    data, out = DATA / "indo_rct.csv", folder / "fit.nc"
    script = ("-m", "benchmarks.plain_script")
    plain = timed(
        "indo_rct: plain PyMC script, one model", sys.executable, *script, data, out, runs=3
    )
    fit = (*EFFECTLENS, "fit", folder / "indo.toml", "--data", data, "--out", out)
    for label, options in (("--quick, two models", ["--quick"]), ("in full, seven models", [])):
        print(
            f"  {plain / timed(f'indo_rct: fit {label}', *fit, *options, runs=3):.1f}x the plain script"
        )


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        small_fit(folder)
        timed("--help", *EFFECTLENS, "--help", runs=3)
        (folder / "one.csv").write_text("age,pulse,sysbp,Killip,pmi,miloc\n70,80,120,II,no,Other\n")
        timed("predict, one patient", *EFFECTLENS, "predict", "gusto", folder / "one.csv", runs=3)
        timed("curve", *EFFECTLENS, "curve", "antipsychotics", "--dose", 100, runs=3)
        timed(
            "report gusto", *EFFECTLENS, "report", "gusto", "--out", folder / "report.html", runs=3
        )
        outcome = {"column": "weight_gain", "total": "n", "harmful": True}
        fourteen = dose_study(
            {"column": "olanzapine_mg_per_day", "knots": "auto"}, outcome=outcome, simulated=False
        )
        (folder / "fourteen.toml").write_text(study_to_toml(fourteen))
        fits = {
            "gusto --quick": ("gusto", "gusto.csv", "--quick"),
            "gusto, with its ladder and other priors": ("gusto", "gusto.csv"),
            "ist, with its ladder, priors and further outcome": ("ist", "ist.csv"),
            "antipsychotics (simulated)": ("antipsychotics", "simulated_antipsychotics.csv"),
            "ssri, with its knot search": ("ssri", "ssri.csv"),
            "14 drugs in 57 trials, with the knot search": (
                folder / "fourteen.toml",
                "antipsychotic_weight_gain.csv",
            ),
        }
        for label, (study, data, *options) in fits.items():
            timed(
                f"fit {label}",
                *EFFECTLENS,
                "fit",
                study,
                "--data",
                DATA / data,
                "--out",
                folder / "fit.nc",
                *options,
            )


if __name__ == "__main__":
    main()
