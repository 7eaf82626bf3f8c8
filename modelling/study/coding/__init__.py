"""From a table to a trial: its outcome, arms, doses, groups and covariates as numbers."""
