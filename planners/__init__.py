"""Routes on rasters and on roads."""
