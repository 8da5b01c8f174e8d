"""Reads and writes SUMO's road networks."""
