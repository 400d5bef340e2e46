"""One permission model for every kind of item."""
