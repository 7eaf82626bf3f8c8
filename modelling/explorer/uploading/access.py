"""Who may upload, and how much."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response

from ...study.limits import MAX_FILE_BYTES

LOOPBACK = ("127.0.0.1", "::1", "localhost")

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_CONNECT_VARIABLES = ("POSIT_PRODUCT", "RSTUDIO_PRODUCT")


def owner_choice() -> bool | None:
    """EFFECTLENS_UPLOADS, where the owner has set it."""
    given = os.environ.get("EFFECTLENS_UPLOADS", "").strip().casefold()
    return given in ("on", "1", "true", "yes") if given else None


def may_upload(scope: Mapping[str, Any], uploads: bool | None) -> bool:
    """Unless the owner has decided, only a browser on this machine that came here directly."""
    if uploads is not None:
        return uploads
    headers = Headers(raw=scope["headers"])
    host = headers.get("host", "")
    return (
        (scope.get("client") or [""])[0] in LOOPBACK
        and urlsplit(f"//{host}").hostname in LOOPBACK
        and urlsplit(headers.get("origin", f"//{host}")).netloc == host
        and not any(name in headers for name in _PROXY_HEADERS)
        and not any(name in os.environ for name in _CONNECT_VARIABLES)
    )


def upload_refusal(scope: Mapping[str, Any], uploads: bool | None) -> Response | None:
    """Shiny would store any upload, of any size, whether or not a page asks for one."""
    if scope["type"] != "http" or scope["method"] != "POST":
        return None
    if not may_upload(scope, uploads):
        return PlainTextResponse("Uploads are turned off here.", 403)
    size = Headers(raw=scope["headers"]).get("content-length", "")
    if not size.isdecimal() or int(size) > MAX_FILE_BYTES:
        return PlainTextResponse(f"The limit is {MAX_FILE_BYTES // 2**20:,} MB.", 413)
    return None
