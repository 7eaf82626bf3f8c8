"""Whole commands on the real trials, by the clock, on every core."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from effectlens.study.study_file import study_to_toml
from tests.support.simulated import dose_study
from tests.support.studies import DATA, INDO

from .timing import EFFECTLENS, timed


def small_fit(folder: Path) -> None:
    (folder / "indo.toml").write_text(study_to_toml(INDO))
    data, out = DATA / "indo_rct.csv", folder / "fit.nc"
    script = ("-m", "benchmarks.plain_script")
    plain = timed(
        "indo_rct: plain PyMC script, one model", sys.executable, *script, data, out, runs=5
    )
    fit = (*EFFECTLENS, "fit", folder / "indo.toml", "--data", data, "--out", out)
    for label, options in (("--quick, two models", ["--quick"]), ("in full, six models", [])):
        print(
            f"  {plain / timed(f'indo_rct: fit {label}', *fit, *options, runs=5):.1f}x the plain script"
        )


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        small_fit(folder)
        timed("--help", *EFFECTLENS, "--help", runs=3)
        outcome = {"column": "weight_gain", "total": "n", "harmful": True}
        fourteen = dose_study({"column": "olanzapine_mg_per_day"}, outcome=outcome, simulated=False)
        (folder / "fourteen.toml").write_text(study_to_toml(fourteen))
        fits = {
            "gusto --quick": ("gusto", "gusto.csv", "--quick"),
            "gusto, with its ladder and other priors": ("gusto", "gusto.csv"),
            "antipsychotics (simulated)": ("antipsychotics", "simulated_antipsychotics.csv"),
            "14 drugs in 57 trials": (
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
