import pytest

from benchmarks.browsing import serving


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Open a page as a new visitor; afterwards, check for script errors and other hosts."""
    contexts, errors = [], []

    def visit(study="gusto", page="patient", width=1400, address=server.address):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}))
        tab = contexts[-1].new_page()
        tab.on("pageerror", lambda error: errors.append(str(error)))
        own = (address, "blob:", "data:")
        tab.on("request", lambda sent: sent.url.startswith(own) or errors.append(sent.url))
        tab.goto(f"{address}/#study={study}&page={page}")
        tab.wait_for_selector("nav [aria-current]")
        return tab

    yield visit
    for context in contexts:
        context.close()
    assert not errors
