"""The gRPC transport: server, client, and the messages between them."""
