"""The app as Posit Connect serves it: under a sub-path, with a worker's id in its `<base>`."""

from starlette.applications import Starlette
from starlette.routing import Mount

from effectlens.explorer.app import create_app

PATH, WORKER = "/content/trial", "_w_5eed"
_served = create_app()


async def _with_base(scope, receive, send):
    async def rewrite(message):
        if "headers" in message:
            message["headers"] = [x for x in message["headers"] if x[0] != b"content-length"]
        if "body" in message:
            based = f'<head><base href="{WORKER}/">'.encode()
            message["body"] = message["body"].replace(b"<head>", based, 1)
        await send(message)

    await _served(scope, receive, rewrite if scope["path"] == f"{PATH}/" else send)


app = Starlette(routes=[Mount(f"{PATH}/{WORKER}", _served), Mount(PATH, _with_base)])
