"""Setting models against each other, and priors against the data."""
