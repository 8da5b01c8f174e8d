"""Reads SUMO's vehicle types, routes, vehicles, trips, flows and stops."""
