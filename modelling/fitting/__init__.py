"""The sampler, its diagnostics, model comparison and fit-time summaries."""
