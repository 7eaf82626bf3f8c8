"""The Shiny app, a page to a file."""
