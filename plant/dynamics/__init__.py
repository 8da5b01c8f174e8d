"""The dynamic plants: `bicycle`, `planar` and `full`."""
