"""Choosing a lane, finding a gap in it and changing to it."""
