"""Reads OpenStreetMap extracts into the lane graph."""
