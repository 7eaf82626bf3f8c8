"""Whole commands under default settings, by the clock, beside the first release in one run."""

import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import tomli_w

from effectlens.study.study_file import study_to_toml
from tests.support.browsing import chromium, serving
from tests.support.simulated import gusto_patients
from tests.support.studies import DATA, INDO

from .timing import EFFECTLENS, run

FIRST_RELEASE = "f85700e"
TRIPTANS = {
    "outcome": {"column": "r", "total": "n", "harmful": False},
    "treatment": {"column": "agent", "reference": "placebo"},
    "groups": {"column": "studyID"},
    "dose": {"column": "dose"},
}

type Environment = dict[str, str]


def unpack_first_release(folder: Path) -> Path:
    """A folder from which it can be imported, with the libraries that are installed here."""
    archive = subprocess.check_output(
        ["git", "archive", FIRST_RELEASE, "modelling", "fitted", "www"]
    )
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    package = (folder / "modelling").rename(folder / "effectlens")
    for name in ("fitted", "www"):
        (folder / name).rename(package / name)
    return folder


def first_plot(environment: Environment) -> float:
    """From starting the server to a drawn plot on the Dose-response page; the best of three."""
    seconds = []
    with chromium() as browser:
        for _ in range(3):
            page, start = browser.new_page(viewport={"width": 1400, "height": 1200}), perf_counter()
            with serving(env=os.environ | environment, stderr=subprocess.DEVNULL) as server:
                page.goto(f"{server.address}/#study=ssri", wait_until="commit")
                page.wait_for_function("document.querySelector('.js-plotly-plot .trace')")
                seconds.append(perf_counter() - start)
            page.close()
    return min(seconds)


def cases(folder: Path) -> dict[str, Callable[[Environment], float]]:
    """In order: the first fit compiles the kernels, which the others then find."""
    (folder / "indo.toml").write_text(study_to_toml(INDO))
    (folder / "triptans.toml").write_text(tomli_w.dumps(TRIPTANS))
    gusto_patients(100_000).to_csv(folder / "people.csv", index=False)

    def command(*arguments: object, out: str, runs: int = 1) -> Callable[[Environment], float]:
        def seconds(environment: Environment) -> float:
            (folder / out).unlink(missing_ok=True)
            whole = (*EFFECTLENS, *arguments, "--out", folder / out)
            return min(run(*whole, environment=environment)[0] for _ in range(runs))

        return seconds

    def fit(study: object, data: str, runs: int = 1) -> Callable[[Environment], float]:
        return command("fit", study, "--data", DATA / data, out="fit.nc", runs=runs)

    return {
        "first": fit(folder / "indo.toml", "indo_rct.csv"),
        "second": fit(folder / "indo.toml", "indo_rct.csv", runs=3),
        "ssri": fit("ssri", "ssri.csv"),
        "triptans": fit(folder / "triptans.toml", "triptans.csv"),
        "gusto": fit("gusto", "gusto.csv"),
        "scoring": command("predict", "gusto", folder / "people.csv", out="scores.csv"),
        "plot": first_plot,
    }


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        old = {"PYTHONPATH": str(unpack_first_release(folder / "old"))}
        versions = [
            x | {"NUMBA_CACHE_DIR": str(folder / f"kernels{n}")} for n, x in enumerate((old, {}))
        ]
        for version in versions:  # So that neither is timed while writing its bytecode.
            run(*EFFECTLENS, "check", "ssri", environment=version)
        for label, case in cases(folder).items():
            if label in sys.argv or len(sys.argv) == 1:
                before, now = map(case, versions)
                print(
                    f"{label:<10} {before:6.1f} s then, {now:6.1f} s now: {before / now:.1f}x",
                    flush=True,
                )


if __name__ == "__main__":
    main()
