"""Positions, and the routes and trajectories that are made of them."""
