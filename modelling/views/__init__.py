"""What each page says, as panels of text, tables and figures. Shared by the app and the report."""
