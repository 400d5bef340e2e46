"""Building the pages and serving them on one port. Whatever leans on Reflex's internals is here."""
