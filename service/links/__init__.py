"""Links to controllers that do not speak gRPC."""
