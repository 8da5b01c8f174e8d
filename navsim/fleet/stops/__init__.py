"""A fleet's stops: bays, windows, loads and charging, in any simulation."""
