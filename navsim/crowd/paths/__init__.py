"""Paths as vehicles drive them: their knots, their speeds and the follower."""
