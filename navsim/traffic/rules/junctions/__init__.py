"""Lights, right of way, and keeping bodies apart inside junctions."""
