"""Answers about many places at once, from Dijkstra floods: matrices and reach."""
