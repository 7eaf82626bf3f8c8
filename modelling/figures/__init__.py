"""Effects in, Plotly figures out."""
