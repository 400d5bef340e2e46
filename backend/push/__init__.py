"""Web Push, through an outbox."""
