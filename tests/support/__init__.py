"""Real parts for tests and benchmarks to start, and a scripted model."""
