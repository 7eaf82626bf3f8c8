"""Running the app under uvicorn."""

import gc
import socket
import sys
from collections.abc import Sequence

import uvicorn

from ..errors import EffectLensError
from .app import create_app
from .uploading.access import LOOPBACK

_MAX_MESSAGE_BYTES = 2**20


def run(fits: Sequence[str], host: str, port: int, uploads: bool | None) -> None:
    app = create_app(fits, uploads if host in LOOPBACK else bool(uploads))
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise EffectLensError(
            f"Cannot listen on {host} port {port}: {error}. Try another --port."
        ) from error
    # Accepted sockets inherit this; without it each small reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"[{host}]" if ":" in host else host
    print(
        f"EffectLens is at http://{address}:{listener.getsockname()[1]}  (Ctrl-C stops it)",
        file=sys.stderr,
    )
    config = uvicorn.Config(
        app,
        ws_per_message_deflate=host not in LOOPBACK,
        log_level="warning",
        ws_max_size=_MAX_MESSAGE_BYTES,
        timeout_graceful_shutdown=3,
    )
    gc.freeze()  # Or every full collection would walk the libraries again, while visitors wait.
    try:
        uvicorn.Server(config).run([listener])
    except KeyboardInterrupt:
        return
