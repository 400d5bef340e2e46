"""Fixed procedures of model, tool, condition and for-each steps."""
