import asyncio
import json

from websockets.asyncio.client import connect

from benchmarks.visitors import slider
from tests.support.browsing import serving


def test_an_idle_visitor_hears_nothing_of_anothers_moves():
    async def heard_meanwhile(server):
        address = f"ws://127.0.0.1:{server.port}/websocket/"
        async with connect(address, proxy=None) as idle, slider(server, "gusto") as move:
            await idle.send(json.dumps({"method": "init", "data": {}}))
            while '"values"' not in await idle.recv():
                pass
            for step in range(20):
                await move(step / 20)
            await idle.send(json.dumps({"method": "unknown", "tag": 1, "args": []}))
            heard = []
            while '"response"' not in (message := await idle.recv()):
                heard.append(message)
            return heard

    with serving("gusto") as server:
        assert len(asyncio.run(heard_meanwhile(server))) <= 2
