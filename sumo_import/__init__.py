"""SUMO networks and demand, and the link to a live SUMO."""
