"""Whole commands on the real trials, by the clock, on every core."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from effectlens.study.spec import Study
from effectlens.study.study_file import study_to_toml
from tests.support.outcomes import DESIGNS, IST_COVARIATES, TRIALS, with_dependency
from tests.support.simulated import dose_study
from tests.support.simulated_trials import network_designs, trials_data, trials_study
from tests.support.studies import DATA, FILES, INDO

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


def whole_fit(folder: Path, label: str, study: Study | str, data: Path | pd.DataFrame) -> float:
    if isinstance(study, Study):
        (path := folder / "study.toml").write_text(study_to_toml(study))
        study = str(path)
    if isinstance(data, pd.DataFrame):
        data.to_csv(path := folder / "data.csv", index=False)
        data = path
    return timed(
        f"fit {label}", *EFFECTLENS, "fit", study, "--data", data, "--out", folder / "fit.nc"
    )


def ist(folder: Path) -> None:
    """One large trial with the same covariates, by the kind of outcome and with its hospitals."""
    data = pd.read_csv(DATA / "ist_outcomes.csv")

    def adjusted(study: Study, **changes: object) -> Study:
        written = study.model_dump(exclude_unset=True) | {"covariates": IST_COVARIATES}
        return Study.model_validate(written | changes)

    died = {"kind": "binary", "column": "DIED", "harmful": True}
    times, hospitals = TRIALS["ist deaths"][1], DESIGNS["hospitals"][1]
    binary = whole_fit(folder, "IST, death as yes or no", adjusted(times, outcome=died), data)
    timed_deaths = whole_fit(folder, "IST, time to death", adjusted(times), data)
    print(f"  {timed_deaths / binary:.1f}x the binary fit")
    whole_fit(folder, "IST, four levels", adjusted(TRIALS["ist levels"][1]), data)
    data = with_dependency(data)
    alone = whole_fit(folder, "IST, dependency", adjusted(hospitals, groups=None), data)
    grouped = whole_fit(folder, "IST, dependency by hospital", adjusted(hospitals), data)
    print(f"  {grouped / alone:.1f}x the fit without them")


def others(folder: Path) -> None:
    timed("--help", *EFFECTLENS, "--help", runs=3)
    whole_fit(
        folder, "antipsychotics (simulated)", "antipsychotics", DATA / FILES["antipsychotics"]
    )
    outcome = {"column": "weight_gain", "total": "n", "harmful": True}
    fourteen = dose_study({"column": "olanzapine_mg_per_day"}, outcome=outcome, simulated=False)
    whole_fit(folder, "14 drugs in 57 trials", fourteen, DATA / "antipsychotic_weight_gain.csv")
    network = trials_data(network_designs(200, 20), 0.2)
    whole_fit(folder, "20 arms in 200 trials (simulated)", trials_study(), network)


def main() -> None:
    for job in (small_fit, ist, others):
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            with TemporaryDirectory() as folder:
                job(Path(folder))


if __name__ == "__main__":
    main()
