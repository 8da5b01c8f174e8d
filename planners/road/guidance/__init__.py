"""Directions for a driver: manoeuvres, and the words for them."""
