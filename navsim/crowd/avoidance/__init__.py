"""Collision avoidance: a reservation table, a wait-for graph and Hybrid A* manoeuvres."""
