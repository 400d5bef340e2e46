"""Markdown pages in a tree."""
