"""Each kind of outcome and design through each interface, on a small simulated trial and a large one.

Python is timed once its libraries are loaded, and a command whole. A page is timed from the click on
its tab until its first panel shows; a slider, until the server replies.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from playwright.sync_api import Browser

import effectlens
from effectlens.study.spec import Study
from effectlens.study.study_file import study_to_toml
from effectlens.views.controls import read_settings
from effectlens.views.page import OpenPage
from effectlens.views.pages import pages_of
from tests.support.browsing import chromium, serving
from tests.support.simulated import OUTCOMES, arms_study, outcome_of, outcomes_data

from .timing import EFFECTLENS, run

SIZES, SCORED = (500, 20_000), 10_000
STUDIES = {
    "binary": arms_study(outcome={"kind": "binary", "column": "died", "harmful": True}),
    **{name: arms_study(outcome=outcome_of(name)) for name in OUTCOMES},
}
STUDIES |= {
    name: Study.model_validate(STUDIES["binary"].model_dump(exclude_unset=True) | design)
    for name, design in {
        "centres": {"groups": {"column": "centre"}},
        "trials": {"groups": {"column": "trial"}},
        "factorial": {"treatment": {"columns": ["arm", "diet"]}},
    }.items()
}


def trial(study: Study, size: int) -> pd.DataFrame:
    rng = np.random.default_rng(size)
    designed = outcomes_data(size, seed=77).assign(
        centre=rng.integers(int(size**0.5), size=size),
        trial=rng.integers(4 + size // 1000, size=size),
        diet=rng.choice(["none", "strict"], size),
    )
    return designed[study.columns]


def seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def on_pages(browser: Browser, path: Path) -> dict[str, float]:
    """The slowest of a fit's pages to open."""
    with serving(path) as server, browser.new_page() as tab:
        tab.goto(server.address)
        tab.wait_for_selector(".answer .stats")
        tab.wait_for_function("window.Plotly")
        waits = []
        for name in tab.locator("nav button").all_inner_texts()[1:-2]:
            start = perf_counter()
            tab.locator("nav").get_by_text(name).click()
            tab.wait_for_selector(f"[data-page][aria-label='{name}'] [data-slot] h2:visible")
            waits.append(perf_counter() - start)
    return {"page": max(waits)}


def slider(fit: effectlens.Fit) -> float:
    page = OpenPage(pages_of(fit)["patient"], fit, fit.study)
    moves = (read_settings(page.controls, {"patient.age": age}) for age in range(50, 61))
    return median(seconds(lambda settings=settings: page.update(settings)) for settings in moves)


def measure(browser: Browser, folder: Path, study: Study, size: int) -> dict[str, float]:
    data, fit, people = trial(study, size), folder / "fit.nc", folder / "people.csv"
    data.to_csv(folder / "data.csv", index=False)
    trial(study, SCORED)[list(study.covariates)].to_csv(people, index=False)
    (folder / "study.toml").write_text(study_to_toml(study))
    commands = {
        "fit": ("fit", folder / "study.toml", "--data", folder / "data.csv", "--out", fit),
        "summary": ("summary", fit),
        "score": ("predict", fit, people, "--out", folder / "scores.csv"),
        "validate": ("validate", fit, folder / "data.csv"),
        "report": ("report", fit, "--out", folder / "report.html"),
    }
    times = {name: run(*EFFECTLENS, *arguments)[0] for name, arguments in commands.items()}
    loaded = effectlens.load(fit)
    times["score in Python"] = seconds(lambda: loaded.predict(people))
    return times | on_pages(browser, fit) | {"slider": slider(loaded)}


def main() -> None:
    with chromium() as browser:
        for name in sys.argv[1:] or STUDIES:
            effectlens.fit(STUDIES[name], trial(STUDIES[name], SIZES[0]), quick=True)  # Compiles.
            for size in SIZES:
                with TemporaryDirectory() as folder:
                    times = measure(browser, Path(folder), STUDIES[name], size)
                listed = "  ".join(f"{job} {each:.3g}" for job, each in times.items())
                print(f"{name:<10} {size:>6,}  {listed}", flush=True)


if __name__ == "__main__":
    main()
