"""A visitor's private folder, and the commands that run in it as child processes."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Callable, Coroutine
from contextvars import Context
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from shiny import Session
from shiny.types import FileInfo

from ...errors import EffectLensError
from ...progress import read_progress

type Report = Callable[[str, float], None]
type Listen = Callable[[str], None]

_UNTRUSTED, _MISTAKE = 1, 2
# Further commands wait their turn, so that uploads cannot exhaust a shared machine.
_running = asyncio.Semaphore(4)


class Background:
    """A visitor's unfinished work, cancelled when they leave."""

    def __init__(self, session: Session) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        session.on_ended(self.cancel)

    def start(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        task = asyncio.create_task(work(), context=Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def cancel(self) -> None:
        self.abandon()
        await asyncio.gather(*self._tasks, return_exceptions=True)


class Workspace:
    """Nothing in it outlives the visit."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._backgrounds: list[Background] = []
        session.on_ended(self._close)

    @cached_property
    def _temporary(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="effectlens-")

    @property
    def folder(self) -> Path:
        return Path(self._temporary.name)

    def background(self) -> Background:
        self._backgrounds.append(Background(self._session))
        return self._backgrounds[-1]

    async def _close(self) -> None:
        for background in self._backgrounds:
            await background.cancel()
        if "_temporary" in vars(self):
            self._temporary.cleanup()

    def receive(self, upload: FileInfo, purpose: str) -> Path:
        """Move an upload here, in place of the last for this purpose; give its relative path."""
        shutil.rmtree(self.folder / purpose, ignore_errors=True)
        (self.folder / purpose).mkdir()
        path = Path(purpose, re.sub(r"[^\w. -]|^\.", "_", upload["name"][-60:]) or "upload")
        shutil.move(upload["datapath"], self.folder / path)
        return path

    async def run(
        self, *arguments: str, report: Report | None = None, listen: Listen | None = None
    ) -> tuple[bytes, list[str]]:
        """Run Python here; give its output and its notes. Cancelling kills it.

        `report` is told of its progress, and `listen` of each note that comes before any progress.
        """
        async with _running:
            child = await asyncio.create_subprocess_exec(
                sys.executable,
                "-P",
                *arguments,
                cwd=self.folder,
                env=os.environ
                | {
                    "EFFECTLENS_CACHE": str(self.folder),
                    "PYTHONUTF8": "1",
                    "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
                },
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                limit=2**24,
            )
            assert child.stdout and child.stderr
            try:
                output, notes = await asyncio.gather(
                    child.stdout.read(), _notes(child.stderr, report, listen)
                )
                await child.wait()
            finally:
                if child.returncode is None:
                    child.kill()
                    await child.wait()
        if child.returncode == _MISTAKE:
            raise EffectLensError("\n".join(notes).replace(f"{self.folder}{os.sep}", ""))
        # Python itself also exits with 1, when a module fails before it can catch anything.
        if child.returncode not in (0, _UNTRUSTED) or "Traceback (most recent call last):" in notes:
            raise EffectLensError(
                "The job stopped unexpectedly, perhaps for lack of memory. Try again, or run it "
                "from the command line to see why."
            )
        return output, notes


async def _notes(
    lines: asyncio.StreamReader, report: Report | None, listen: Listen | None
) -> list[str]:
    notes = []
    async for line in lines:
        text = line.decode().rstrip()
        if not (step := read_progress(text)):
            notes.append(text)
            if listen:
                listen(text)
            continue
        listen = None
        if report:
            report(*step)
    return notes
