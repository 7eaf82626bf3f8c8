import gc
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

import effectlens
from effectlens import cli
from tests.support.browsing import chromium_path, launch_chromium
from tests.support.simulated import arms_data, arms_study

SHARED = Path(os.environ.get("EFFECTLENS_TEST_DATA", Path(__file__).parents[2] / "shared"))

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_configure():
    """Many tests start Python afresh, and each start would compile the whole package again."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    """Fits collect garbage between their steps, and would search every library's objects each time."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """Find a file of trial data or reference values, which the project may not redistribute."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"{name} is not distributed with the project; set EFFECTLENS_TEST_DATA")
        return SHARED / name

    return find


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EFFECTLENS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def bundled():
    return cache(effectlens.load)


@pytest.fixture(scope="session")
def small_fit():
    """A simulated trial of 500 patients, fitted once."""
    return effectlens.fit(arms_study(), arms_data(500), quick=True)


@pytest.fixture
def command(capsys):
    """Run the command line in this process; give its status, output and messages."""

    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def playwright():
    expect.set_options(timeout=30_000)
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    if not chromium_path():
        pytest.skip("browser tests need chromium on PATH, or its path in EFFECTLENS_CHROMIUM")
    with launch_chromium(playwright) as launched:
        yield launched
