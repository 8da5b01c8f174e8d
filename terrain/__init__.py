"""Height rasters, coordinate frames, the planes and sampling."""
