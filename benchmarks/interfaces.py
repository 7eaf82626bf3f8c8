"""Each feature through Python, the command and the page, on a small input and a large one.

Python is timed once its libraries are loaded; a command, whole; a page, from the click to the result.
During each page's job a bystander moves a slider, to show whether the job stalls other visitors.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from playwright.sync_api import Browser, Page, expect

import effectlens
from effectlens.effects.dose.response import dose_response
from effectlens.examples.catalogue import load_study
from effectlens.study.spec import Study
from effectlens.study.study_file import study_to_toml
from tests.support.browsing import Server, chromium, serving
from tests.support.simulated import dose_data, dose_study, gusto_patients
from tests.support.studies import DATA, INDO

from .timing import EFFECTLENS, run
from .visitors import bystander


def show(interface: str, seconds: float, remark: str = "") -> None:
    print(f"  {interface:<8} {seconds:6.2f} s  {remark}".rstrip(), flush=True)


def in_python(call: Callable[..., object], *arguments: object, **options: object) -> None:
    start = perf_counter()
    call(*arguments, **options)
    show("Python", perf_counter() - start)


def as_command(*arguments: object) -> None:
    show("command", run(*EFFECTLENS, *arguments)[0])


@dataclass(frozen=True)
class Bench:
    browser: Browser
    server: Server
    folder: Path

    @contextmanager
    def visit(self, study: str, page: str) -> Iterator[Page]:
        with self.browser.new_page(viewport={"width": 1400, "height": 900}) as tab:
            tab.goto(f"{self.server.address}/#study={study}&page={page}")
            tab.wait_for_selector("nav [aria-current]")
            yield tab

    @contextmanager
    def timing(self, tab: Page) -> Iterator[None]:
        tab.wait_for_timeout(2000)
        with bystander(self.server) as replies:
            start = perf_counter()
            yield
            seconds = perf_counter() - start
        waits = f"median {1000 * median(replies):.0f} ms, longest {1000 * max(replies):.0f} ms"
        show("page", seconds, f"a bystander's replies: {waits}")


def _fit_by_step(study: Study, data: Path) -> None:
    steps: Counter[str] = Counter()
    current, since = "Reading", perf_counter()

    def progress(step: str, _: float) -> None:
        nonlocal current, since
        steps[current] += perf_counter() - since
        current, since = step.split()[0].rstrip(","), perf_counter()

    effectlens.fit(study, data, progress=progress)
    progress("Done", 1)
    show("Python", steps.total(), ", ".join(f"{step} {x:.1f}" for step, x in steps.items()))


def fitting(bench: Bench) -> None:
    path, out = bench.folder / "study.toml", bench.folder / "fit.nc"
    effectlens.fit(INDO, DATA / "indo_rct.csv", quick=True)
    for name in ("indo_rct", "ist", "ssri"):
        study, data = INDO if name == "indo_rct" else load_study(name), DATA / f"{name}.csv"
        path.write_text(study_to_toml(study))
        print(f"compare {name}")
        in_python(effectlens.compare, study, data)
        as_command("compare", path, "--data", data)
        print(f"fit {name}")
        _fit_by_step(study, data)
        as_command("fit", path, "--data", data, "--out", out)
        with bench.visit("gusto", "fit") as tab:
            tab.locator("#fit-data").set_input_files(data)
            tab.get_by_label("Edit it by hand").check()
            tab.get_by_label("Its text").fill(path.read_text())
            with bench.timing(tab):
                tab.locator("#fit-start").click()
                tab.get_by_text("The fit passed its checks.").wait_for(timeout=600_000)


def scoring(bench: Bench) -> None:
    path, fit = bench.folder / "patients.csv", effectlens.load("gusto")
    for count in (10, 50_000):
        print(f"score {count:,} patients")
        gusto_patients(count).to_csv(path, index=False)
        in_python(fit.predict, path)
        as_command("predict", "gusto", path, "--out", bench.folder / "scores.csv")
        with bench.visit("gusto", "score") as tab:
            tab.locator("#score-patients").set_input_files(path)
            tab.get_by_text("Upload complete").wait_for()
            with bench.timing(tab):
                tab.locator("#score-start").click()
                tab.get_by_text("Download a row for each patient").wait_for()


def _slot(tab: Page, name: str) -> Any:
    return tab.locator(f"[data-page]:not([hidden]) [data-slot={name}]")


def dose_answers(bench: Bench) -> None:
    for name in ("antipsychotics", "drugs"):
        source = name if name == "antipsychotics" else bench.folder / "drugs.nc"
        fit = effectlens.load(source)
        label = f"{len(fit.record.drugs)} drugs, simulated"
        print(f"curve, {label}")
        in_python(fit.curve, 20)
        as_command("curve", source, "--dose", 20)
        print(f"ranking, {label}")
        common_range = dose_response(fit).common_range()
        assert common_range
        middle = round(sum(common_range) / 2)
        in_python(fit.tables, "dose", rank_to=middle)
        with bench.visit(name, "dose") as tab:
            tab.get_by_text("Comparisons", exact=True).click()
            _slot(tab, "ranking").scroll_into_view_if_needed()
            with bench.timing(tab):
                tab.get_by_label("To dose", exact=True).fill(str(middle))
                expect(_slot(tab, "ranking")).to_contain_text(f"to {middle}, where")
            print(f"download every trial's draws, {label}")
            tab.get_by_text("Trial by trial", exact=True).click()
            _slot(tab, "forest").scroll_into_view_if_needed()
            with bench.timing(tab), tab.expect_download():
                _slot(tab, "forest").get_by_text("Draws CSV").click()


def reporting(bench: Bench) -> None:
    out = bench.folder / "report.html"
    for source in ("gusto", bench.folder / "drugs.nc"):
        print(f"report {Path(source).stem}; on the page, opening Evidence")
        in_python(effectlens.load(source).report, out)
        as_command("report", source, "--out", out)
        with bench.visit(Path(source).stem, "") as tab, bench.timing(tab):
            tab.locator("nav").get_by_text("Evidence").click()
            _slot(tab, "verdict").wait_for()


def main() -> None:
    with TemporaryDirectory() as name, chromium() as browser:
        many = Path(name, "drugs.nc")
        data = dose_data(70, drugs=tuple(f"drug {n + 1}" for n in range(14)))
        # Knots give each trial a curve, and a common scale lets the drugs be ranked over a range.
        effectlens.fit(dose_study({"knots": 3, "common_scale": True}), data, out=many)
        with serving("gusto", "antipsychotics", many) as server:
            for job in (fitting, scoring, dose_answers, reporting):
                if job.__name__ in sys.argv or len(sys.argv) == 1:
                    job(Bench(browser, server, Path(name)))


if __name__ == "__main__":
    main()
