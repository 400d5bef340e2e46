"""The HTTP API. A route only names who is asking and calls one function of a feature."""
