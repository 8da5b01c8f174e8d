"""A fleet's description, the same for crowds, traffic and co-simulation; and the solo drive."""
