"""Path smoothing: from a path of cells to a curve that the vehicle can drive."""
