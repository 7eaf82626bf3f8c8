"""Defaults that the commands show in `--help`, kept apart so that it need not load NumPy."""

from typing import Literal

Sampler = Literal["fast", "pymc"]

SEED = 1
PATIENT_INTERVAL = 0.89
DOSE_INTERVAL = 0.95
