"""Judges a line that the user drew by the limits that planned routes keep."""
