import time
from pathlib import Path

import pytest

from tests.support.browsing import firefox_path, launch_firefox, serving

SAVE_SECONDS = 30


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("also_in_firefox"):
        metafunc.parametrize("engine", ["chromium", "firefox"])


@pytest.fixture
def engine():
    return "chromium"


@pytest.fixture(scope="module")
def firefox_downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(playwright, firefox_downloads):
    if not firefox_path():
        pytest.skip("needs firefox-esr or firefox on PATH, or its path in EFFECTLENS_FIREFOX")
    with launch_firefox(playwright, firefox_downloads) as launched:
        yield launched


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def window(browser):
    """A Chromium window that stays open, since a tab costs less than a window with an empty cache."""
    with browser.new_context() as context:
        context.new_page()
        yield context


@pytest.fixture
def visit(request, engine, server):
    """Open a tab, and so be a new visitor; afterwards, check for script errors and other hosts."""
    opener = request.getfixturevalue("firefox" if engine == "firefox" else "window")
    tabs, errors = [], []

    def visit(study="gusto", page="patient", width=1400, address=server.address):
        tabs.append(tab := opener.new_page())
        tab.set_viewport_size({"width": width, "height": 900})
        tab.on("pageerror", lambda error: errors.append(str(error)))
        own = (address, "blob:", "data:")
        tab.on("request", lambda sent: sent.url.startswith(own) or errors.append(sent.url))
        tab.goto(f"{address}/#study={study}&page={page}")
        tab.wait_for_selector("nav [aria-current]")
        return tab

    yield visit
    for tab in tabs:
        tab.close()
    assert not errors


@pytest.fixture
def watch_downloads(engine, firefox_downloads):
    """Given a page, give a function that waits for so many files, and gives their bytes by name.

    Firefox does not tell Playwright of a file that a script saves, so its folder is read.
    """

    def watch(page):
        events = []
        page.on("download", lambda download: events.append(download))
        for path in firefox_downloads.iterdir():
            path.unlink()

        def finished():
            if engine == "chromium":
                return {each.suggested_filename: Path(each.path()) for each in list(events)}
            paths = [path for path in firefox_downloads.iterdir() if path.suffix != ".part"]
            return {path.name: path for path in paths}

        def saved(count):
            deadline = time.monotonic() + SAVE_SECONDS
            while len(finished()) < count and time.monotonic() < deadline:
                page.wait_for_timeout(50)
            page.wait_for_timeout(400)  # For the last to be written, and any one too many.
            files = {name: path.read_bytes() for name, path in finished().items()}
            assert len(files) == count, list(files)
            return files

        return saved

    return watch
