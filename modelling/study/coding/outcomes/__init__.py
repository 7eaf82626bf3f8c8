"""Reading each kind of outcome into a `Response`."""
