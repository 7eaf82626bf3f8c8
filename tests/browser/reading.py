"""Reading a page as its user would."""

from pathlib import Path

from axe_playwright_python.sync_playwright import Axe


def _in_sight(found):
    """With any drawer or fold around it opened, as its user would."""
    found.first.wait_for(state="attached")
    found.first.evaluate(
        "item => { for (let box = item; (box = box.parentElement?.closest('details')); ) box.open = true }"
    )
    found.page.wait_for_selector(".drawer.behind[open]", state="detached")
    return found


def panel(page, name):
    return _in_sight(page.locator(f"[data-page]:not([hidden]) [data-slot='{name}']"))


def field(page, label):
    return _in_sight(page.locator("[data-page]:not([hidden])").get_by_label(label, exact=True))


def plotted(page, name):
    """The traces that Plotly has drawn in a panel, once the page is at rest."""
    page.wait_for_selector("form[aria-busy]", state="detached")
    plot = panel(page, name).locator(".plot")
    plot.scroll_into_view_if_needed()
    drawn = "plot => `${plot.data?.map(t => t.y)}` == `${plot.figure.data.map(t => t.y)}`"
    page.wait_for_function(drawn, arg=plot.element_handle())
    return plot.evaluate("plot => plot.data.map(({x, y, name}) => ({x, y, name}))")


def downloaded(page, control):
    with page.expect_download() as event:
        control.click()
    return Path(event.value.path())


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], each["nodes"][0]["html"][:200]) for each in serious]


def shown(row, factor=100, decimals=1):
    """An estimate from the Python interface, as the pages write it."""
    values = [factor * row[key] for key in ("median", "lower", "upper")]
    texts = [f"{x:.{2 if abs(x) < 0.995 else decimals}f}".replace("-", "−") for x in values]
    return "{} ({} to {})".format(*texts)
