"""Readers that keep track of what they have used, and writers that lose nothing."""
