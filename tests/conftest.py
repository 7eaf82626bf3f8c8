import os
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(os.environ.get("EFFECTLENS_TEST_DATA", Path(__file__).parents[2] / "shared"))

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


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
