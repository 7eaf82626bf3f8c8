"""The study file, and reading and checking the data it describes."""
