"""A validation in words, tables and figures."""
