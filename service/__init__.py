"""The front doors: the gRPC server and client, and the navsim command."""
