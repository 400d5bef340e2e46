"""The one agent loop, and what a tool is."""
