"""Risks, contrasts, curves, rankings and probabilities, from a fit's draws."""
