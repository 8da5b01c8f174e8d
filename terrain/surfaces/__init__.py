"""What the ground is like: land cover, soils, areas, tracks and obstacles."""
