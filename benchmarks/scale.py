"""Whole commands on simulated data at the usual size and at ten times that."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit

from effectlens.study.spec import Study
from effectlens.study.study_file import study_to_toml
from tests.support.simulated import arms_data, arms_study, dose_data, dose_study, gusto_patients

from .timing import EFFECTLENS, timed


def fit(folder: Path, label: str, study: Study, data: pd.DataFrame) -> None:
    (folder / "study.toml").write_text(study_to_toml(study))
    data.to_csv(folder / "data.csv", index=False)
    options = ("--data", folder / "data.csv", "--out", folder / "fit.nc", "--quick")
    timed(label, *EFFECTLENS, "fit", folder / "study.toml", *options)


def patients(folder: Path, times: int) -> None:
    data = arms_data(40_000 * times)
    data[["age", "marker"]] += np.random.default_rng(0).random((len(data), 2)) - 0.5
    fit(folder, f"fit {len(data):,} patients, every value distinct", arms_study(), data)


def trials(folder: Path, times: int) -> None:
    data = dose_data(14 * times, drugs=("alpha", "beta", "gamma"))
    fit(folder, f"fit {14 * times} trials of three drugs", dose_study(), data)


def covariates(folder: Path, times: int) -> None:
    rng, count, size = np.random.default_rng(0), 6 * times, 10_000
    numbers = rng.normal(size=(size, count)) + 0.5 * rng.normal(size=(size, 1))
    treated = rng.random(size) < 0.5
    died = rng.random(size) < expit(
        -1.5 - 0.4 * treated + numbers @ rng.normal(0, count**-0.5, count)
    )
    kinds = {f"x{n}": ("smooth", "linear", "category")[n % 3] for n in range(count)}
    data = pd.DataFrame(numbers, columns=list(kinds)).round(5)
    data = data.apply(lambda x: np.digitize(x, [-0.5, 0.5]) if kinds[x.name] == "category" else x)
    data = data.assign(arm=np.where(treated, "drug", "placebo"), died=died)
    study = arms_study(covariates={name: {"kind": kind} for name, kind in kinds.items()})
    fit(folder, f"fit {count} covariates, a third smooth, {size:,} patients", study, data)


def scoring(folder: Path, times: int) -> None:
    size = 100_000 * times
    gusto_patients(size).to_csv(folder / "people.csv", index=False)
    options = (folder / "people.csv", "--out", folder / "scores.csv")
    timed(f"score {size:,} patients", *EFFECTLENS, "predict", "gusto", *options)


def main() -> None:
    jobs: list[Callable[[Path, int], None]] = [patients, trials, covariates, scoring]
    for job in jobs:
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            for times in (1, 10):
                with TemporaryDirectory() as folder:
                    job(Path(folder), times)


if __name__ == "__main__":
    main()
