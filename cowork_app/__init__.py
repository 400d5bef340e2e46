"""The Reflex app and the `cowork` command."""
