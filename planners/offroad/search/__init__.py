"""A* and ALT among the cells of a raster. Costs and limits are handed in as tables."""
