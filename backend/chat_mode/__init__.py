"""Chat mode: each message is answered at once."""
