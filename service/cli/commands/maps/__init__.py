"""The commands that ask a map: routes, matrices, matching and a fleet's day."""
