"""The Dose-response page."""
