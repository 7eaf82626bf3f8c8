"""A visitor's own fit: the latest that they made or opened, which outlasts a reload of their tab."""

import asyncio
import secrets
from dataclasses import dataclass

from shiny import Session

from ..shelf import OWN_FIT, Shelved
from .workspace import Workspace

GRACE_SECONDS = 120
"""How long a fit waits for its tab to come back. The privacy sentence in `inputs.py` states it."""


@dataclass(frozen=True)
class FitFile:
    title: str
    content: bytes


class HeldFits:
    """Visitors' fit files, in memory only, each under a token that only its tab knows."""

    def __init__(self, grace_seconds: float = GRACE_SECONDS) -> None:
        self._grace_seconds = grace_seconds
        self._files: dict[str, FitFile] = {}

    def hold(self, file: FitFile) -> str:
        """Give the token that finds it."""
        token = secrets.token_urlsafe(32)
        self._files[token] = file
        return token

    def find(self, token: object) -> FitFile | None:
        return self._files.get(str(token))

    def forget(self, token: str) -> None:
        self._files.pop(token, None)

    def forget_soon(self, token: str) -> None:
        asyncio.get_running_loop().call_later(self._grace_seconds, self.forget, token)


class OwnFit:
    """Keeps one visitor's shelf, their browser and the held file in step."""

    def __init__(
        self, session: Session, workspace: Workspace, shelf: dict[str, Shelved], held: HeldFits
    ) -> None:
        self._session, self._workspace, self._shelf, self._held = session, workspace, shelf, held
        self._token, self._has_left = "", False
        session.on_ended(self._leave)

    def _leave(self) -> None:
        self._has_left = True
        if self._token:
            self._held.forget_soon(self._token)

    async def adopt(self, own: Shelved) -> None:
        """Put this fit in place of their last, on every page."""
        if self._shelf.get(OWN_FIT) is not own:
            content = await asyncio.to_thread(own.path.read_bytes)
            await self._shelve(own, FitFile(own.title, content), is_new=True)

    async def explore(self, own: Shelved) -> None:
        """Adopt this fit, and go to its first page."""
        await self.adopt(own)
        await self._session.send_custom_message("explore", {"name": OWN_FIT})

    async def recover(self, token: object) -> None:
        """Bring back the fit that this tab had before it was reloaded, if it is still held."""
        if OWN_FIT not in self._shelf and (file := self._held.find(token)):
            path = self._workspace.folder / "recovered.nc"
            await asyncio.to_thread(path.write_bytes, file.content)
            await self._shelve(Shelved(path, file.title), file, is_new=False)

    async def _shelve(self, own: Shelved, file: FitFile, is_new: bool) -> None:
        if self._has_left:  # While the file was being copied; nothing would ever let go of it.
            return
        self._held.forget(self._token)
        self._shelf[OWN_FIT], self._token = own, self._held.hold(file)
        await self._session.send_custom_message(
            "own-fit", {"name": OWN_FIT, "title": own.title, "token": self._token, "isNew": is_new}
        )
