"""Celery's way in: it claims jobs and hands each to its feature."""
