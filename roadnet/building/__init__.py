"""Turns what a reader has found into a checked lane graph."""
