"""Translates between our types and their gRPC messages, for the server and the client."""
