"""Recordings: one file that is enough to draw an episode or to run it again."""
