"""Agents: their settings, their models and their experts."""
