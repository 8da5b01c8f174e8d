"""Turning round in the road."""
