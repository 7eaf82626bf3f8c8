"""Noticing data that can mean two things, before it is modelled."""
