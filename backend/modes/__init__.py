"""A conversation of either mode, as the pages and the API act on it and see it."""
