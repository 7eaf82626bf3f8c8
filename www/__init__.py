"""The explorer's styles and scripts."""
