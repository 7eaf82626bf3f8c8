"""The answers of a dose-response fit."""
