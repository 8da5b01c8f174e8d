"""What vehicles know of the ground: costmaps, potential fields and an occupancy grid."""
