"""Timing a whole command, and its memory."""

import os
import subprocess
import sys
from time import perf_counter

EFFECTLENS = (sys.executable, "-m", "effectlens")


def run(*command: object, environment: dict[str, str] | None = None) -> tuple[float, float]:
    """Wall-clock seconds and peak megabytes. A command that fails has no time."""
    # As on a user's machine, a second run finds the first one's bytecode.
    start, environment = (
        perf_counter(),
        os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | (environment or {}),
    )
    child = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return perf_counter() - start, usage.ru_maxrss / 1e3


def timed(label: str, *command: object, runs: int = 1) -> float:
    """Print and give the quickest run's seconds."""
    seconds, megabytes = min(run(*command) for _ in range(runs))
    print(f"{label:<58} {seconds:7.2f} s {megabytes:6.0f} MB", flush=True)
    return seconds
