"""Tables with typed columns. Each one's records are a real SQL table."""
