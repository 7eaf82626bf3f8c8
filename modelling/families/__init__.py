"""The kinds of outcome. Each is one `Family`, and nothing outside it asks which kind it is."""
