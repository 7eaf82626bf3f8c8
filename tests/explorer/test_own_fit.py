import asyncio

from effectlens.explorer.uploading.own_fit import FitFile, HeldFits


def test_a_held_fit_is_found_only_by_its_token_and_only_until_its_grace_ends():
    async def check():
        held, file = HeldFits(grace_seconds=0.01), FitFile("Trial", b"fit")
        left, staying = held.hold(file), held.hold(file)
        assert left != staying and len(left) > 40
        assert not any(map(held.find, (None, "", left[:-1], [left], {})))
        held.forget_soon(left)
        assert held.find(left) is file
        await asyncio.sleep(0.05)
        assert held.find(left) is None and held.find(staying) is file

    asyncio.run(check())
