"""Manoeuvres round other vehicles, found by Hybrid A*."""
