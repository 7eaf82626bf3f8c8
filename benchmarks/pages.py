"""Slider to paint, and process start to first answer, beside stock Shiny with Plotly widgets.

Both apps draw the same figures in headless Chromium, in a window tall enough to show them all.
EffectLens's drawers are opened as soon as its answer is on screen.
A move is timed from the key press until every plot has been redrawn and the frame painted.
"""

import os
import sys
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

from tests.support.browsing import SERVE, chromium, serving


class Case(NamedTuple):
    study: str
    page: str
    key: str
    label: str
    slider: tuple[int, int, int]
    plots: tuple[str, ...]
    window: int


CASES = {
    "patient": Case(
        "gusto", "patient", "patient.sysbp", "Systolic blood pressure", (50, 220, 130),
        ("risks", "ARR", "RR", "OR", "what_if"), 3600,
    ),
    "time": Case(
        "colon", "patient", "at", "By this time", (10, 2500, 1826),
        ("risks", "ARR", "RR", "OR", "RMST_difference"), 4400,
    ),
    "age": Case(
        "colon", "patient", "patient.age", "Age", (25, 85, 61),
        ("risks", "ARR", "RR", "OR", "RMST_difference"), 4400,
    ),
    "dose": Case(
        "antipsychotics", "dose", "patient.age", "Age", (18, 75, 40),
        ("curve_0", "curve_1", "curve_2", "subgroups", "between_subgroups", "between_drugs"), 6000,
    ),
}  # fmt: skip

MOVES, STARTS = 11, 3
STOCK = (sys.executable, "-m", "shiny", "run", "--log-level", "warning", "benchmarks.stock_app:app")

# A widget can lose its updates for good. It is then left out, to the baseline's advantage.
_WATCH = """plots => { window.timed = new Promise(done => {
    const lines = () => [...document.querySelectorAll(plots)].map(
        plot => [...plot.querySelectorAll(".js-line")].map(line => line.getAttribute("d")).join());
    const before = lines();
    let drawn = 0, last;
    addEventListener("keydown", ({timeStamp}) => requestAnimationFrame(function check(now) {
        const redrawn = lines().filter((line, n) => line && line != before[n]).length;
        if (redrawn > drawn) setTimeout(() => (last = performance.now() - timeStamp));
        drawn = redrawn;
        if (drawn == before.length || now - timeStamp > 2000) setTimeout(() => done([last, drawn]));
        else requestAnimationFrame(check);
    }), {once: true, capture: true});
})}"""

_OPEN_DRAWERS = """() => {
    for (const drawer of document.querySelectorAll("[data-page]:not([hidden]) .drawer")) drawer.open = true;
    document.querySelector(".plot:not([hidden])").scrollIntoView({block: "nearest"});
}"""
_DRAWN = "document.querySelector('.js-plotly-plot .trace')"


def arrive(page: Any, address: str, stock: bool) -> tuple[float, float]:
    """The clock at the first answer and at the first plot, which for the stock app are one."""
    page.goto(address, wait_until="commit")
    page.wait_for_function(_DRAWN if stock else "document.querySelector('.answer .stats')")
    answered = perf_counter()
    if not stock:
        page.evaluate(_OPEN_DRAWERS)
        page.wait_for_function(_DRAWN)
    return answered, perf_counter()


def measure(browser: Any, name: str, stock: bool) -> tuple[float, float, float]:
    """Seconds to the first answer and to the first plot, and milliseconds per move."""
    case = CASES[name]
    plots = ", ".join(
        f"#{plot} .js-plotly-plot" if stock else f"[data-page={case.page}] [data-slot={plot}] .plot"
        for plot in case.plots
    )
    answers, pictures, moves = [], [], []
    for run in range(STARTS):
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        start, environment = perf_counter(), os.environ | {"BENCHMARK_CASE": name}
        with serving(command=STOCK if stock else SERVE, env=environment) as server:
            address = f"{server.address}/#study={case.study}"
            answered, drawn = arrive(page, address, stock)
            answers.append(answered - start)
            pictures.append(drawn - start)
            if run == 0:
                page.close()
                page = browser.new_page(viewport={"width": 1400, "height": case.window})
                arrive(page, address, stock)
                page.wait_for_timeout(5000)
                (
                    page.locator(".irs-line")
                    if stock
                    else page.get_by_label(f"{case.label} slider").first
                ).focus()
                for _ in range(MOVES):
                    page.evaluate(_WATCH, plots)
                    page.keyboard.press("ArrowRight")
                    milliseconds, redrawn = page.evaluate("timed")
                    moves.append(milliseconds)
                    if redrawn < len(case.plots):
                        print(
                            f"{'stock' if stock else 'EffectLens'}: only {redrawn} plots were redrawn"
                        )
                    page.wait_for_timeout(500)
            page.close()
    return median(answers), median(pictures), median(moves)


def main() -> None:
    with chromium() as browser:
        for name in sys.argv[1:] or CASES:
            ours, stock = (measure(browser, name, is_stock) for is_stock in (False, True))
            labels = ("start to answer, s", "start to first plot, s", "slider to paint, ms")
            for label, fast, slow in zip(labels, ours, stock, strict=True):
                print(
                    f"{name:<8} {label:<24} {fast:7.2f} against {slow:7.2f}: {slow / fast:.1f}x",
                    flush=True,
                )


if __name__ == "__main__":
    main()
