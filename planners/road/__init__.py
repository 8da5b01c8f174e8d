"""Routes on a lane graph. Topology, costs and search are each a module of their own."""
