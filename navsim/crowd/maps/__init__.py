"""What vehicles know of the ground: blocked cells, forces and sensing."""
