"""Requests that start a task by the clock."""
