"""The most that is read. Each is well above what a trial needs, and is refused at once."""

MAX_FILE_BYTES = 2**30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_LEVELS = 200
MAX_OUTCOME_LEVELS = 30
MAX_GROUPS = 1_000
MAX_ARMS = 50
MAX_DRUGS = 100
MAX_COVARIATES = 200

SMALLEST_COUNT = 5
"""Nothing that is stored describes fewer patients."""

# A model's size. At these limits a fit stays under 4 GB.
MAX_SHARED_COEFFICIENTS = 2_500
MAX_COEFFICIENTS = 6_000
MAX_TABLE_CELLS = 50_000_000
MAX_CURVES = 400
"""Drugs times subgroups, each of which has its sample averages stored."""
