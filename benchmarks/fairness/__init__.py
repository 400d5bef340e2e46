"""How long another person waits while one person, or a crowd, loads the site."""
