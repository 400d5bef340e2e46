"""All that is one person's: exporting it, and removing it."""
