"""Gives roads smooth heights, from a raster or from noisy heights of their own."""
