"""Keeps fleet vehicles and the traffic apart by their true shapes, where lanes alone do not."""
