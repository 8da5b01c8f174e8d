"""Turns a lane graph and a demand into the tables that the kernels read."""
