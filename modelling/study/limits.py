"""The most that is read. Each is well above what a trial needs, and is refused at once."""

MAX_FILE_BYTES = 2**30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_LEVELS = 200
MAX_GROUPS = 1_000
MAX_ARMS = 50
MAX_DRUGS = 100
MAX_COVARIATES = 200

SMALLEST_COUNT = 5
"""Nothing that is stored describes fewer patients."""
