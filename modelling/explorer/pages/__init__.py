"""Each page's layout."""
