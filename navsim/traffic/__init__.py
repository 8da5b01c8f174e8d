"""Road traffic on a lane graph: car following, lane changes, signals and right of way."""
