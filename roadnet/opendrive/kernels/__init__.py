"""Road coordinates (s, t) for compiled code."""
