"""Reads `.xosc` files: parameters, catalogs, entities, positions and the storyboard."""
