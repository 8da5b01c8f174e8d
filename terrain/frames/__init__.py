"""Coordinate systems, and how a map's own coordinates relate to the world frame."""
