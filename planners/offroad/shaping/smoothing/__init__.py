"""From a path of cells to the control points of a smooth and cheap curve."""
