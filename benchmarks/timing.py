"""Timing a whole command, and its memory."""

import os
import subprocess
import sys
from time import perf_counter

EFFECTLENS = (sys.executable, "-m", "effectlens")


def timed(label: str, *command: object, runs: int = 1) -> float:
    """Print and give the quickest run's wall-clock seconds."""
    results = []
    for _ in range(runs):
        start = perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        results.append((perf_counter() - start, usage.ru_maxrss / 1e3, child.returncode))
    seconds, megabytes, status = min(results)
    print(
        f"{label:<58} {seconds:7.1f} s {megabytes:6.0f} MB" + f"  exit {status}" * bool(status),
        flush=True,
    )
    return seconds
