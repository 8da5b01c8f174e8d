"""Routes over a height raster."""
