"""Tools that reach other systems."""
