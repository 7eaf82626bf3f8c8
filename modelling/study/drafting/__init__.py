"""Guessing a study file from a table."""
