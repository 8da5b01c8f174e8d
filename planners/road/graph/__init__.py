"""The graph of edges and turns that a class of vehicle may drive, and its geometry."""
