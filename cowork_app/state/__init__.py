"""Small states: each checks who is asking, calls the backend, and holds what a page shows."""
