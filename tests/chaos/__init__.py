"""Faults, and the checks from outside that nothing was lost or done twice."""
