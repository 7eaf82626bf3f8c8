"""The bundled studies and their data sources."""
