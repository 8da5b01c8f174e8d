"""Shortest paths over the turns of a lane graph, whatever the costs."""
