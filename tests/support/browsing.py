"""Starting a server on loopback and headless browsers, for the benchmarks and the tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Playwright, sync_playwright

SERVE = (sys.executable, "-m", "effectlens", "serve")

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-gpu",
]
_QUIET_FIREFOX: dict[str, str | float | bool] = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.provider.mozilla.updateURL": "",
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # Whatever those miss has no way out: pages are visited by number, and no name is looked up.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
_START_SECONDS = 90


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def listening(command: Sequence[object], port: int, **options: Any) -> Iterator[Server]:
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.01)
            yield Server(process, port)
        finally:
            process.terminate()


@contextmanager
def serving(
    *arguments: object, command: Sequence[object] = SERVE, **options: Any
) -> Iterator[Server]:
    port = free_port()
    with listening([*command, *arguments, "--port", port], port, **options) as server:
        yield server


def chromium_path() -> str | None:
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("EFFECTLENS_CHROMIUM") or next(filter(None, found), None)


def firefox_path() -> str | None:
    found = map(shutil.which, ("firefox-esr", "firefox"))
    return os.environ.get("EFFECTLENS_FIREFOX") or next(filter(None, found), None)


def launch_chromium(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=chromium_path(), args=_QUIET)


def launch_firefox(playwright: Playwright, downloads: Path) -> Browser:
    """The system's own Firefox, driven through WebDriver BiDi. It saves files in `downloads`."""
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=firefox_path(),
        downloads_path=downloads,
        firefox_user_prefs=_QUIET_FIREFOX,
        # Without this, a released Firefox ignores the preference for its settings server.
        env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        yield browser
