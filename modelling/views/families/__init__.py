"""What each kind of outcome adds to the pages: its own control, plots and words."""
