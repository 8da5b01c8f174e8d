"""Readers of drive cycles and logged trips, one for each format."""
