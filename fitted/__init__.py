"""The bundled posteriors."""
