"""Drives a vehicle over a speed trace."""
