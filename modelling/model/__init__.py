"""Bases, terms, design matrices, the posterior and its file."""
