"""The same task on Cowork and on two durable agent engines."""
