from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pandas as pd
import pytest
import rdata

from effectlens.errors import EffectLensError
from effectlens.examples import gusto


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A loopback server with a made-up three-patient trial in GUSTO's place."""
    frame = pd.DataFrame({"tx": pd.Categorical(["SK", "SK", "tPA"]), "day30": [1.0, 0.0, 0.0]})
    rdata.write_rda(tmp_path / "made.rda", {"gusto": frame})
    content = (tmp_path / "made.rda").read_bytes()
    site = SimpleNamespace(body=content, length=None, status=200, hits=0, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.hits += 1
            self.send_response(site.status)
            self.send_header("Content-Length", str(site.length or len(site.body)))
            self.end_headers()
            self.wfile.write(site.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("EFFECTLENS_CACHE", str(site.cache))
        monkeypatch.setattr(gusto, "URL", f"http://127.0.0.1:{server.server_port}/gusto.rda")
        monkeypatch.setattr(gusto, "DEATHS_AND_PATIENTS", {"SK": (1, 2), "tPA": (0, 1)})
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield site
        server.shutdown()


def test_downloads_once_and_again_if_the_copy_is_damaged(site):
    assert gusto.fetch().read_bytes() == gusto.fetch().read_bytes() == site.body
    assert site.hits == 1
    gusto.fetch().write_bytes(site.body[:50])
    assert gusto.fetch().read_bytes() == site.body


@pytest.mark.parametrize("fault", ["cut", "page", "absent", "other trial"])
def test_a_bad_download_leaves_nothing(site, fault):
    if fault == "cut":
        site.body, site.length = site.body[:50], len(site.body)
    elif fault == "page":
        site.body = b"<html>Sign in to this network</html>"
    elif fault == "absent":
        site.status = 404
    else:
        gusto.DEATHS_AND_PATIENTS["SK"] = (2, 2)
    with pytest.raises(EffectLensError, match="--data"):
        gusto.fetch()
    assert not list(site.cache.iterdir())


def test_the_real_file_passes_the_check(shared, tmp_path, monkeypatch):
    (tmp_path / "gusto.rda").write_bytes(shared("data/gusto.rda").read_bytes())
    monkeypatch.setenv("EFFECTLENS_CACHE", str(tmp_path))
    monkeypatch.setattr(gusto, "URL", "")
    assert gusto.fetch() == tmp_path / "gusto.rda"
