"""Checking a fit against new patients whose outcomes are known."""
