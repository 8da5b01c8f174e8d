"""Episode files with `roads` in place of `terrain`: a fleet in the traffic simulation."""
